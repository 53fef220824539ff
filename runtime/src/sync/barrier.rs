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

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use super::{AtomicU32, Bell, Padded, Waiter};

pub(crate) struct Barrier {
    size: u32,
    watches_arrivals: bool,
    arrivals: Padded<AtomicU32>,
    completed: Padded<AtomicU32>,
    bell: Bell,
}

impl Barrier {
    /// A team counts as small up to `small_size` members.
    pub(crate) fn new(size: u32, small_size: u32) -> Barrier {
        let (arrivals, completed, bell) = Default::default();
        Barrier { size, watches_arrivals: size <= small_size, arrivals, completed, bell }
    }

    /// Waits for the whole team. `last_goal` is what the member's previous call returned, or zero for its first.
    #[inline]
    pub(crate) fn pass(&self, waiter: &impl Waiter, last_goal: u32) -> u32 {
        let goal = last_goal.wrapping_add(self.size);
        if self.arrivals.0.fetch_add(1, AcqRel).wrapping_add(1) == goal {
            self.complete(goal);
        } else {
            self.bell.wait_until(waiter, || self.is_complete(goal));
        }
        goal
    }

    fn complete(&self, goal: u32) {
        if !self.watches_arrivals {
            self.completed.0.store(goal, Release);
        }
        self.bell.ring();
    }

    fn is_complete(&self, goal: u32) -> bool {
        let watched = if self.watches_arrivals { &self.arrivals } else { &self.completed };
        watched.0.load(Acquire).wrapping_sub(goal) as i32 >= 0
    }
}
