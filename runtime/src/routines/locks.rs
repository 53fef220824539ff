//! Routines for simple and nestable locks. Every pointer is to a lock that the program keeps alive during the call.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU32};

use crate::context::Context;
use crate::sync::Lock;
use crate::task::Task;

pub(crate) unsafe fn omp_init_lock(_: &Context, lock: *mut Lock) {
    // SAFETY: no other thread uses a lock before it is initialised.
    unsafe { lock.write(Lock::default()) }
}

/// Every lock spins and then sleeps, which suits all the hints.
pub(crate) unsafe fn omp_init_lock_with_hint(context: &Context, lock: *mut Lock, _hint: i32) {
    // SAFETY: the conditions are the same.
    unsafe { omp_init_lock(context, lock) }
}

/// A lock owns nothing beyond its own bytes.
pub(crate) fn omp_destroy_lock(_: &Context, _: *mut Lock) {}

pub(crate) unsafe fn omp_set_lock(context: &Context, lock: *const Lock) {
    // SAFETY: the lock is initialised.
    unsafe { &*lock }.lock(context);
}

pub(crate) unsafe fn omp_unset_lock(_: &Context, lock: *const Lock) {
    // SAFETY: the lock is initialised.
    unsafe { Lock::unlock(lock) }
}

pub(crate) unsafe fn omp_test_lock(_: &Context, lock: *const Lock) -> bool {
    // SAFETY: the lock is initialised.
    unsafe { &*lock }.try_lock()
}

/// `omp_nest_lock_t`. The other fields are `Relaxed`: only the holder writes them, and a task can find its own
/// address in `owner` only if it put it there.
#[derive(Default)]
#[repr(C)]
pub(crate) struct NestLock {
    lock: Lock,
    depth: AtomicU32,
    owner: AtomicPtr<Task>,
}

impl NestLock {
    fn is_held_by(&self, context: &Context) -> bool {
        ptr::eq(self.owner.load(Relaxed), &*context.task())
    }

    /// Returns the new depth.
    fn deepen(&self, context: &Context) -> u32 {
        let depth = self.depth.load(Relaxed) + 1;
        self.depth.store(depth, Relaxed);
        self.owner.store(ptr::from_ref(&*context.task()).cast_mut(), Relaxed);
        depth
    }
}

pub(crate) unsafe fn omp_init_nest_lock(_: &Context, lock: *mut NestLock) {
    // SAFETY: no other thread uses a lock before it is initialised.
    unsafe { lock.write(NestLock::default()) }
}

pub(crate) unsafe fn omp_init_nest_lock_with_hint(context: &Context, lock: *mut NestLock, _hint: i32) {
    // SAFETY: the conditions are the same.
    unsafe { omp_init_nest_lock(context, lock) }
}

pub(crate) fn omp_destroy_nest_lock(_: &Context, _: *mut NestLock) {}

pub(crate) unsafe fn omp_set_nest_lock(context: &Context, lock: *const NestLock) {
    // SAFETY: the lock is initialised.
    let nest = unsafe { &*lock };
    if !nest.is_held_by(context) {
        nest.lock.lock(context);
    }
    nest.deepen(context);
}

pub(crate) unsafe fn omp_unset_nest_lock(context: &Context, lock: *const NestLock) {
    // SAFETY: the lock is initialised.
    let nest = unsafe { &*lock };
    let Some(depth) = nest.depth.load(Relaxed).checked_sub(1) else {
        context.fatal("`omp_unset_nest_lock` was called on a lock that is not set")
    };
    nest.depth.store(depth, Relaxed);
    if depth == 0 {
        nest.owner.store(ptr::null_mut(), Relaxed);
        // SAFETY: the lock is still held here.
        unsafe { Lock::unlock(&raw const nest.lock) }
    }
}

pub(crate) unsafe fn omp_test_nest_lock(context: &Context, lock: *const NestLock) -> u32 {
    // SAFETY: the lock is initialised.
    let nest = unsafe { &*lock };
    if nest.is_held_by(context) || nest.lock.try_lock() { nest.deepen(context) } else { 0 }
}
