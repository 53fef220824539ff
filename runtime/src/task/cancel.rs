//! Cancellation (16): flags that `cancel` sets and cancellation points read.
//!
//! A thread that cancels a parallel region goes straight to its end, past barriers, loops and reductions that the
//! others may be in. So every wait for another member also ends when the region is cancelled. The team's counters
//! are then out of step, and its leader builds a new team for the next region.
//!
//! A cancelled loop ends with a barrier, so the number of barriers before it tells it from every later loop.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use gantry_abi::cancelled;

use super::Task;
use crate::context::Context;

#[derive(Default)]
pub(crate) struct Cancellation {
    /// Its `Release` store pairs with the load in `is_active`. So a member that sees it also sees every barrier
    /// as complete that the cancelling thread has passed. The other flags publish nothing, and are `Relaxed`.
    region: AtomicBool,
    /// One more than the barrier goal during the latest loop that was cancelled. Zero for none.
    workshare: AtomicU64,
}

impl Cancellation {
    /// Whether the parallel region is cancelled.
    #[inline]
    pub(crate) fn is_active(&self) -> bool {
        self.region.load(Acquire)
    }

    /// For the leader, between regions: the last loop of a region needs no barrier.
    pub(crate) fn forget_workshare(&self) {
        if self.workshare.load(Relaxed) != 0 {
            self.workshare.store(0, Relaxed);
        }
    }
}

impl Context {
    /// Returns whether the caller must leave `region`, which is one of [`gantry_abi::cancelled`].
    pub(crate) fn cancel(&self, region: i32, activate: bool) -> bool {
        if !self.configuration().cancellation {
            return false;
        }
        let (flags, this_loop) = (&self.team.tasks.cancellation, u64::from(self.barrier_goal()) + 1);
        match (region, activate) {
            (cancelled::BARRIER, _) => return self.tasks.barrier_was_cancelled.get(),
            (cancelled::PARALLEL, false) => return flags.is_active(),
            (cancelled::WORKSHARE, false) => return flags.workshare.load(Relaxed) == this_loop,
            (_, false) => return self.is_cancelled(&self.task()),
            // A thread that is alone has nobody to tell, and counts no barriers.
            (cancelled::WORKSHARE, true) if self.team.size() == 1 => {}
            (cancelled::WORKSHARE, true) => flags.workshare.store(this_loop, Relaxed),
            (cancelled::PARALLEL, true) => {
                flags.region.store(true, Release);
                self.team.tasks.queues.bell.ring();
                self.team.exchange.wake_everyone();
            }
            (_, true) => {
                if let Some(group) = self.task().groups().find(|group| !group.is_hidden) {
                    group.is_cancelled.store(true, Relaxed);
                }
            }
        }
        true
    }

    #[inline]
    pub(crate) fn is_region_cancelled(&self) -> bool {
        self.team.tasks.cancellation.is_active()
    }

    pub(super) fn is_cancelled(&self, task: &Task) -> bool {
        self.is_region_cancelled() || task.groups().any(|group| group.is_cancelled.load(Relaxed))
    }
}
