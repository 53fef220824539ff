//! What a call's code has taken and would have given back, had it gone on: locks, mappings and storage.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::context::Context;
use crate::platform::Padded;
use crate::sync::lock_ignoring_poison;

/// Members write to different lists, so that fine-grained locks stay so.
const LISTS: usize = 16;

/// Is given the entry's key. One that captures nothing takes no allocation.
type Undo = Box<dyn FnOnce(&Context, usize)>;
type List = Vec<(usize, Undo)>;

#[derive(Default)]
pub(super) struct Journal {
    lists: [Padded<Mutex<List>>; LISTS],
    /// Relaxed: it is read when the call's other threads are done.
    is_used: AtomicBool,
}

impl Context {
    /// Has `undo` run if the call fails before the key is [released](Context::release). No compiled code runs then, but
    /// its frames are still there. The key is the address of what is held.
    #[inline]
    pub(crate) fn hold(&self, key: usize, undo: impl FnOnce(&Context, usize) + 'static) {
        if let Some(recovery) = self.recovery() {
            recovery.journal.add(self.number as usize, key, Box::new(undo));
        }
    }

    /// The key need not be held: an earlier call may have taken a lock.
    #[inline]
    pub(crate) fn release(&self, key: usize) {
        if let Some(recovery) = self.recovery() {
            recovery.journal.remove(self.number as usize, key);
        }
    }
}

impl Journal {
    fn add(&self, member: usize, key: usize, undo: Undo) {
        if !self.is_used.load(Relaxed) {
            self.is_used.store(true, Relaxed);
        }
        lock_ignoring_poison(&self.lists[member % LISTS].0).push((key, undo));
    }

    fn remove(&self, member: usize, key: usize) {
        for list in self.lists.iter().cycle().skip(member % LISTS).take(LISTS) {
            let mut list = lock_ignoring_poison(&list.0);
            if let Some(index) = list.iter().rposition(|(held, _)| *held == key) {
                return drop(list.remove(index));
            }
        }
    }

    pub(super) fn undo(&self, context: &Context) {
        for list in &self.lists {
            let entries = std::mem::take(&mut *lock_ignoring_poison(&list.0));
            entries.into_iter().rev().for_each(|(key, undo)| undo(context, key));
        }
    }

    /// What a call still holds when it returns, it means to keep.
    pub(super) fn forget(&self) {
        if self.is_used.load(Relaxed) {
            self.is_used.store(false, Relaxed);
            self.lists.iter().for_each(|list| lock_ignoring_poison(&list.0).clear());
        }
    }
}
