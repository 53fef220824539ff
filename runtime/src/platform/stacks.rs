//! The two stacks of a thread that recovers from faults: one for compiled code, and one for signal handlers.
//!
//! ~~~text
//! | guard | signal stack | guard | reserve |            stack             | guard |
//!                                          <- grows this way
//! ~~~
//!
//! The reserve is closed too, but can be opened. A library that runs into it may hold a lock, and then has room to
//! finish.

use std::ops::Range;
use std::{io, mem, ptr};

use super::Reservation;
use super::traps::unblock_traps;

const GUARD: usize = 64 << 10;
const SIGNAL_STACK: usize = 256 << 10;
const RESERVE: usize = 256 << 10;

/// Belongs to the thread that made it.
pub(crate) struct Stacks {
    memory: Reservation,
    previous_signal_stack: libc::stack_t,
}

impl Stacks {
    /// Also lets the thread receive the signals of faults.
    pub(crate) fn new(size: usize) -> io::Result<Stacks> {
        let size = size.clamp(GUARD, usize::MAX / 2).next_multiple_of(GUARD);
        let memory = Reservation::new(3 * GUARD + SIGNAL_STACK + RESERVE + size)?;
        let start = memory.start().addr();
        protect(start..start + GUARD, libc::PROT_NONE)?;
        protect(start + memory.size() - GUARD..start + memory.size(), libc::PROT_NONE)?;
        let lower_guard = start + GUARD + SIGNAL_STACK;
        protect(lower_guard..lower_guard + GUARD + RESERVE, libc::PROT_NONE)?;
        unblock_traps();
        // The thread may have a signal stack already, but Rust's is too small for walking frames.
        let own =
            libc::stack_t { ss_sp: memory.start().wrapping_add(GUARD).cast(), ss_flags: 0, ss_size: SIGNAL_STACK };
        Ok(Stacks { previous_signal_stack: replace_signal_stack(Some(own))?, memory })
    }

    pub(crate) fn top(&self) -> *mut u8 {
        self.memory.start().wrapping_add(self.memory.size() - GUARD)
    }

    /// Where compiled code's frames may be.
    pub(crate) fn extent(&self) -> Range<usize> {
        self.reserve().start..self.top().addr()
    }

    pub(crate) fn reserve(&self) -> Range<usize> {
        let start = self.memory.start().addr() + 2 * GUARD + SIGNAL_STACK;
        start..start + RESERVE
    }

    /// Whether a faulting access to this address means that the stack is used up.
    pub(crate) fn is_overflow(&self, address: usize) -> bool {
        (self.reserve().start - GUARD..self.reserve().end).contains(&address)
    }

    pub(crate) fn open_reserve(&self) -> bool {
        protect(self.reserve(), libc::PROT_READ | libc::PROT_WRITE).is_ok()
    }

    /// Closes the reserve, and gives the pages that an overflow has touched back to the system.
    ///
    /// # Safety
    /// The stack must be empty.
    pub(crate) unsafe fn renew(&self) {
        // SAFETY: promised by the caller.
        unsafe { libc::madvise(self.extent().start as *mut _, self.extent().len(), libc::MADV_DONTNEED) };
        // If this fails, the guard below still stops the next overflow.
        let _ = protect(self.reserve(), libc::PROT_NONE);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let own = self.memory.start().wrapping_add(GUARD).cast();
        // Whoever has replaced or disabled ours may also have freed the previous one.
        if replace_signal_stack(None).is_ok_and(|current| current.ss_sp == own) {
            let _ = replace_signal_stack(Some(self.previous_signal_stack));
        }
    }
}

fn protect(pages: Range<usize>, access: libc::c_int) -> io::Result<()> {
    // SAFETY: the pages are guards or the reserve, in which no Rust value lives while they are closed.
    match unsafe { libc::mprotect(pages.start as *mut _, pages.len(), access) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Returns the one that the thread had.
fn replace_signal_stack(new: Option<libc::stack_t>) -> io::Result<libc::stack_t> {
    // SAFETY: zeros are a valid description, and `Stacks` takes its own away before it frees the memory.
    unsafe {
        let mut old = mem::zeroed();
        match libc::sigaltstack(new.as_ref().map_or(ptr::null(), ptr::from_ref), &mut old) {
            0 => Ok(old),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
