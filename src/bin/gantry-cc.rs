//! `gantry cc` in one word, for build tools that take no spaces in a compiler's name.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    // This is the file itself, even if it was started through a link such as `gantry-gcc`.
    let error = match std::env::current_exe() {
        Ok(own) => Command::new(own.with_file_name("gantry")).arg("cc").args(std::env::args_os().skip(1)).exec(),
        Err(error) => error,
    };
    eprintln!("gantry-cc: error: cannot start the `gantry` that must be in the same folder: {error}");
    ExitCode::FAILURE
}
