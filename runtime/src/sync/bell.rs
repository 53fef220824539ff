//! Waiting for a condition: spin briefly, then sleep until someone rings.
//!
//! A bell is one word. Its lowest bit says that a thread may be asleep, and the rest count the rings that woke one.
//!
//! ~~~text
//! waiter                             ringer
//! set the bit, note the word         make the condition true
//! fence                              fence
//! if the condition is false,         if the bit is set,
//!   sleep unless the word changed      add one to the word, which clears the bit, and wake everyone
//! ~~~
//!
//! The two `SeqCst` fences rule out a lost wake-up. Whichever comes second, its thread sees what the other did
//! before its own fence: the waiter sees the condition, or the ringer sees the bit. In the second case the word
//! changes before the wake, so the waiter is either woken or never falls asleep. While nobody sleeps, ringing
//! costs a fence and a load.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use super::{AtomicU32, fence, futex_wait, futex_wake, spin_loop, yield_now};

const SLEEPERS: u32 = 1;

#[derive(Default)]
pub(crate) struct Bell(AtomicU32);

impl Bell {
    /// Returns once `ready` does. The bell publishes no data, so `ready` must use `Acquire` itself.
    #[inline]
    pub(crate) fn wait_until<W: Waiter>(&self, waiter: &W, ready: impl Fn() -> bool) {
        if ready() || waiter.spin_until(&ready) {
            return;
        }
        loop {
            let word = self.0.fetch_or(SLEEPERS, Relaxed) | SLEEPERS;
            fence(SeqCst);
            if ready() {
                return;
            }
            waiter.check_for_failure();
            futex_wait(&self.0, word, waiter.nap());
            if ready() {
                return;
            }
        }
    }

    /// Call this after making a waiter's condition true.
    #[inline]
    pub(crate) fn ring(&self) {
        fence(SeqCst);
        self.ring_after_fence();
    }

    /// As [`Bell::ring`], for a caller that has made the `SeqCst` fence itself.
    #[inline]
    pub(crate) fn ring_after_fence(&self) {
        let word = self.0.load(Relaxed);
        // If the exchange fails, another ringer has changed the word, and wakes the same sleepers.
        if word & SLEEPERS != 0 && self.0.compare_exchange(word, word.wrapping_add(1), Relaxed, Relaxed).is_ok() {
            futex_wake(&self.0, i32::MAX);
        }
    }
}

/// A thread that waits.
pub(crate) trait Waiter {
    /// The longest sleep between two checks for failure.
    fn nap(&self) -> Option<Duration>;

    fn patience(&self) -> Patience;

    /// Does not return if the thread that is waited for may have stopped for good.
    fn check_for_failure(&self);

    /// Returns false when its patience is used up.
    #[inline]
    fn spin_until(&self, ready: impl Fn() -> bool) -> bool {
        let Patience { rounds, spins_per_round } = self.patience();
        for _ in 0..rounds {
            for _ in 0..spins_per_round {
                if ready() {
                    return true;
                }
                spin_loop();
            }
            self.check_for_failure();
            yield_now();
        }
        false
    }
}

/// How long a thread spins before it sleeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patience {
    /// After each round the thread offers its processor to others.
    pub(crate) rounds: u32,
    pub(crate) spins_per_round: u32,
}

impl Patience {
    /// For a thread that may be in the way of the one that it waits for.
    pub(crate) const BRIEF: Patience = Patience { rounds: 8, spins_per_round: 1 };
}

/// A waiter that belongs to no team, and so has nothing that could fail.
impl Waiter for Patience {
    fn nap(&self) -> Option<Duration> {
        None
    }

    fn patience(&self) -> Patience {
        *self
    }

    fn check_for_failure(&self) {}
}
