//! Memory that compiled code points to, and that belongs to no one version of it.

use std::alloc::{self, Layout};
use std::ptr;

use gantry_backend_host::Problem;
use gantry_ir::Global;
use rustc_hash::FxHashMap;

/// Zeroed bytes. Only C and raw pointers touch them.
pub(super) struct Block {
    start: usize,
    layout: Layout,
    pub address: usize,
}

impl Block {
    pub(super) fn new(size: u64, align: u32) -> Result<Block, Problem> {
        let failure = || Problem::Memory { size, reason: std::io::ErrorKind::OutOfMemory.into() };
        // Asked for a large alignment, the allocator would clear the bytes itself, and so touch every page.
        let layout = Layout::array::<u8>(size.saturating_add(align.into()) as usize).map_err(|_| failure())?;
        // SAFETY: an alignment is at least one, so the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) } as usize;
        (start != 0)
            .then(|| Block { start, layout, address: start.next_multiple_of(align as usize) })
            .ok_or_else(failure)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start as *mut u8, self.layout) }
    }
}

/// One copy of each string literal that has ever been loaded. A pointer to one may have been stored anywhere.
#[derive(Default)]
pub(super) struct Literals(FxHashMap<(Vec<u8>, u64, u32), Block>);

impl Literals {
    pub(super) fn address(&mut self, literal: &Global) -> Result<usize, Problem> {
        let key = (literal.bytes.clone(), literal.size, literal.align);
        if let Some(block) = self.0.get(&key) {
            return Ok(block.address);
        }
        let block = Block::new(literal.size, literal.align)?;
        // SAFETY: the block is new, and a global has no more bytes than its size.
        unsafe { ptr::copy_nonoverlapping(literal.bytes.as_ptr(), block.address as *mut u8, literal.bytes.len()) };
        Ok(self.0.entry(key).or_insert(block).address)
    }
}
