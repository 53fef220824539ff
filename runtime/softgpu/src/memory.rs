//! Global and constant memory: allocations that all blocks share.
//!
//! Addresses are never reused and allocations lie far apart, so overruns and stale pointers fault.
//! Bytes live in atomic words, so a racy kernel cannot corrupt the host. Every read acquires and every
//! write releases, which is at least what any PTX ordering short of `fence.sc` asks for.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::address::{GENERIC_CONSTANT_START, GLOBAL_START, POISON};
use crate::error::{Error, Result};

/// The unmapped distance between neighbouring allocations.
const GUARD_GAP: u64 = 1 << 30;
/// How far apart the first addresses of two GPUs are.
const NEIGHBOUR_GAP: u64 = 1 << 51;
/// How many freed allocations are remembered, to name them in faults.
const FREED_HISTORY: usize = 1024;

/// Describes one range of device memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Allocation {
    pub address: u64,
    pub size: u64,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// [`Gpu::allocate`](crate::Gpu::allocate).
    Host,
    /// `malloc` in a kernel.
    Heap,
    /// The `.global` variable of this name.
    Global(String),
    /// The `.const` variable of this name.
    Constant(String),
}

/// The host's own memory, for a kernel that is allowed to reach it. Each access is aligned, and of up to eight bytes.
pub trait HostMemory: Sync {
    fn load(&self, address: u64, size: u32) -> u64;

    /// Atomically replaces the bytes. Returns their old and new values.
    fn update(&self, address: u64, size: u32, change: &dyn Fn(u64) -> u64) -> (u64, u64);
}

impl Allocation {
    pub(crate) fn contains(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.address);
        offset <= self.size && size <= self.size - offset
    }

    fn distance(&self, address: u64) -> u64 {
        self.address.saturating_sub(address).max(address.saturating_sub(self.address + self.size))
    }
}

pub(crate) struct Memory {
    capacity: u64,
    heap_capacity: u64,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    live: BTreeMap<u64, Arc<Buffer>>,
    freed: VecDeque<Allocation>,
    next_offset: u64,
    used: u64,
    heap_used: u64,
}

impl Memory {
    pub(crate) fn new(capacity: u64, heap_capacity: u64, number: u8) -> Self {
        let table = Table { next_offset: u64::from(number) * NEIGHBOUR_GAP, ..Table::default() };
        Self { capacity, heap_capacity, table: Mutex::new(table) }
    }

    pub(crate) fn free_bytes(&self) -> u64 {
        self.capacity - self.table().used
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().expect("nothing panics while it holds the table")
    }

    /// Variables start as zero, and everything else as poison.
    pub(crate) fn allocate(&self, size: u64, alignment: u64, origin: Origin) -> Result<Arc<Buffer>> {
        let mut table = self.table();
        let heap_size = if origin == Origin::Heap { size } else { 0 };
        if size > self.capacity - table.used || heap_size > self.heap_capacity - table.heap_used {
            return Err(Error::OutOfMemory { size });
        }
        let (start, fill) = match origin {
            Origin::Host | Origin::Heap => (GLOBAL_START, POISON),
            Origin::Global(_) => (GLOBAL_START, 0),
            Origin::Constant(_) => (GENERIC_CONSTANT_START, 0),
        };
        // The address has the alignment that was asked for and no more.
        let address = start + table.next_offset + GUARD_GAP + alignment;
        let length = size.div_ceil(8) as usize + 1;
        let mut words = Vec::new();
        words.try_reserve_exact(length).map_err(|_| Error::OutOfMemory { size })?;
        words.resize_with(length, || AtomicU64::new(fill));
        let buffer = Arc::new(Buffer { allocation: Allocation { address, size, origin }, freed: false.into(), words });
        table.next_offset += GUARD_GAP + (size + alignment).next_multiple_of(GUARD_GAP);
        table.used += size;
        table.heap_used += heap_size;
        table.live.insert(address, buffer.clone());
        Ok(buffer)
    }

    /// Frees the allocation that starts at `address`, provided that it came from `origin`.
    pub(crate) fn free(&self, address: u64, origin: &Origin) -> Result<()> {
        let mut table = self.table();
        let buffer = table.live.get(&address).filter(|buffer| buffer.allocation.origin == *origin);
        let buffer = buffer.cloned().ok_or(Error::InvalidFree { address })?;
        table.live.remove(&address);
        // Relaxed: the flag publishes nothing, and only makes a later access fault.
        buffer.freed.store(true, Relaxed);
        table.used -= buffer.allocation.size;
        if *origin == Origin::Heap {
            table.heap_used -= buffer.allocation.size;
        }
        if table.freed.len() == FREED_HISTORY {
            table.freed.pop_front();
        }
        table.freed.push_back(buffer.allocation.clone());
        Ok(())
    }

    /// The live allocation that holds all `size` bytes at `address`.
    pub(crate) fn find(&self, address: u64, size: u64) -> Option<Arc<Buffer>> {
        let table = self.table();
        let (_, buffer) = table.live.range(..=address).next_back()?;
        buffer.holds(address, size).then(|| buffer.clone())
    }

    /// The allocation that `address` most likely came from, and whether it has been freed.
    pub(crate) fn nearest(&self, address: u64) -> Option<(Allocation, bool)> {
        let table = self.table();
        let neighbours = table.live.range(..=address).next_back().into_iter().chain(table.live.range(address..).next());
        let live = neighbours.map(|(_, buffer)| (&buffer.allocation, false));
        let freed = table.freed.iter().map(|allocation| (allocation, true));
        let (nearest, is_freed) = live.chain(freed).min_by_key(|(allocation, _)| allocation.distance(address))?;
        (nearest.distance(address) < GUARD_GAP).then(|| (nearest.clone(), is_freed))
    }
}

/// The bytes of one allocation. Callers check addresses with [`Buffer::holds`] first.
pub(crate) struct Buffer {
    pub allocation: Allocation,
    freed: AtomicBool,
    words: Vec<AtomicU64>,
}

impl Buffer {
    pub(crate) fn holds(&self, address: u64, size: u64) -> bool {
        self.allocation.contains(address, size) && !self.freed.load(Relaxed)
    }

    fn word(&self, address: u64) -> &AtomicU64 {
        &self.words[(address / 8 - self.allocation.address / 8) as usize]
    }

    /// Reads `size` bytes that lie within one word.
    pub(crate) fn load(&self, address: u64, size: u32) -> u64 {
        self.word(address).load(Acquire) >> (address % 8 * 8) & byte_mask(size)
    }

    /// Atomically replaces `size` bytes that lie within one word. Returns their old and new values.
    pub(crate) fn update(&self, address: u64, size: u32, change: impl Fn(u64) -> u64) -> (u64, u64) {
        let (word, shift, mask) = (self.word(address), address % 8 * 8, byte_mask(size));
        let mut current = word.load(Acquire);
        loop {
            let old = current >> shift & mask;
            let new = change(old) & mask;
            if new == old {
                return (old, new);
            }
            match word.compare_exchange_weak(current, current ^ (old ^ new) << shift, AcqRel, Acquire) {
                Ok(_) => return (old, new),
                Err(actual) => current = actual,
            }
        }
    }

    pub(crate) fn read(&self, address: u64, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut(bytes_before_word(address, bytes.len()));
        let mut address = address;
        for piece in head.chunks_mut(8).chain(rest.chunks_mut(8)) {
            store_little_endian(piece, self.load(address, piece.len() as u32));
            address += piece.len() as u64;
        }
    }

    pub(crate) fn write(&self, address: u64, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes_before_word(address, bytes.len()));
        let mut address = address;
        for piece in head.chunks(8).chain(rest.chunks(8)) {
            match piece.as_array() {
                Some(whole) => self.word(address).store(u64::from_le_bytes(*whole), Release),
                None => _ = self.update(address, piece.len() as u32, |_| little_endian(piece)),
            }
            address += piece.len() as u64;
        }
    }
}

fn bytes_before_word(address: u64, length: usize) -> usize {
    length.min((address.wrapping_neg() % 8) as usize)
}

fn byte_mask(size: u32) -> u64 {
    u64::MAX >> (64 - 8 * size)
}

/// The number that up to eight bytes spell.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// Fills up to eight bytes with the low end of `value`.
pub(crate) fn store_little_endian(bytes: &mut [u8], value: u64) {
    // A copy of a constant length is one instruction, where the general case is a call.
    match bytes.len() {
        4 => bytes.copy_from_slice(&value.to_le_bytes()[..4]),
        8 => bytes.copy_from_slice(&value.to_le_bytes()),
        length => bytes.copy_from_slice(&value.to_le_bytes()[..length]),
    }
}
