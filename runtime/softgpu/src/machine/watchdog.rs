//! Tells an endless wait from a long computation, without a time limit.
//!
//! The machine is deterministic. So if a worker's blocks come back to the very same state while global memory
//! stays the same, they will go round for ever, unless another worker writes something.
//!
//! An *epoch* is a time in which no worker reported a change. A worker that sees a state twice within one epoch
//! counts itself as stuck, and any report of a change starts a new epoch with nobody stuck. A worker reports its
//! own changes before it can count itself. So when all are stuck, no change is outstanding, and none can come.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashSet;

use super::block::Block;

const ROUNDS_PER_CHECK: u32 = 1024;
const MAX_REMEMBERED_STATES: usize = 1 << 16;

/// The part that the workers share.
pub(super) struct Watchdog(Mutex<Epoch>);

struct Epoch {
    number: u64,
    workers: usize,
    stuck_workers: usize,
}

impl Epoch {
    fn advance(&mut self) {
        self.number += 1;
        self.stuck_workers = 0;
    }
}

impl Watchdog {
    pub(super) fn new(workers: usize) -> Self {
        Self(Mutex::new(Epoch { number: 0, workers, stuck_workers: 0 }))
    }

    fn epoch(&self) -> MutexGuard<'_, Epoch> {
        self.0.lock().expect("nothing panics while it holds the epoch")
    }

    /// A worker has no more blocks to run.
    pub(super) fn leave(&self) {
        let mut epoch = self.epoch();
        epoch.workers -= 1;
        epoch.advance();
    }
}

/// One worker's part.
#[derive(Default)]
pub(super) struct Watch {
    /// Since the last check, a thread changed global memory, called an external function or exited.
    pub has_progressed: bool,
    rounds: u32,
    epoch: u64,
    states: FxHashSet<u64>,
    is_counted: bool,
}

impl Watch {
    /// While this holds, scheduling must not be random, or states would not repeat.
    pub(super) fn is_suspicious(&self) -> bool {
        !self.has_progressed && !self.states.is_empty()
    }

    /// Called after each round. Returns whether the whole launch can never finish.
    pub(super) fn is_stuck(&mut self, watchdog: &Watchdog, resident: &[Block]) -> bool {
        self.rounds = (self.rounds + 1) % ROUNDS_PER_CHECK;
        if self.rounds != 0 {
            return false;
        }
        let state = (!self.has_progressed).then(|| fingerprint(resident));
        let mut epoch = watchdog.epoch();
        if std::mem::take(&mut self.has_progressed) {
            epoch.advance();
        }
        if self.epoch != epoch.number {
            *self = Self { epoch: epoch.number, ..Self::default() };
        } else if self.states.len() == MAX_REMEMBERED_STATES {
            self.states.clear();
        }
        if state.is_some_and(|state| !self.states.insert(state)) && !self.is_counted {
            self.is_counted = true;
            epoch.stuck_workers += 1;
            return epoch.stuck_workers == epoch.workers;
        }
        false
    }
}

fn fingerprint(resident: &[Block]) -> u64 {
    let mut hasher = DefaultHasher::new();
    resident.hash(&mut hasher);
    hasher.finish()
}
