//! Writes to the terminal, and replaces files whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Failure;

pub(super) fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    let written = out.write_all(bytes.as_ref()).and_then(|()| out.flush());
    written.map_err(|error| Failure::Error(format!("cannot write to standard output: {error}")))
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub(super) fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// The path `-` is standard output.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if path == "-" {
        return print(bytes);
    }
    // The draft is empty already. ext4 takes truncating, and renaming over a file, as a wish to write to the disk
    // at once, which takes longer than compiling a small file.
    let fill = |draft: &Path| {
        let is_draft = fs::symlink_metadata(draft).is_ok_and(|metadata| metadata.is_file());
        fs::OpenOptions::new().write(true).truncate(!is_draft).open(draft)?.write_all(bytes)
    };
    replace(path, |draft| fill(draft).map_err(|error| Failure::file("write", path, &error)))
}

/// Lets `make` write a draft beside `path`, and puts that in its place only if all went well.
pub(super) fn replace(path: &Path, make: impl FnOnce(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
    let path = &through_links(path);
    // A device, such as `/dev/null` or `/dev/stdout`, must stay what it is.
    if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return make(path);
    }
    let failed = |error| Failure::file("write", path, &error);
    let folder = path.parent().unwrap_or(Path::new("."));
    let create = |draft: &Path| fs::OpenOptions::new().write(true).create_new(true).open(draft);
    let draft = tempfile::Builder::new().prefix(".gantry-").make_in(folder, create).map_err(failed)?.into_temp_path();
    make(&draft)?;
    // If this fails, the renaming says why.
    let _ = fs::remove_file(path);
    draft.persist(path).map_err(|error| failed(error.error))
}

/// Where a symbolic link leads, so that the file is replaced and the link stays. The links under `/dev` and `/proc`
/// stand for files that are already open, and must be written as they are.
fn through_links(path: &Path) -> PathBuf {
    const LONGEST_CHAIN: usize = 40;
    let follow = |link: &PathBuf| {
        let target = fs::read_link(link).ok().filter(|_| !link.starts_with("/dev") && !link.starts_with("/proc"))?;
        Some(link.parent()?.join(target))
    };
    std::iter::successors(Some(path.to_owned()), follow).take(LONGEST_CHAIN).last().expect("the chain has a start")
}

/// Whether both paths lead to one regular file.
pub(super) fn same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| identity(b) == Some(a))
}
