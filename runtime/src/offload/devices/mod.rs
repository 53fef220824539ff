//! The three kinds of device.

mod card;
mod cuda;
mod host;
mod kernel;
mod sim;
#[cfg(test)]
mod tests;
mod unified;

pub(super) use card::Card;
pub(super) use cuda::Cuda;
pub(super) use host::Host;
pub(super) use sim::Sim;
