//! Finds data races, which is how a missing fence or barrier shows on a machine with only one memory.
//!
//! Two accesses race if they overlap, come from different threads, are not both reads, are not atomic with each
//! other, and neither *happens before* the other (PTX ISA, "Memory Consistency Model"). Each word remembers its
//! last writes and a few reads, and `history` answers whether the current thread has heard of them.
//!
//! Knowledge travels through a barrier, or along this path, where either fence may be part of its access:
//!
//! ~~~text
//! writer:  known --fence--> released --strong write--> the location
//! reader:  the location --strong read--> observed --fence--> known
//! ~~~
//!
//! The checker errs towards silence: it forgets old reads, and lets threads store a value that is already there.
//! A compare-and-swap touches only the bytes that it means to change, since atomics on bytes are built from it.

mod history;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::history::Threads;
use self::history::{History, Knowledge};
use super::Thread;
use crate::address::generic_space;
use crate::program::{BARRIER_COUNT, Ordering, Scope, WARP_SIZE};
use crate::{AccessKind, MemoryAccess, Space};

/// The records that one word keeps.
const MAX_RECORDS: usize = 12;
/// How many reads of the same bytes a word keeps. With two, one is by a thread other than the next writer.
const MAX_READERS: usize = 2;

/// An access to global or shared memory, by its generic address.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub thread: Thread,
    pub pc: u32,
    pub access: MemoryAccess,
    pub ordering: Ordering,
    /// The bits that it changes. For a compare-and-swap, those that it means to.
    pub changes: u64,
}

pub(super) enum Conflict {
    /// With this earlier access.
    Race {
        thread: Thread,
        pc: u32,
        kind: AccessKind,
    },
    NonCoherent,
}

#[derive(Default)]
pub(super) struct Races {
    history: History,
    global: Shadow,
    /// What has been released to the whole device through each address.
    published: FxHashMap<u64, Knowledge>,
    blocks: FxHashMap<u64, BlockState>,
}

/// The remembered accesses to each aligned eight bytes, oldest first.
type Shadow = FxHashMap<u64, SmallVec<[Record; 2]>>;

#[derive(Clone, Copy)]
struct Record {
    thread: Thread,
    time: u64,
    pc: u32,
    /// One bit for each byte of the word.
    bytes: u8,
    /// Those of the bytes that can take part in a race.
    touched: u8,
    is_swap: bool,
    kind: AccessKind,
    scope: Option<Scope>,
    non_coherent: bool,
}

#[derive(Default)]
struct BlockState {
    threads: Vec<ThreadState>,
    shared: Shadow,
    /// What has been released to this block through each address.
    published: FxHashMap<u64, Knowledge>,
    /// What the warps that have arrived at each barrier knew.
    arrivals: [Knowledge; BARRIER_COUNT],
    /// When the whole block last met. This answers most questions without a search.
    last_meeting: u64,
}

/// The arrays are indexed by [`Scope`].
#[derive(Clone, Copy, Default)]
struct ThreadState {
    known: Knowledge,
    released: [Knowledge; 2],
    observed: [Knowledge; 2],
}

impl BlockState {
    fn thread(&mut self, index: u32) -> &mut ThreadState {
        let index = index as usize;
        if self.threads.len() <= index {
            self.threads.resize((index + 1).next_multiple_of(WARP_SIZE), ThreadState::default());
        }
        &mut self.threads[index]
    }
}

/// The scopes that `scope` includes, as indices.
fn within(scope: Scope) -> std::ops::RangeInclusive<usize> {
    0..=scope as usize
}

impl Races {
    /// Checks and records an access. An atomic that returns its old value then calls [`Self::observe`].
    pub(super) fn access(&mut self, event: Event) -> Option<Conflict> {
        let MemoryAccess { kind, address, size } = event.access;
        // What an acquiring read learns also orders that read itself.
        if kind == AccessKind::Read || event.ordering.acquire {
            self.observe(event.thread, address, event.ordering);
        }
        let bytes = (u8::MAX >> (8 - size.min(8))) << (address % 8);
        let words = address / 8..=(address + u64::from(size) - 1) / 8;
        let conflict = words.into_iter().find_map(|word| self.access_word(event, word, bytes));
        if kind != AccessKind::Read {
            self.publish(event);
        }
        conflict
    }

    fn access_word(&mut self, event: Event, word: u64, bytes: u8) -> Option<Conflict> {
        let Event { thread, pc, access: MemoryAccess { kind, address, .. }, ordering, changes } = event;
        let Ordering { scope, non_coherent, is_swap, .. } = ordering;
        let has_changed = changes != 0;
        let touched = if is_swap { bytes & (nonzero_bytes(changes) << (address % 8)) } else { bytes };
        let new = Record { thread, time: self.history.tick(), pc, bytes, touched, is_swap, kind, scope, non_coherent };
        let block = self.blocks.entry(thread.block).or_default();
        let mut known = block.thread(thread.index).known;
        let shadow = if generic_space(address) == Some(Space::Shared) { &mut block.shared } else { &mut self.global };
        let records = shadow.entry(word).or_default();
        for old in records.iter().filter(|old| old.touched & touched != 0 && (old.writes() || new.writes())) {
            if old.non_coherent || non_coherent {
                return Some(Conflict::NonCoherent);
            }
            let is_harmless = old.thread == thread
                || old.is_atomic_with(&new)
                || (kind == AccessKind::Write && !has_changed)
                || (old.thread.block == thread.block && old.time < block.last_meeting);
            if !is_harmless && !self.history.has_heard_of(&mut known, old.thread, old.time) {
                return Some(Conflict::Race { thread: old.thread, pc: old.pc, kind: old.kind });
            }
        }
        // A store that changes nothing leaves the earlier write as the one that readers depend on.
        let is_redundant =
            kind == AccessKind::Write && !has_changed && records.iter().any(|old| old.writes() && old.bytes == bytes);
        if !is_redundant {
            remember(records, new);
        }
        block.thread(thread.index).known = known;
        None
    }

    /// A strong read sees what earlier writes released at `address`.
    pub(super) fn observe(&mut self, thread: Thread, address: u64, ordering: Ordering) {
        let Some(scope) = ordering.scope else { return };
        let block = self.blocks.entry(thread.block).or_default();
        let published =
            [&block.published, &self.published].map(|table| table.get(&address).copied().unwrap_or_default());
        let state = block.thread(thread.index);
        for level in within(scope) {
            let target = if ordering.acquire { &mut state.known } else { &mut state.observed[level] };
            *target = self.history.join(*target, published[level]);
        }
    }

    /// A store replaces what its location carried. An atomic update adds to it.
    fn publish(&mut self, Event { thread, access, ordering, .. }: Event) {
        let block = self.blocks.entry(thread.block).or_default();
        let state = *block.thread(thread.index);
        let is_shared = generic_space(access.address) == Some(Space::Shared);
        if access.kind == AccessKind::Write {
            block.published.remove(&access.address);
            self.published.remove(&access.address);
        }
        let Some(scope) = ordering.scope else { return };
        let released =
            if ordering.release { [self.history.add(state.known, thread.into()); 2] } else { state.released };
        let tables = [&mut block.published, &mut self.published];
        for level in within(if is_shared { Scope::Block } else { scope }) {
            if released[level] != Knowledge::default() {
                let carried = tables[level].entry(access.address).or_default();
                *carried = self.history.join(*carried, released[level]);
            }
        }
    }

    pub(super) fn fence(&mut self, thread: Thread, scope: Scope) {
        let state = self.blocks.entry(thread.block).or_default().thread(thread.index);
        for level in within(scope) {
            state.known = self.history.join(state.known, std::mem::take(&mut state.observed[level]));
        }
        state.released[within(scope)].fill(self.history.add(state.known, thread.into()));
    }

    /// `threads` arrive at barrier `number`.
    pub(super) fn arrive(&mut self, number: u32, threads: Threads) {
        let known = self.pool(threads);
        let arrivals = &mut self.blocks.entry(threads.block).or_default().arrivals[number as usize];
        *arrivals = self.history.join(*arrivals, known);
    }

    /// Barrier `number` lets `threads` go on. If it is for the whole block, it also covers warps that have exited.
    pub(super) fn open(&mut self, number: u32, threads: Threads, is_whole_block: bool) {
        let block = self.blocks.entry(threads.block).or_default();
        let mut known = std::mem::take(&mut block.arrivals[number as usize]);
        if is_whole_block {
            known = self.history.add(known, Threads { warps: u32::MAX, ..threads });
            block.last_meeting = self.history.tick();
        }
        self.share(threads, known);
    }

    /// Lanes of one warp wait for each other.
    pub(super) fn synchronize(&mut self, threads: Threads) {
        let known = self.pool(threads);
        self.share(threads, known);
    }

    /// Everything that `threads` have done or heard of.
    fn pool(&mut self, threads: Threads) -> Knowledge {
        let block = self.blocks.entry(threads.block).or_default();
        let mut distinct: SmallVec<[Knowledge; WARP_SIZE]> =
            threads.indices().map(|index| block.thread(index).known).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let known = distinct.into_iter().fold(Knowledge::default(), |all, known| self.history.join(all, known));
        self.history.add(known, threads)
    }

    fn share(&mut self, threads: Threads, known: Knowledge) {
        let block = self.blocks.entry(threads.block).or_default();
        threads.indices().for_each(|index| block.thread(index).known = known);
    }

    pub(super) fn finish_block(&mut self, block: u64) {
        self.blocks.remove(&block);
    }
}

impl Record {
    fn writes(&self) -> bool {
        self.kind != AccessKind::Read
    }

    /// The ISA's "morally strong": both are strong, on the same bytes, and each thread is in the other's scope.
    fn is_atomic_with(&self, other: &Self) -> bool {
        let swaps_around = |outer: &Self, inner: &Self| outer.is_swap && inner.bytes & !outer.bytes == 0;
        let reaches = |scope: Option<Scope>| {
            scope == Some(Scope::Device) || (scope.is_some() && self.thread.block == other.thread.block)
        };
        (self.bytes == other.bytes || swaps_around(self, other) || swaps_around(other, self))
            && reaches(self.scope)
            && reaches(other.scope)
    }
}

/// One bit for each byte that is not zero.
fn nonzero_bytes(value: u64) -> u8 {
    value.to_be_bytes().iter().fold(0, |mask, &byte| mask << 1 | u8::from(byte != 0))
}

/// Adds `new` to a word's records, and drops those that it makes needless.
fn remember(records: &mut SmallVec<[Record; 2]>, new: Record) {
    let is_like_new =
        |old: &Record| old.touched == new.touched && old.writes() == new.writes() && old.scope == new.scope;
    let is_overwritten = |old: &Record| new.writes() && new.scope.is_none() && old.touched & !new.bytes == 0;
    let is_repeated = |old: &Record| is_like_new(old) && old.thread == new.thread;
    records.retain(|old| !is_overwritten(old) && !is_repeated(old));
    if records.iter().filter(|old| is_like_new(old)).count() == MAX_READERS {
        records.remove(records.iter().position(is_like_new).expect("some were just counted"));
    } else if records.len() == MAX_RECORDS {
        records.remove(0);
    }
    records.push(new);
}
