//! The edges of a reduction tree: one member hands a partial result to another.
//!
//! Each member has a scratch space with two counters. The space is the owner's while they are equal, and the
//! reader's while `signals` is one ahead.
//!
//! ~~~text
//! owner                                 reader
//! wait until releases == signals
//! write the partial result
//! signals += 1         (Release) ---->  wait until signals != releases   (Acquire)
//!                                       combine it
//!                      (Acquire) <----  releases += 1                    (Release)
//! ~~~
//!
//! A small result shares a cache line with `signals`, so the reader gets both in one move. `releases` is on another
//! line, which stays with the reader: the end of a region settles every release, so an owner does not look at it
//! before its first signal in the next.
//!
//! In a league the reader may not even have started, so an owner must never wait. There each result gets a buffer
//! of its own, at the back of a queue, and `signals` may run any distance ahead.

use std::cell::{Cell, UnsafeCell};
use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use gantry_abi::level;

use crate::context::Context;
use crate::platform::{CACHE_LINE, Padded};
use crate::storage::Buffer;
use crate::sync::{Bell, lock_ignoring_poison};

#[derive(Default)]
#[repr(C)]
pub(super) struct Scratch {
    /// First, so that it has the alignment of the whole.
    small: UnsafeCell<[u64; 6]>,
    /// Where the result is: in `small` or in `large`.
    address: Cell<*mut u8>,
    signals: AtomicU32,
    signal_bell: Bell,
    large: Cell<Option<Buffer>>,
    queue: Mutex<VecDeque<Buffer>>,
    releases: Padded<(AtomicU32, Bell)>,
}

impl Scratch {
    pub(super) fn wake(&self) {
        self.signal_bell.ring();
        self.releases.0.1.ring();
    }
}

impl Context {
    pub(crate) fn reduce_scratch(&self, level: i32, size: usize) -> *mut u8 {
        let (exchange, number) = self.membership(level);
        let scratch = exchange.scratch(number);
        if level == level::THREAD && self.has_signalled.get() {
            let (releases, bell) = &scratch.releases.0;
            let is_released = || releases.load(Acquire) == scratch.signals.load(Relaxed);
            bell.wait_until(self, || is_released() || self.is_region_cancelled());
        }
        // In a cancelled region, the reader may still be busy with the previous result.
        if level == level::TEAM || self.is_region_cancelled() {
            let buffer = Buffer::require(self, size, CACHE_LINE, "a reduction");
            return lock_ignoring_poison(&scratch.queue).push_back_mut(buffer).start();
        }
        if size <= size_of_val(&scratch.small) {
            scratch.address.set(scratch.small.get().cast());
        } else {
            let large = scratch.large.take().filter(|buffer| buffer.size() >= size);
            let large = large.unwrap_or_else(|| Buffer::require(self, size, CACHE_LINE, "a reduction"));
            scratch.address.set(large.start());
            scratch.large.set(Some(large));
        }
        scratch.address.get()
    }

    pub(crate) fn reduce_signal(&self, level: i32) {
        let (exchange, number) = self.membership(level);
        let scratch = exchange.scratch(number);
        self.has_signalled.set(true);
        increment(&scratch.signals);
        scratch.signal_bell.ring();
    }

    pub(crate) fn reduce_wait(&self, level: i32, member: u32) -> *mut u8 {
        let scratch = self.membership(level).0.scratch(member);
        let releases = scratch.releases.0.0.load(Relaxed);
        let is_cancelled = || level == level::THREAD && self.is_region_cancelled();
        scratch.signal_bell.wait_until(self, || scratch.signals.load(Acquire) != releases || is_cancelled());
        // The member may have skipped this reduction, and signalled for a later one.
        if is_cancelled() {
            return std::ptr::null_mut();
        }
        if level == level::TEAM {
            return lock_ignoring_poison(&scratch.queue).front().expect("a signal follows a scratch space").start();
        }
        scratch.address.get()
    }

    pub(crate) fn reduce_release(&self, level: i32, member: u32) {
        let scratch = self.membership(level).0.scratch(member);
        if level == level::TEAM {
            lock_ignoring_poison(&scratch.queue).pop_front();
        }
        let (releases, bell) = &scratch.releases.0;
        increment(releases);
        bell.ring();
    }
}

/// Each counter has one writer, so it needs no atomic addition.
fn increment(counter: &AtomicU32) {
    counter.store(counter.load(Relaxed).wrapping_add(1), Release);
}
