//! A lock in one word that starts as zero, for `critical` and `omp_lock_t`.
//!
//! The word is `FREE`, `HELD`, or `WANTED` when it is held and a thread may be asleep on it. A thread sets `WANTED`
//! before it sleeps, and whoever frees a wanted lock wakes one sleeper. That one cannot know whether others remain,
//! so it takes the lock as `WANTED`. Taking is an `Acquire` that pairs with the `Release` in `unlock`.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{AtomicU32, Waiter, futex_wait, futex_wake};

const FREE: u32 = 0;
const HELD: u32 = 1;
const WANTED: u32 = 2;

#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Lock(AtomicU32);

impl Lock {
    #[inline]
    pub(crate) fn try_lock(&self) -> bool {
        self.0.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
    }

    #[inline]
    pub(crate) fn lock<W: Waiter>(&self, waiter: &W) {
        // Spinners only read until the lock looks free, which leaves the cache line with its holder.
        if self.try_lock() || waiter.spin_until(|| self.0.load(Relaxed) == FREE && self.try_lock()) {
            return;
        }
        while self.0.swap(WANTED, Acquire) != FREE {
            waiter.check_for_failure();
            futex_wait(&self.0, WANTED, waiter.nap());
        }
    }

    /// Takes a pointer, because the next holder may free the lock before this returns.
    ///
    /// # Safety
    /// `lock` must be valid when the call begins.
    #[inline]
    pub(crate) unsafe fn unlock(lock: *const Lock) {
        let word = lock.cast::<AtomicU32>();
        // SAFETY: the lock is still held, so it still exists.
        if unsafe { (*word).swap(FREE, Release) } == WANTED {
            futex_wake(word, 1);
        }
    }
}
