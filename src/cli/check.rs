//! `gantry check`: diagnostics only.

use std::path::PathBuf;

use gantry::GpuUse;
use gantry::backend_host::Destination;
use gantry::frontend::diagnostic::Format;

use super::session::Session;
use super::{Failure, Flags, jobs};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// How to print errors and warnings
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
    /// The C files
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MessageFormat {
    /// With the source lines
    Human,
    /// FILE:LINE:COLUMN: error: MESSAGE
    Short,
    /// One object on each line, for editors
    Json,
}

pub(super) fn run(arguments: &Arguments, flags: &Flags) -> Result<(), Failure> {
    let mut session = Session::new(flags, Destination::ObjectFile, GpuUse::Possible)?;
    session.format = match arguments.message_format {
        MessageFormat::Human => session.format,
        MessageFormat::Short => Format::Short,
        MessageFormat::Json => Format::Json,
    };
    jobs::each_in_parallel(&Vec::from_iter(&arguments.files), |path| session.check(path)).map(drop)
}
