//! How the members of a team or of a league share storage and wait for single iterations.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::reduction::Scratch;
use super::sequence::{Cursor, Sequence};
use crate::context::Context;
use crate::platform::{CACHE_LINE, Padded};
use crate::storage::Buffer;
use crate::sync::Bell;

/// The part of a team that a league has too.
pub(crate) struct Exchange {
    members: Box<[Member]>,
    /// The address of each piece of shared storage, in the order in which members ask for them.
    storage: Sequence<*mut u8>,
    doacross_bell: Bell,
}

struct Member {
    scratch: Scratch,
    latest_storage: Padded<Cursor<*mut u8>>,
}

/// Takes up the cache line before a piece of shared storage.
struct Header {
    holders: AtomicU32,
    buffer: Buffer,
}

impl Exchange {
    pub(crate) fn new(size: u32) -> Exchange {
        let storage = Sequence::new(size);
        let member = |_| Member { scratch: Scratch::default(), latest_storage: Padded(storage.start()) };
        Exchange { members: (0..size).map(member).collect(), storage, doacross_bell: Bell::default() }
    }

    pub(crate) fn size(&self) -> u32 {
        self.members.len() as u32
    }

    pub(super) fn scratch(&self, member: u32) -> &Scratch {
        &self.members[member as usize].scratch
    }
}

impl Context {
    /// Zeroed storage that every member of the level gets from its matching call.
    pub(crate) fn acquire_shared(&self, level: i32, size: usize) -> *mut u8 {
        let (exchange, number) = self.membership(level);
        let allocate = |address: &mut *mut u8| {
            let buffer = Buffer::require(self, size.saturating_add(CACHE_LINE), CACHE_LINE, "a team's shared storage");
            let start = buffer.start();
            // SAFETY: the buffer is aligned, and has a cache line to spare for the header.
            unsafe { start.cast::<Header>().write(Header { holders: AtomicU32::new(exchange.size()), buffer }) };
            *address = start.wrapping_add(CACHE_LINE);
        };
        // SAFETY: the cursor is this member's, and the address is copied at once.
        unsafe { *exchange.storage.advance(self, &exchange.members[number as usize].latest_storage.0, allocate) }
    }

    /// # Safety
    /// `storage` must come from [`Context::acquire_shared`], and the caller must not use it again.
    pub(crate) unsafe fn release_shared(&self, storage: *mut u8) {
        // SAFETY: the header lies before the storage. `AcqRel` puts every holder's accesses before the last one's free.
        unsafe {
            let header = storage.sub(CACHE_LINE).cast::<Header>();
            if (*header).holders.fetch_sub(1, AcqRel) == 1 {
                drop(header.read().buffer);
            }
        }
    }

    /// # Safety
    /// `bits` must be shared storage with a bit for `iteration`.
    pub(crate) unsafe fn post_iteration(&self, bits: *const AtomicU8, iteration: usize) {
        // SAFETY: promised by the caller. The `Release` publishes the iteration's writes to `await_iteration`.
        unsafe { &*bits.add(iteration / 8) }.fetch_or(1 << (iteration % 8), Release);
        self.team.exchange.doacross_bell.ring();
    }

    /// # Safety
    /// As for [`Context::post_iteration`].
    pub(crate) unsafe fn await_iteration(&self, bits: *const AtomicU8, iteration: usize) {
        // SAFETY: promised by the caller.
        let byte = unsafe { &*bits.add(iteration / 8) };
        self.team.exchange.doacross_bell.wait_until(self, || byte.load(Acquire) & (1 << (iteration % 8)) != 0);
    }
}
