//! The three kinds of device.

mod card;
mod cuda;
mod host;
mod kernel;

pub(super) use card::Card;
pub(super) use cuda::Cuda;
pub(super) use host::Host;
