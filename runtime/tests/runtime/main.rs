//! Drives the runtime through its C functions, as compiled code does.

#[expect(clippy::undocumented_unsafe_blocks, reason = "each call keeps to the contract in `gantry_abi`")]
#[path = "."]
mod through_c {
    mod harness;
    mod loops;
    mod offload;
    mod settings;
    mod teams;
}
#[cfg(feature = "linkable")]
mod linkable;
mod protocols;
