//! A team's barrier.
//!
//! One counter counts arrivals and is never reset. The n-th barrier of a team of `size` is complete when it reaches
//! `n * size`, and each member keeps track of that goal for itself. A fast member may arrive at the next barrier
//! before a slow one has looked, so members wait for "at least the goal". The counter cannot get further than that
//! without the slow member, so the comparison stays right when it wraps.
//!
//! A small team watches the counter itself, which takes the fewest moves of a cache line. In a large team the
//! watchers would keep taking the line from those still arriving. They watch a second word, which the last
//! to arrive sets to the goal.
//!
//! Each arrival is an `AcqRel` addition, so the last one has acquired every member's writes. The watchers acquire
//! them from that addition, or from the `Release` store to the second word.
//!
//! The waiting is left to the caller, who runs tasks meanwhile. So the bell is the one that new tasks ring.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use super::{AtomicU32, Bell, Padded};

pub(crate) struct Barrier {
    size: u32,
    watches_arrivals: bool,
    arrivals: Padded<AtomicU32>,
    completed: Padded<AtomicU32>,
}

impl Barrier {
    /// A team counts as small up to `small_size` members.
    pub(crate) fn new(size: u32, small_size: u32) -> Barrier {
        let (arrivals, completed) = Default::default();
        Barrier { size, watches_arrivals: size <= small_size, arrivals, completed }
    }

    /// Returns the goal to wait for on `bell`, or `None` to the last member, who has rung it.
    #[inline]
    pub(crate) fn arrive(&self, own_goal: &Cell<u32>, bell: &Bell) -> Option<u32> {
        let goal = own_goal.get().wrapping_add(self.size);
        own_goal.set(goal);
        if self.arrivals.0.fetch_add(1, AcqRel).wrapping_add(1) != goal {
            return Some(goal);
        }
        if !self.watches_arrivals {
            self.completed.0.store(goal, Release);
        }
        bell.ring();
        None
    }

    #[inline]
    pub(crate) fn is_complete(&self, goal: u32) -> bool {
        let watched = if self.watches_arrivals { &self.arrivals } else { &self.completed };
        watched.0.load(Acquire).wrapping_sub(goal) as i32 >= 0
    }
}
