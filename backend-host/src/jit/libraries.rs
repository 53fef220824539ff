//! The shared libraries that a program in memory may call.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::{Error, Problem};

/// The parts of glibc. Their `libNAME.so` files are scripts for the linker, or do not exist.
const ALWAYS_THERE: &[&str] = &["c", "m", "atomic", "pthread", "dl", "rt", "util"];
const ATOMICS: &str = "libatomic.so.1";
const MATHS: &str = "libm.so.6";

/// The C library, the maths library, and any others that were added.
#[derive(Default)]
pub struct Libraries {
    added: Vec<Library>,
    /// Opened only when a name is missing without it.
    maths: OnceLock<Option<Library>>,
    /// gcc's libatomic, likewise.
    atomics: OnceLock<Option<Library>>,
}

impl Libraries {
    /// Adds the library that `-lNAME` means, looking first in `directories`.
    ///
    /// # Safety
    /// Loading a library runs its constructors.
    pub unsafe fn add_named(&mut self, name: &str, directories: &[PathBuf]) -> Result<(), Error> {
        if ALWAYS_THERE.contains(&name) {
            return Ok(());
        }
        let file = PathBuf::from(format!("lib{name}.so"));
        let found = directories.iter().map(|directory| directory.join(&file)).find(|path| path.exists());
        // SAFETY: the caller's promise is the same.
        unsafe { self.add(&found.unwrap_or(file)) }
    }

    /// Adds a library by its path. The system looks for a bare file name in its usual places.
    ///
    /// # Safety
    /// Loading a library runs its constructors.
    pub unsafe fn add(&mut self, path: &Path) -> Result<(), Error> {
        // SAFETY: the caller vouches for the library.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }.map_err(|error| {
            let reason = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            Problem::Library { name: path.display().to_string(), reason }
        })?;
        self.added.push(library);
        Ok(())
    }

    pub(super) fn find(&self, name: &str) -> Option<*const u8> {
        // SAFETY: the maths library's constructors do nothing that could harm us.
        let maths = || self.maths.get_or_init(|| unsafe { Library::new(MATHS) }.ok()).as_ref();
        // SAFETY: nor do libatomic's.
        let atomics = || self.atomics.get_or_init(|| unsafe { Library::new(ATOMICS) }.ok()).as_ref();
        (self.added.iter().find_map(|library| address(library, name)))
            .or_else(|| statically_linked(name))
            .or_else(|| address(&Library::this(), name))
            .or_else(|| address(maths()?, name))
            .or_else(|| address(name.starts_with("__atomic_").then(atomics)??, name))
    }
}

fn address(library: &Library, name: &str) -> Option<*const u8> {
    // SAFETY: the symbol is taken as a bare address, which any symbol is.
    unsafe { library.get::<*const u8>(name) }.ok().map(|symbol| *symbol)
}

/// glibc keeps these out of its shared library, and links them into each executable.
fn statically_linked(name: &str) -> Option<*const u8> {
    unsafe extern "C" {
        fn at_quick_exit(handler: extern "C" fn()) -> c_int;
    }
    match name {
        "atexit" => Some(libc::atexit as *const u8),
        "at_quick_exit" => Some(at_quick_exit as *const u8),
        "pthread_atfork" => Some(libc::pthread_atfork as *const u8),
        _ => None,
    }
}
