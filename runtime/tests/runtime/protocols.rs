//! Checks the bell, the barrier, the queues and the lock under every interleaving, with loom.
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
#[path = "../../src/sync/queues.rs"]
mod queues;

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
use queues::Queues;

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

/// A team's barrier and its queues, put together as the runtime does it. An item is the index of a cell to set.
struct Team {
    barrier: Barrier,
    queues: Queues<usize>,
    cells: [Cell<u32>; 3],
    finished: AtomicU32,
}

impl Team {
    fn new(size: u32, small_size: u32) -> Team {
        let (cells, finished) = Default::default();
        Team { barrier: Barrier::new(size, small_size), queues: Queues::new(size), cells, finished }
    }

    fn work_until(&self, member: u32, done: impl Fn() -> bool, accepts: impl Fn(&usize) -> bool) {
        self.queues.work_until(&SLEEPY, member, done, accepts, |item| {
            assert_eq!(self.cells[item].replace(1), 0);
            self.finished.fetch_add(1, Release);
            self.queues.bell.ring();
        });
    }

    fn pass(&self, member: u32, goal: &std::cell::Cell<u32>) {
        if let Some(goal) = self.barrier.arrive(goal, &self.queues.bell) {
            self.work_until(member, || self.barrier.is_complete(goal), |_| true);
        }
    }
}

/// The producer accepts nothing, so the other member must wake up inside the barrier and steal.
#[test]
fn a_member_in_a_barrier_runs_every_item_once() {
    let team = || Team::new(2, 4);
    model(2, team, |team, number| {
        if number == 0 {
            team.queues.push(0, 0);
            team.queues.push_urgent(1, |_| 1);
            team.work_until(0, || team.finished.load(Acquire) == 2, |_| false);
        }
        team.pass(number, &Default::default());
        assert_eq!((team.cells[0].get(), team.cells[1].get(), team.queues.length(0)), (1, 1, 0));
    });
}

#[test]
fn an_item_from_beyond_a_barrier_is_not_run_inside_it() {
    let team = || Team::new(2, 0);
    model(2, team, |team, number| {
        team.pass(number, &Default::default());
        if number == 0 {
            team.queues.push(0, 0);
        } else {
            assert_eq!(team.cells[0].get(), 0);
        }
    });
}

#[test]
fn an_owner_and_a_thief_never_take_the_same_item() {
    let team = || Team::new(2, 4);
    model(2, team, |team, number| {
        team.queues.push(0, number as usize);
        team.work_until(number, || team.finished.load(Acquire) == 2, |_| true);
    });
}

#[test]
fn a_barrier_orders_what_comes_before_and_after_it() {
    for small_size in [0, 4] {
        let state = |size| move || Team::new(size, small_size);
        model(2, state(2), |team, number| {
            let (own, other) = (&team.cells[number as usize], &team.cells[1 - number as usize]);
            let goal = Default::default();
            own.set(1);
            team.pass(number, &goal);
            assert_eq!(other.replace(2), 1);
            team.pass(number, &goal);
            assert_eq!(own.get(), 2);
        });
        model(3, state(3), |team, number| {
            team.cells[number as usize].set(1);
            team.pass(number, &Default::default());
            assert!(team.cells.iter().all(|cell| cell.get() == 1));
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
