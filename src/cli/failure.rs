//! The ways in which a command fails, and their exit statuses.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use super::output;

pub(super) enum Failure {
    /// The command line is wrong.
    Usage(String),
    Error(String),
    /// The program has errors, which have been printed.
    Reported,
}

impl Failure {
    /// `action` is a verb, such as "write".
    pub(super) fn file(action: &str, path: &Path, error: &io::Error) -> Failure {
        Failure::Error(format!("cannot {action} `{}`: {error}", path.display()))
    }

    pub(super) fn report(self) -> ExitCode {
        if let Failure::Usage(message) | Failure::Error(message) = &self {
            output::tell(&format!("gantry: error: {message}\n"));
        }
        ExitCode::from(if matches!(self, Failure::Usage(_)) { 2 } else { 1 })
    }
}
