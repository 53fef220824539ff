//! The address map.
//!
//! A generic address is an address in some space plus that space's *window*. No two spaces share a
//! number, before or after the addition, and no generic address is one that a host could use.
//! So a missing or mistaken `cvta` faults, and so does a host pointer.
//!
//! ~~~text
//! space    addresses in the space    generic addresses
//! global   0x1000_0000_0000_0000..   the same, as on a card
//! const    0x6000_0000_0000_0000..   0x2000_0000_0000_0000..
//! shared   0x5000_0000..             0x3000_0000_5000_0000..
//! local    0x7000_0000..             0x4ttt_tttt_7000_0000..   (t names the owning thread)
//! param    0x7800_0000..             0x5000_0000_7800_0000..
//! ~~~

use crate::Space;

/// Fills whatever has no initial value. It is a NaN in both precisions, and no valid address.
pub(crate) const POISON: u64 = 0x7ff5_dead_7ff5_dead;

pub(crate) const GLOBAL_START: u64 = 1 << 60;
pub(crate) const GENERIC_CONSTANT_START: u64 = 2 << 60;
const CONSTANT_START: u64 = 6 << 60;
pub(crate) const SHARED_START: u64 = 0x5000_0000;
pub(crate) const LOCAL_START: u64 = 0x7000_0000;
pub(crate) const PARAMETER_START: u64 = 0x7800_0000;
const PARAMETER_END: u64 = 0x7801_0000;
/// Functions have addresses, but no space holds them.
pub(crate) const FUNCTION_START: u64 = 0x0f00_0000_0000_0000;
pub(crate) const HOST_END: u64 = 1 << 56;

/// Each shared variable has this many addresses to itself, so that an overrun faults.
pub(crate) const SHARED_SLOT: u64 = 1 << 17;

/// What `cvta` adds. A thread's local window also includes [`owner_tag`].
pub(crate) fn window(space: Space) -> u64 {
    match space {
        Space::Global => 0,
        Space::Constant => GENERIC_CONSTANT_START.wrapping_sub(CONSTANT_START),
        Space::Shared => 3 << 60,
        Space::Local => 4 << 60,
        Space::Parameter => 5 << 60,
    }
}

/// The bits that mark a generic local address as belonging to one thread.
pub(crate) fn owner_tag(block: u64, thread: u32) -> u64 {
    ((block << 10 | u64::from(thread)) & 0x0fff_ffff) << 32
}

/// The space that a generic address points into.
pub(crate) fn generic_space(address: u64) -> Option<Space> {
    match address >> 60 {
        1 => Some(Space::Global),
        2 => Some(Space::Constant),
        3 => Some(Space::Shared),
        4 => Some(Space::Local),
        5 => Some(Space::Parameter),
        _ => None,
    }
}

/// The space of an address that has not been through `cvta`.
pub(crate) fn own_space(address: u64) -> Option<Space> {
    match address {
        SHARED_START..LOCAL_START => Some(Space::Shared),
        LOCAL_START..PARAMETER_START => Some(Space::Local),
        PARAMETER_START..PARAMETER_END => Some(Space::Parameter),
        _ if address >> 60 == GLOBAL_START >> 60 => Some(Space::Global),
        _ if address >> 60 == CONSTANT_START >> 60 => Some(Space::Constant),
        _ => None,
    }
}

/// The first offset from `start` that is a multiple of `alignment` and of nothing larger.
/// A variable placed there faults if the code assumes more alignment than it declared.
pub(crate) fn barely_aligned(start: u64, alignment: u64) -> u64 {
    start.next_multiple_of(alignment) | alignment
}

/// Lengthens `bytes` with poison.
pub(crate) fn grow_poisoned(bytes: &mut Vec<u8>, length: usize) {
    let pattern = POISON.to_le_bytes();
    bytes.extend((bytes.len()..length).map(|index| pattern[index % 8]));
}
