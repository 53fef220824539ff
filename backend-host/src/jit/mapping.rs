//! The memory of a linked program.

use std::{io, ptr, slice};

use crate::Problem;

/// Zeroed pages, which the system supplies only when they are first touched.
pub(super) struct Mapping {
    start: usize,
    length: usize,
    /// The aligned part that the program uses.
    address: usize,
    size: usize,
    protected: bool,
}

impl Mapping {
    pub(super) fn new(size: usize, align: usize) -> Result<Mapping, Problem> {
        let length = size.saturating_add(align);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: an anonymous mapping at an address of the system's choice disturbs nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(failure(size));
        }
        let start = start as usize;
        Ok(Mapping { start, length, address: start.next_multiple_of(align), size, protected: false })
    }

    pub(super) fn address(&self) -> usize {
        self.address
    }

    pub(super) fn bytes(&mut self) -> &mut [u8] {
        assert!(!self.protected, "the program is filled in before it is protected");
        // SAFETY: the range is within our mapping, which is still all writable, and `self` is borrowed with it.
        unsafe { slice::from_raw_parts_mut(self.address as *mut u8, self.size) }
    }

    /// Makes the first pages executable and the next ones read-only.
    pub(super) fn protect(&mut self, executable_end: usize, read_only_end: usize) -> Result<(), Problem> {
        assert!(executable_end <= read_only_end && read_only_end <= self.size);
        self.protected = true;
        let parts = [(0..executable_end, libc::PROT_EXEC), (executable_end..read_only_end, libc::PROT_NONE)];
        for (part, extra) in parts {
            // SAFETY: the pages are ours, and no reference to them is alive.
            if unsafe { libc::mprotect((self.address + part.start) as *mut _, part.len(), libc::PROT_READ | extra) }
                != 0
            {
                return Err(failure(self.size));
            }
        }
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is exactly what `new` mapped. Whoever runs code in it promises to be done by now.
        unsafe { libc::munmap(self.start as *mut _, self.length) };
    }
}

fn failure(size: usize) -> Problem {
    Problem::Memory { size: size as u64, reason: io::Error::last_os_error() }
}
