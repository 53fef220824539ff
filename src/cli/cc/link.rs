//! Links an executable through the system's `cc`, which knows where the C library and its start-up files are.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use gantry::backend_host::Unit;
use gantry::runtime::{LINKABLE, LINKABLE_LIBRARIES};
use gantry_abi::ROUTINE_PREFIX;

use crate::cli::flags::Input;
use crate::cli::{Failure, Flags, output};

const LINKER: &str = "cc";

/// `units` has the code of each source among the inputs, in order.
pub(super) fn executable(flags: &Flags, units: &[Unit], path: &Path) -> Result<(), Failure> {
    let folder =
        tempfile::tempdir().map_err(|error| Failure::Error(format!("cannot make a temporary folder: {error}")))?;
    let temporary = |name: PathBuf, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).map_err(|error| Failure::file("write", &path, &error)).map(|()| path)
    };
    let mut linker = Command::new(LINKER);
    for directory in &flags.library_directories {
        linker.arg("-L").arg(directory);
    }
    let mut objects = units.iter().map(Unit::object_file).enumerate();
    for input in &flags.inputs {
        linker.arg(match input {
            Input::Source(source) => {
                let (number, object) = objects.next().expect("every source was compiled");
                let name = Path::new(source.file_name().unwrap_or_default()).with_extension(format!("{number}.o"));
                temporary(name, &object)?.into()
            }
            Input::Object(path) => path.into(),
            Input::Library(name) => OsString::from(format!("-l{name}")),
            Input::LinkerFlag(flag) => flag.clone(),
        });
    }
    // Our code calls the maths library where the processor cannot round.
    linker.args(["-Wl,--as-needed", "-lm"]);
    if units.iter().flat_map(Unit::imports).any(|name| name.starts_with("__atomic_")) {
        linker.arg("-latomic");
    }
    if may_need_runtime(flags, units) {
        linker.arg(temporary("gantry_runtime.o".into(), LINKABLE)?).args(LINKABLE_LIBRARIES);
    }
    output::replace(path, |draft| run(linker.arg("-o").arg(draft)))
}

/// Build tools leave `-fopenmp` off the link, so the flag is no guide. Any object or library may be one of ours.
fn may_need_runtime(flags: &Flags, units: &[Unit]) -> bool {
    let is_opaque = |input: &Input| match input {
        Input::Source(_) => false,
        Input::Library(name) => name != "m",
        Input::Object(_) | Input::LinkerFlag(_) => true,
    };
    flags.inputs.iter().any(is_opaque)
        || units.iter().flat_map(Unit::imports).any(|name| name.starts_with(ROUTINE_PREFIX))
}

fn run(linker: &mut Command) -> Result<(), Failure> {
    let problem = match linker.status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => format!("the linker failed ({status})"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            format!(
                "cannot link: there is no `{LINKER}` on the PATH. Install gcc or clang, or use `gantry run`, which needs neither"
            )
        }
        Err(error) => format!("cannot start the linker `{LINKER}`: {error}"),
    };
    Err(Failure::Error(problem))
}
