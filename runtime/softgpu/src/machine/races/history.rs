//! The happens-before relation, as a graph.
//!
//! Vector clocks would need an entry for each of a million threads. Instead, what a thread has heard of is a node:
//! either the union of two older nodes, or an older node and the fact "all that these threads did before this
//! time". A barrier or a fence costs a node or two, and a question is a search that ignores nodes older than the
//! access it asks about.

use crate::machine::Thread;
use crate::program::{Lanes, WARP_SIZE, each};

/// A search that has visited this many nodes answers yes, so that a long history cannot make a run quadratic.
const SEARCH_LIMIT: usize = 1 << 15;

/// The given lanes of the given warps of one block.
#[derive(Clone, Copy)]
pub(in crate::machine) struct Threads {
    pub block: u64,
    pub warps: u32,
    pub lanes: Lanes,
}

impl From<Thread> for Threads {
    fn from(Thread { block, index }: Thread) -> Self {
        Self { block, warps: 1 << (index as usize / WARP_SIZE), lanes: 1 << (index as usize % WARP_SIZE) }
    }
}

impl Threads {
    pub(super) fn indices(self) -> impl Iterator<Item = u32> {
        each(self.warps).flat_map(move |warp| each(self.lanes).map(move |lane| (warp * WARP_SIZE + lane) as u32))
    }

    fn overlap(self, other: Self) -> bool {
        self.block == other.block && self.warps & other.warps != 0 && self.lanes & other.lanes != 0
    }
}

/// A node's index plus one. The default knows nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Knowledge(u32);

#[derive(Default)]
pub(super) struct History {
    nodes: Vec<Node>,
    now: u64,
    searches: u64,
}

struct Node {
    created: u64,
    parents: [Knowledge; 2],
    /// All that these threads did before this time.
    fact: Option<(Threads, u64)>,
    last_search: u64,
}

impl History {
    /// A time later than any before. One host thread runs everything, so times are totally ordered.
    pub(super) fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    /// `known`, and all that `threads` have done until now.
    pub(super) fn add(&mut self, known: Knowledge, threads: Threads) -> Knowledge {
        self.push([known, Knowledge::default()], Some((threads, self.now + 1)))
    }

    pub(super) fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        let (older, newer) = (a.min(b), a.max(b));
        // A spinning thread joins the same node again and again, which must not grow the graph.
        if older == Knowledge::default() || older == newer || self.nodes[newer.0 as usize - 1].parents.contains(&older)
        {
            return newer;
        }
        self.push([older, newer], None)
    }

    fn push(&mut self, parents: [Knowledge; 2], fact: Option<(Threads, u64)>) -> Knowledge {
        let created = self.tick();
        self.nodes.push(Node { created, parents, fact, last_search: 0 });
        Knowledge(self.nodes.len() as u32)
    }

    /// Whether `known` includes what `thread` did at `time`. An answer that took long to find is added to `known`.
    pub(super) fn has_heard_of(&mut self, known: &mut Knowledge, thread: Thread, time: u64) -> bool {
        const WORTH_NOTING: usize = 16;
        self.searches += 1;
        let (mut pending, mut visited) = (std::collections::VecDeque::from([*known]), 0);
        while let Some(Knowledge(number)) = pending.pop_front() {
            let Some(node) = number.checked_sub(1).map(|index| &mut self.nodes[index as usize]) else { continue };
            if node.created < time || std::mem::replace(&mut node.last_search, self.searches) == self.searches {
                continue;
            }
            visited += 1;
            let fact = node.fact.filter(|&(threads, before)| time < before && threads.overlap(thread.into()));
            if fact.is_some() || visited == SEARCH_LIMIT {
                if visited >= WORTH_NOTING {
                    *known = self.push([*known, Knowledge::default()], fact.or(Some((thread.into(), time + 1))));
                }
                return true;
            }
            pending.extend(node.parents);
        }
        false
    }
}
