//! Routines for simple and nestable locks. Every pointer is to a lock that the program keeps alive during the call.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU32};

use crate::context::Context;
use crate::sync::Lock;
use crate::task::Task;

pub(crate) unsafe fn omp_init_lock(context: &Context, lock: *mut Lock) {
    context.check_pointer(lock);
    // SAFETY: no other thread uses a lock before it is initialised.
    unsafe { lock.write(Lock::default()) }
}

/// Every lock spins and then sleeps, which suits all the hints.
pub(crate) unsafe fn omp_init_lock_with_hint(context: &Context, lock: *mut Lock, _hint: i32) {
    // SAFETY: the conditions are the same.
    unsafe { omp_init_lock(context, lock) }
}

/// A lock owns nothing beyond its own bytes.
pub(crate) fn omp_destroy_lock(context: &Context, lock: *mut Lock) {
    context.release(lock.addr());
}

pub(crate) unsafe fn omp_set_lock(context: &Context, lock: *const Lock) {
    context.check_pointer(lock);
    // SAFETY: the lock is initialised.
    unsafe { &*lock }.lock(context);
    unlock_on_fault(context, lock);
}

pub(crate) unsafe fn omp_unset_lock(context: &Context, lock: *const Lock) {
    context.check_pointer(lock);
    context.release(lock.addr());
    // SAFETY: the lock is initialised.
    unsafe { Lock::unlock(lock) }
}

pub(crate) unsafe fn omp_test_lock(context: &Context, lock: *const Lock) -> bool {
    context.check_pointer(lock);
    // SAFETY: the lock is initialised.
    let is_taken = unsafe { &*lock }.try_lock();
    if is_taken {
        unlock_on_fault(context, lock);
    }
    is_taken
}

#[inline]
fn unlock_on_fault(context: &Context, lock: *const Lock) {
    // SAFETY: a lock lasts as long as it is held.
    context.hold(lock.expose_provenance(), |_, lock| unsafe { Lock::unlock(lock as *const Lock) });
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
        if depth == 1 {
            // SAFETY: a lock lasts as long as it is held.
            context.hold(ptr::from_ref(self).expose_provenance(), |_, lock| unsafe { Self::free(lock as *const Self) });
        }
        depth
    }

    /// # Safety
    /// The lock must be held.
    unsafe fn free(nest: *const NestLock) {
        // SAFETY: the lock lasts until it is unlocked.
        unsafe {
            (*nest).depth.store(0, Relaxed);
            (*nest).owner.store(ptr::null_mut(), Relaxed);
            Lock::unlock(&raw const (*nest).lock)
        }
    }
}

pub(crate) unsafe fn omp_init_nest_lock(context: &Context, lock: *mut NestLock) {
    context.check_pointer(lock);
    // SAFETY: no other thread uses a lock before it is initialised.
    unsafe { lock.write(NestLock::default()) }
}

pub(crate) unsafe fn omp_init_nest_lock_with_hint(context: &Context, lock: *mut NestLock, _hint: i32) {
    // SAFETY: the conditions are the same.
    unsafe { omp_init_nest_lock(context, lock) }
}

pub(crate) fn omp_destroy_nest_lock(context: &Context, lock: *mut NestLock) {
    context.release(lock.addr());
}

pub(crate) unsafe fn omp_set_nest_lock(context: &Context, lock: *const NestLock) {
    context.check_pointer(lock);
    // SAFETY: the lock is initialised.
    let nest = unsafe { &*lock };
    if !nest.is_held_by(context) {
        nest.lock.lock(context);
    }
    nest.deepen(context);
}

pub(crate) unsafe fn omp_unset_nest_lock(context: &Context, lock: *const NestLock) {
    context.check_pointer(lock);
    // SAFETY: the lock is initialised.
    let nest = unsafe { &*lock };
    let Some(depth) = nest.depth.load(Relaxed).checked_sub(1) else {
        context.fatal("`omp_unset_nest_lock` was called on a lock that is not set")
    };
    nest.depth.store(depth, Relaxed);
    if depth == 0 {
        context.release(lock.addr());
        // SAFETY: the lock is still held here.
        unsafe { NestLock::free(lock) }
    }
}

pub(crate) unsafe fn omp_test_nest_lock(context: &Context, lock: *const NestLock) -> u32 {
    context.check_pointer(lock);
    // SAFETY: the lock is initialised.
    let nest = unsafe { &*lock };
    if nest.is_held_by(context) || nest.lock.try_lock() { nest.deepen(context) } else { 0 }
}
