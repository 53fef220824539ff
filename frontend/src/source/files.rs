//! Where the bytes of source files come from.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// The preprocessor reads nothing except through this trait, so an embedder can supply files of its own.
pub trait Files {
    /// The contents of a file. `NotFound` sends the search for a header on to the next directory.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The one path that all paths to a file share, for `#pragma once`.
    fn canonical(&self, path: &Path) -> PathBuf {
        without_dots(path)
    }
}

/// The real file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiskFiles;

impl DiskFiles {
    /// Without a limit, a device that never ends would fill the memory.
    const MAXIMUM_MEGABYTES: u64 = 256;
}

impl Files for DiskFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let limit = Self::MAXIMUM_MEGABYTES << 20;
        let file = std::fs::File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
        if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            let message = format!("it is larger than the limit of {} MB", Self::MAXIMUM_MEGABYTES);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| without_dots(path))
    }
}

/// Files held in memory, optionally in front of the real file system.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    contents: BTreeMap<PathBuf, Vec<u8>>,
    behind: Option<DiskFiles>,
}

impl MemoryFiles {
    /// Starts with no files, and looks on the disk for any that it lacks.
    pub fn over_disk() -> MemoryFiles {
        MemoryFiles { contents: BTreeMap::new(), behind: Some(DiskFiles) }
    }

    pub fn insert(&mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) {
        self.contents.insert(without_dots(path.as_ref()), contents.into());
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match (self.contents.get(&without_dots(path)), self.behind) {
            (Some(contents), _) => Ok(contents.clone()),
            (None, Some(disk)) => disk.read(path),
            (None, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.behind.map_or_else(|| without_dots(path), |disk| disk.canonical(path))
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(component),
        }
    }
    plain
}
