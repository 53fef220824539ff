//! Searches for headers in gcc's order, and reads each file once.

use std::cell::OnceCell;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{IncludedFile, SYSTEM_INCLUDE_DIRECTORIES};
use crate::lex::replace_trigraphs;
use crate::name::Name;
use crate::options::Options;
use crate::source::{Files, Text};

/// Where the compiler's own headers seem to be. They are part of the binary.
const OWN_DIRECTORY: &str = "<gantry>";

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../include/", $name)))),*] };
}

const OWN_HEADERS: &[(&str, &str)] = embed![
    "float.h",
    "iso646.h",
    "limits.h",
    "omp.h",
    "stdalign.h",
    "stdarg.h",
    "stdatomic.h",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "stdnoreturn.h",
];

/// Some libraries include these for every compiler, even if they use nothing from them. Ours are empty.
const INTRINSICS_HEADERS: &[&str] = &[
    "ammintrin.h",
    "emmintrin.h",
    "immintrin.h",
    "mm3dnow.h",
    "mmintrin.h",
    "nmmintrin.h",
    "pmmintrin.h",
    "smmintrin.h",
    "tmmintrin.h",
    "wmmintrin.h",
    "x86intrin.h",
    "xmmintrin.h",
];

pub(super) struct Search<'a> {
    files: &'a dyn Files,
    has_trigraphs: bool,
    directories: Vec<Directory<'a>>,
    /// Where in `directories` the search for `<name>` starts.
    first_for_angles: usize,
    /// Every path that has been tried, and its index in `loaded` if it exists.
    tried: FxHashMap<PathBuf, Option<usize>>,
    pub loaded: Vec<Loaded>,
    /// The canonical paths of the files that say `#pragma once`.
    once: FxHashSet<PathBuf>,
    pub included: Vec<IncludedFile>,
}

struct Directory<'a> {
    path: &'a Path,
    is_system: bool,
}

pub(super) struct Loaded {
    pub path: PathBuf,
    pub text: Arc<Text>,
    pub guard: Option<Name>,
    canonical: OnceCell<PathBuf>,
    pub is_recorded: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub index: usize,
    pub is_system: bool,
    /// The directory at which `#include_next` goes on.
    next_directory: Option<usize>,
}

pub(super) struct Unreadable {
    pub path: PathBuf,
    pub error: io::Error,
}

pub(super) struct HeaderName {
    pub path: PathBuf,
    pub is_quoted: bool,
}

impl HeaderName {
    pub(super) fn parse(spelling: &[u8]) -> Option<HeaderName> {
        let ([b'<', name @ .., b'>'] | [b'"', name @ .., b'"']) = spelling else { return None };
        let path = PathBuf::from(String::from_utf8_lossy(name).into_owned());
        (!name.is_empty()).then_some(HeaderName { path, is_quoted: spelling[0] == b'"' })
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(options: &'a Options, files: &'a dyn Files) -> Search<'a> {
        let mut system: Vec<&Path> = options.system_directories.iter().map(PathBuf::as_path).collect();
        if !options.no_standard_includes {
            system.push(Path::new(OWN_DIRECTORY));
            system.extend(SYSTEM_INCLUDE_DIRECTORIES.iter().map(Path::new));
        }
        let mut directories: Vec<_> =
            options.quote_directories.iter().map(|path| Directory { path, is_system: false }).collect();
        let first_for_angles = directories.len();
        // `-I/usr/include` must not move that directory ahead of the compiler's own headers.
        let user = options.include_directories.iter().map(PathBuf::as_path).filter(|path| !system.contains(path));
        let mut seen = FxHashSet::default();
        for (path, is_system) in user.map(|path| (path, false)).chain(system.iter().map(|&path| (path, true))) {
            if seen.insert(path) {
                directories.push(Directory { path, is_system });
            }
        }
        Search {
            files,
            has_trigraphs: !options.standard.gnu,
            directories,
            first_for_angles,
            tried: FxHashMap::default(),
            loaded: Vec::new(),
            once: FxHashSet::default(),
            included: Vec::new(),
        }
    }

    pub(super) fn main_file(&mut self, path: &Path) -> Result<Option<Found>, Unreadable> {
        Ok(self.load(path.to_owned())?.map(|index| Found { index, is_system: false, next_directory: None }))
    }

    /// Looks for a header that `includer` names. With `is_next`, the search starts after the includer's directory.
    pub(super) fn find(
        &mut self,
        name: &HeaderName,
        includer: Option<Found>,
        is_next: bool,
    ) -> Result<Option<Found>, Unreadable> {
        let resumed = includer.filter(|_| is_next).and_then(|includer| includer.next_directory);
        let in_system_header = includer.is_some_and(|includer| includer.is_system);
        if resumed.is_none() && name.is_quoted || name.path.is_absolute() {
            let beside = includer.and_then(|includer| self.loaded[includer.index].path.parent());
            if let Some(index) = self.load(beside.unwrap_or(Path::new("")).join(&name.path))? {
                return Ok(Some(Found { index, is_system: in_system_header, next_directory: Some(0) }));
            }
        }
        let first = resumed.unwrap_or(if name.is_quoted { 0 } else { self.first_for_angles });
        for position in first..self.directories.len() {
            let Directory { path, is_system } = self.directories[position];
            if let Some(index) = self.load(path.join(&name.path))? {
                let is_system = is_system || in_system_header;
                return Ok(Some(Found { index, is_system, next_directory: Some(position + 1) }));
            }
        }
        Ok(None)
    }

    pub(super) fn mark_once(&mut self, found: Found) {
        self.once.insert(self.canonical(found).clone());
    }

    pub(super) fn is_once(&self, found: Found) -> bool {
        !self.once.is_empty() && self.once.contains(self.canonical(found))
    }

    /// Adds the file to the unit's dependencies.
    pub(super) fn record_use(&mut self, found: Found, is_main: bool) {
        let loaded = &mut self.loaded[found.index];
        if !std::mem::replace(&mut loaded.is_recorded, true) && !loaded.path.starts_with(OWN_DIRECTORY) {
            let position = if is_main { 0 } else { self.included.len() };
            self.included.insert(position, IncludedFile { path: loaded.path.clone(), is_system: found.is_system });
        }
    }

    fn canonical(&self, found: Found) -> &PathBuf {
        let loaded = &self.loaded[found.index];
        loaded.canonical.get_or_init(|| self.files.canonical(&loaded.path))
    }

    fn load(&mut self, path: PathBuf) -> Result<Option<usize>, Unreadable> {
        if let Some(&index) = self.tried.get(&path) {
            return Ok(index);
        }
        let index = self.read(&path)?.map(|bytes| {
            let text = Arc::new(Text::new(if self.has_trigraphs { replace_trigraphs(&bytes) } else { bytes }));
            let path = path.clone();
            self.loaded.push(Loaded { path, text, guard: None, canonical: OnceCell::new(), is_recorded: false });
            self.loaded.len() - 1
        });
        self.tried.insert(path, index);
        Ok(index)
    }

    fn read(&self, path: &Path) -> Result<Option<Vec<u8>>, Unreadable> {
        if let Ok(name) = path.strip_prefix(OWN_DIRECTORY) {
            let mut own = OWN_HEADERS.iter().copied().chain(INTRINSICS_HEADERS.iter().map(|&name| (name, "")));
            return Ok(own.find(|&(own, _)| name == Path::new(own)).map(|(_, text)| text.into()));
        }
        match self.files.read(path) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => Ok(None),
                _ => Err(Unreadable { path: path.to_owned(), error }),
            },
        }
    }
}
