//! Nonmonotonic dynamic loops: each thread has a share of the chunks, and steals when its own runs out.
//!
//! A share is a range of chunk numbers packed into one word, on a cache line of its own. Its owner takes from the
//! front with an addition, which costs little because the line is nearly always its own. A thief takes the back
//! half with a compare-and-swap, and stores that as its own share. Nobody else writes to an empty share, so the
//! store loses nothing. Every change is one atomic step on one word, so each chunk is taken exactly once.
//!
//! A thread stops when it finds every share empty. It may miss chunks that a thief has not stored yet, but
//! the thief then runs them.
//!
//! The loop's last chunk is in no share. It goes to the first thread that finds nothing to steal, so whoever runs
//! the last iteration runs none after it, and still has the values that `lastprivate` needs.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::schedule::block;
use crate::platform::Padded;

#[derive(Default)]
pub(super) struct Shares {
    shares: Vec<Padded<AtomicU64>>,
    last_chunk: u64,
    last_taken: AtomicBool,
}

impl Shares {
    /// Dealing does not pay for a few chunks, and the numbers must fit in half a word with room to overshoot.
    pub(super) fn suit(chunk_count: u64, threads: u32) -> bool {
        (4 * u64::from(threads)..1 << 31).contains(&chunk_count)
    }

    pub(super) fn deal(&mut self, chunk_count: u64, threads: u32) {
        self.last_chunk = chunk_count - 1;
        *self.last_taken.get_mut() = false;
        self.shares.resize_with(threads as usize, Padded::default);
        for (number, share) in self.shares.iter_mut().enumerate() {
            *share.0.get_mut() = pack(block(self.last_chunk, number as u64, threads.into()));
        }
    }

    #[inline]
    pub(super) fn take_own(&self, thread: u32) -> Option<u64> {
        unpack(self.shares[thread as usize].0.fetch_add(1, Relaxed)).next()
    }

    /// Refills the thief's empty share from the next one that has chunks, and returns the first of them.
    pub(super) fn steal(&self, thief: u32) -> Option<u64> {
        let (before, rest) = self.shares.split_at(thief as usize);
        let (own, after) = rest.split_first().expect("every thread has a share");
        let mut loot = after.iter().chain(before).find_map(|victim| take_back_half(&victim.0))?;
        let first = loot.next();
        own.0.store(pack(loot), Relaxed);
        first
    }

    pub(super) fn take_last(&self) -> Option<u64> {
        (!self.last_taken.swap(true, Relaxed)).then_some(self.last_chunk)
    }
}

fn take_back_half(share: &AtomicU64) -> Option<Range<u64>> {
    let shrink = |word| Some(unpack(word)).filter(|range| !range.is_empty()).map(|range| pack(halves(range).0));
    share.try_update(Relaxed, Relaxed, shrink).ok().map(|word| halves(unpack(word)).1)
}

/// The back half gets the odd chunk, so that a share of one can be stolen from a thread that is busy.
fn halves(range: Range<u64>) -> (Range<u64>, Range<u64>) {
    let middle = range.start.midpoint(range.end);
    (range.start..middle, middle..range.end)
}

fn pack(range: Range<u64>) -> u64 {
    range.end << 32 | range.start
}

fn unpack(word: u64) -> Range<u64> {
    word & u64::from(u32::MAX)..word >> 32
}
