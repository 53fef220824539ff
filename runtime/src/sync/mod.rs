//! How threads wait for each other.
//!
//! The submodules reach the machine only through the names that this module imports, so the tests can compile
//! them unchanged against loom's models of those names.

mod barrier;
mod bell;
mod lock;
mod queues;

use std::hint::spin_loop;
use std::sync::atomic::{AtomicU32, fence};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::yield_now;

pub(crate) use barrier::Barrier;
pub use bell::Patience;
pub(crate) use bell::{Bell, Waiter};
pub(crate) use lock::Lock;
pub(crate) use queues::Queues;

use crate::platform::{Padded, futex_wait, futex_wake};

/// A panic in the runtime aborts the process at the boundary with C, so a poisoned mutex needs no care.
pub(crate) fn lock_ignoring_poison<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
