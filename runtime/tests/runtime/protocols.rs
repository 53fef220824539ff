//! Checks the bell, the barrier and the lock under every interleaving, with loom.
//!
//! Their source files are compiled here unchanged, against loom's atomics and a model of the futex. A lost wake-up
//! shows as a deadlock, and a missing ordering as a race on a cell.

#[path = "../../src/sync/barrier.rs"]
mod barrier;
#[path = "../../src/sync/bell.rs"]
#[expect(unreachable_pub, reason = "the library exports an item of it")]
mod bell;
#[path = "../../src/sync/lock.rs"]
mod lock;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use loom::cell::Cell;
use loom::hint::spin_loop;
use loom::sync::atomic::{AtomicU32, fence};
use loom::sync::{Condvar, Mutex};
use loom::thread::{self, yield_now};

use barrier::Barrier;
use bell::{Bell, Patience, Waiter};
use lock::Lock;

/// Goes straight to sleep, which is where the races are.
const SLEEPY: Patience = Patience { rounds: 0, ..Patience::BRIEF };

#[derive(Default)]
struct Padded<T>(T);

loom::lazy_static! {
    /// Each model sleeps on one word, so one queue is enough.
    static ref KERNEL: (Mutex<()>, Condvar) = Default::default();
}

fn futex_wait(word: &AtomicU32, expected: u32, _: Option<Duration>) {
    let guard = KERNEL.0.lock().unwrap();
    if word.load(Relaxed) == expected {
        drop(KERNEL.1.wait(guard));
    }
}

fn futex_wake(_: *const AtomicU32, count: i32) {
    let _guard = KERNEL.0.lock().unwrap();
    if count == 1 { KERNEL.1.notify_one() } else { KERNEL.1.notify_all() }
}

/// Runs `member` on each of `size` threads, in every order with up to two preemptions.
fn model<T: 'static>(size: u32, state: impl Fn() -> T + Send + Sync + 'static, member: fn(&T, u32)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || {
        let state = Arc::new(state());
        let start = |number| {
            let state = state.clone();
            thread::spawn(move || member(&state, number))
        };
        let others: Vec<_> = (1..size).map(start).collect();
        member(&state, 0);
        others.into_iter().for_each(|other| other.join().unwrap());
    });
}

#[test]
fn a_ring_wakes_every_sleeper() {
    model(3, <(Bell, AtomicU32)>::default, |(bell, flag), number| {
        if number == 0 {
            flag.store(1, Release);
            bell.ring();
        } else {
            bell.wait_until(&SLEEPY, || flag.load(Acquire) == 1);
        }
    });
}

/// The pool's use of a bell: two threads pass a mailbox back and forth, and each sleeps in turn.
#[test]
fn two_threads_can_take_turns_on_one_bell() {
    model(2, <(Bell, AtomicU32, Cell<u32>)>::default, |(bell, turn, letter), number| {
        for step in [number, number + 2] {
            bell.wait_until(&SLEEPY, || turn.load(Acquire) == step);
            assert_eq!(letter.replace(step + 1), step);
            turn.store(step + 1, Release);
            bell.ring();
        }
    });
}

#[test]
fn a_barrier_orders_what_comes_before_and_after_it() {
    for small_size in [0, 4] {
        let state = |size| move || (Barrier::new(size, small_size), <[Cell<u32>; 3]>::default());
        model(2, state(2), |(barrier, cells), number| {
            let (own, other) = (&cells[number as usize], &cells[1 - number as usize]);
            own.set(1);
            let goal = barrier.pass(&SLEEPY, 0);
            assert_eq!(other.replace(2), 1);
            barrier.pass(&SLEEPY, goal);
            assert_eq!(own.get(), 2);
        });
        model(3, state(3), |(barrier, cells), number| {
            cells[number as usize].set(1);
            barrier.pass(&SLEEPY, 0);
            assert!(cells.iter().all(|cell| cell.get() == 1));
        });
    }
}

#[test]
fn a_lock_admits_one_thread_and_forgets_none() {
    model(3, <(Lock, Cell<u32>)>::default, |(lock, inside), _| {
        lock.lock(&SLEEPY);
        assert_eq!(inside.replace(1), 0);
        inside.set(0);
        // SAFETY: the lock outlives all the threads.
        unsafe { Lock::unlock(lock) };
    });
}
