//! Memory allocators: the C library's heap, with the traits that a program asks for.
//!
//! The host has one kind of memory, so the predefined allocators and memory spaces are all alike. A header before
//! each block says where it came from, which is why freeing needs no handle.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gantry_abi::allocator::{DEFAULT, NULL, PREDEFINED};

use crate::context::Context;

/// What `malloc` promises.
const USUAL_ALIGNMENT: usize = 16;

/// An `omp_allocator_handle_t`: one of the numbers in `gantry_abi`, or the address of an [`Allocator`].
pub(crate) type Handle = usize;

pub(crate) struct Allocator {
    pub(crate) alignment: usize,
    /// What is left of the pool, if it has a size.
    pub(crate) room: Option<AtomicUsize>,
    pub(crate) fallback: Fallback,
}

/// What happens to a request that an allocator cannot meet.
#[derive(Clone, Copy)]
pub(crate) enum Fallback {
    Allocator(Handle),
    Null,
    Abort,
}

static PLAIN: Allocator = Allocator { alignment: 1, room: None, fallback: Fallback::Null };

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) size: usize,
    pub(crate) alignment: usize,
    pub(crate) zeroed: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// What the C library returned.
    start: *mut c_void,
    pub(crate) size: usize,
    pub(crate) allocator: Handle,
}

impl Context {
    /// Gives null for an empty request, and for one that fails.
    ///
    /// # Safety
    /// The handle must be null, predefined, or that of an allocator that has not been destroyed.
    pub(crate) unsafe fn allocate(&self, handle: Handle, mut request: Request) -> *mut u8 {
        let mut handle = if handle == NULL { self.controls.get().allocator } else { handle };
        while request.size > 0 {
            // SAFETY: promised by the caller, and for a fallback by the program that named it.
            let allocator = unsafe { Allocator::of(handle) };
            request.alignment = request.alignment.max(allocator.alignment);
            match (allocator.allocate(handle, request), allocator.fallback) {
                (Some(block), _) => return block.as_ptr(),
                (None, Fallback::Allocator(next)) => handle = next,
                (None, Fallback::Null) => break,
                (None, Fallback::Abort) => self.fatal(format_args!(
                    "an allocator cannot supply {} bytes, and its `fallback` trait is `abort_fb`",
                    request.size
                )),
            }
        }
        ptr::null_mut()
    }
}

impl Default for Allocator {
    fn default() -> Allocator {
        Allocator { alignment: 1, room: None, fallback: Fallback::Allocator(DEFAULT) }
    }
}

impl Allocator {
    /// # Safety
    /// As for [`Context::allocate`].
    unsafe fn of<'a>(handle: Handle) -> &'a Allocator {
        // SAFETY: promised by the caller.
        if handle <= PREDEFINED { &PLAIN } else { unsafe { &*ptr::with_exposed_provenance(handle) } }
    }

    fn allocate(&self, handle: Handle, Request { size, alignment, zeroed }: Request) -> Option<NonNull<u8>> {
        let alignment = alignment.max(USUAL_ALIGNMENT);
        let total = size.checked_add(size_of::<Header>())?.checked_add(alignment)?;
        if let Some(room) = &self.room {
            // Relaxed: the count guards no data.
            room.try_update(Relaxed, Relaxed, |room| room.checked_sub(size)).ok()?;
        }
        // SAFETY: neither has conditions.
        let start = unsafe { if zeroed { libc::calloc(1, total) } else { libc::malloc(total) } };
        if start.is_null() {
            self.give_back(size);
            return None;
        }
        let block = start.map_addr(|start| (start + size_of::<Header>()).next_multiple_of(alignment));
        // SAFETY: the total has room for the header and the padding, and the block is better aligned than the header.
        unsafe { block.cast::<Header>().sub(1).write(Header { start, size, allocator: handle }) };
        NonNull::new(block.cast())
    }

    fn give_back(&self, size: usize) {
        if let Some(room) = &self.room {
            room.fetch_add(size, Relaxed);
        }
    }
}

/// # Safety
/// The block must have come from [`Context::allocate`], and not have been freed.
pub(crate) unsafe fn header(block: NonNull<u8>) -> Header {
    // SAFETY: promised by the caller.
    unsafe { block.cast::<Header>().sub(1).read() }
}

/// # Safety
/// As for [`header`], unless the block is null. Its allocator must not have been destroyed.
pub(crate) unsafe fn free(block: *mut u8) {
    let Some(block) = NonNull::new(block) else { return };
    // SAFETY: promised by the caller.
    unsafe {
        let Header { start, size, allocator } = header(block);
        Allocator::of(allocator).give_back(size);
        libc::free(start);
    }
}
