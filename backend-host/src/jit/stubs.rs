//! Addresses for functions that stay the same when the functions are replaced.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::mapping::Mapping;
use super::plan::SLOT_BYTES;
use crate::Error;
use crate::x86_64::{self, PAGE_BYTES, STUB_BYTES};

const PER_PAGE: usize = PAGE_BYTES / STUB_BYTES;

/// Each mapping is a page of stubs, and then the writable slots that they jump through.
#[derive(Default)]
pub struct Stubs {
    mappings: Vec<Mapping>,
    count: usize,
}

#[derive(Clone, Copy)]
pub struct Stub(usize);

impl Stubs {
    /// A stub that must not be called until it has been aimed.
    pub fn add(&mut self) -> Result<Stub, Error> {
        if self.count.is_multiple_of(PER_PAGE) {
            let mut mapping = Mapping::new(slot_offset(PER_PAGE), PAGE_BYTES)?;
            (0..PER_PAGE).for_each(|index| x86_64::write_stub(mapping.bytes(), index * STUB_BYTES, slot_offset(index)));
            mapping.protect(PAGE_BYTES, PAGE_BYTES)?;
            self.mappings.push(mapping);
        }
        self.count += 1;
        Ok(Stub(self.count - 1))
    }

    pub fn address(&self, Stub(index): Stub) -> usize {
        self.mappings[index / PER_PAGE].address() + index % PER_PAGE * STUB_BYTES
    }

    /// Other threads may be jumping through the stub meanwhile.
    pub fn aim(&self, Stub(index): Stub, function: usize) {
        let slot = self.mappings[index / PER_PAGE].address() + slot_offset(index % PER_PAGE);
        // SAFETY: the slot is an aligned, writable word of our mapping, and nothing else writes to it.
        // `SeqCst`, because the reader is a jump instruction, with no ordering of its own.
        unsafe { AtomicUsize::from_ptr(slot as *mut usize) }.store(function, SeqCst);
    }
}

fn slot_offset(index: usize) -> usize {
    PAGE_BYTES + index * SLOT_BYTES
}
