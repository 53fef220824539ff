//! What a request to the GPU can fail with.

use crate::Fault;

/// A failed request. Unlike a card, the GPU stays usable after any of these.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("PTX line {line}: {message}")]
    InvalidPtx { line: u32, message: String },
    #[error("the module has no kernel named `{0}`")]
    NoSuchKernel(String),
    #[error("the device has no room for {size} more bytes")]
    OutOfMemory { size: u64 },
    #[error("{address:#x} is not the start of a live allocation")]
    InvalidFree { address: u64 },
    #[error("the {size} bytes at {address:#x} are not inside one live allocation")]
    InvalidTransfer { address: u64, size: u64 },
    #[error("cannot launch `{kernel}`: {reason}")]
    InvalidLaunch { kernel: String, reason: String },
    #[error("the launch was stopped")]
    Stopped,
    #[error(transparent)]
    Fault(Box<Fault>),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Refuses a module because of what is on `line`.
pub(crate) fn invalid<T>(line: u32, message: impl Into<String>) -> Result<T> {
    Err(Error::InvalidPtx { line, message: message.into() })
}
