//! OpenACC's `async` queues: each runs its commands in order, on a worker thread, while the program goes on.
//!
//! ~~~text
//! queue 1   [3 copy] [4 run] [8 copy]         Commands are numbered across all of a device's queues.
//! queue 2   [5 after 1] [6 run] [7 free]      5 may start when nothing older is left in queue 1.
//! ~~~
//!
//! A command stays at the front of its queue until it is done, and waits only for older ones. So the oldest can always
//! run, and nothing deadlocks. One mutex guards all of this, and is never held while a command runs.
//!
//! A worker that fails gives up all queues and then ends the program. Whoever waits for them is woken with an error,
//! lets go of its locks, and leaves the report to that worker.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::command::Command;
use super::device::Stream;
use super::selection::Slot;
use super::site::Site;
use super::text::Text;
use crate::context::Context;
use crate::sync::lock_ignoring_poison;
use crate::{platform, thread};

/// No more queues than this run at once.
const MOST_WORKERS: usize = 16;
/// How long a worker with no queue waits for one before it ends.
const LINGER: Duration = Duration::from_millis(200);
/// A thread that is this far ahead of the device waits for it: in commands, and in bytes that are yet to be freed.
const MOST_COMMANDS: usize = 4096;
const MOST_UNFREED_BYTES: usize = 1 << 30;
/// How long the end of the program waits for a worker to report its failure.
const TIME_TO_REPORT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(super) enum Awaited {
    One(i32),
    All,
}

#[derive(Default)]
pub(super) struct Queues {
    state: Mutex<State>,
    /// For workers: a command may have become ready.
    ready: Condvar,
    /// For the program's threads: a command is done.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    /// None is empty.
    queues: BTreeMap<i32, VecDeque<Item>>,
    next_serial: u64,
    commands: usize,
    unfreed_bytes: usize,
    /// The host memory that commands are yet to write, by their serial numbers.
    host_writes: BTreeMap<u64, Range<usize>>,
    /// The queues whose stream the program has asked for. Its own calls go to the stream at once, so ours must not
    /// lag behind them: the thread that submits a command waits for the stream, and carries the command out.
    lent: BTreeMap<i32, Stream>,
    workers: usize,
    has_failed: bool,
}

struct Item {
    serial: u64,
    location: Text,
    unfreed_bytes: usize,
    /// `None` while a worker has it.
    command: Option<Command>,
}

impl Awaited {
    fn numbers(self) -> std::ops::RangeInclusive<i32> {
        match self {
            Awaited::One(queue) => queue..=queue,
            Awaited::All => i32::MIN..=i32::MAX,
        }
    }
}

impl State {
    /// Whether the awaited queues hold nothing older than `serial`.
    fn has_reached(&self, awaited: Awaited, serial: u64) -> bool {
        self.queues.range(awaited.numbers()).all(|(_, items)| items[0].serial >= serial)
    }

    fn take_ready(&mut self) -> Option<(i32, Text, Command)> {
        let is_ready = |front: &Item| match front.command {
            Some(Command::After(awaited)) => self.has_reached(awaited, front.serial),
            ref command => command.is_some(),
        };
        let (&queue, _) = self.queues.iter().find(|(_, items)| is_ready(&items[0]))?;
        let front = self.queues.get_mut(&queue)?.front_mut()?;
        Some((queue, front.location, front.command.take()?))
    }

    fn push(&mut self, queue: i32, location: Text, command: Command) {
        let serial = self.next_serial;
        let unfreed_bytes = if let Command::Free { size, .. } = command { size } else { 0 };
        if let Command::ToHost { host, .. } = &command {
            self.host_writes.insert(serial, host.clone());
        }
        self.queues.entry(queue).or_default().push_back(Item {
            serial,
            location,
            unfreed_bytes,
            command: Some(command),
        });
        self.next_serial += 1;
        self.commands += 1;
        self.unfreed_bytes += unfreed_bytes;
    }

    fn finish(&mut self, queue: i32) {
        let items = self.queues.get_mut(&queue).expect("a running command is still in its queue");
        let item = items.pop_front().expect("no queue is empty");
        if items.is_empty() {
            self.queues.remove(&queue);
        }
        self.host_writes.remove(&item.serial);
        self.commands -= 1;
        self.unfreed_bytes -= item.unfreed_bytes;
    }
}

impl Queues {
    fn state(&self) -> MutexGuard<'_, State> {
        lock_ignoring_poison(&self.state)
    }

    /// Waits for `is_met`, unless a worker fails first.
    fn state_when(&self, is_met: impl Fn(&State) -> bool) -> Result<MutexGuard<'_, State>, String> {
        let state = self.progress.wait_while(self.state(), |state| !state.has_failed && !is_met(state));
        let state = state.unwrap_or_else(PoisonError::into_inner);
        if state.has_failed { Err("earlier work on a queue has failed".into()) } else { Ok(state) }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.state().has_failed
    }

    pub(super) fn give_up(&self) {
        self.state().has_failed = true;
        self.progress.notify_all();
    }

    pub(super) fn may_write_to(&self, host: &Range<usize>) -> bool {
        self.state().host_writes.values().any(|written| written.start < host.end && host.start < written.end)
    }
}

impl Slot {
    /// # Safety
    /// As for [`Command::perform`], until the command has run.
    pub(super) unsafe fn enqueue(&self, site: Site, queue: i32, command: Command) -> Result<(), String> {
        let has_room = |state: &State| state.commands < MOST_COMMANDS && state.unfreed_bytes < MOST_UNFREED_BYTES;
        let mut state = self.queues.state_when(has_room)?;
        let awaited = if let Command::After(awaited) = command { awaited } else { Awaited::One(queue) };
        if state.lent.contains_key(&queue) || state.lent.range(awaited.numbers()).next().is_some() {
            drop(state);
            // SAFETY: promised by the caller.
            return self.wait(awaited).and_then(|()| unsafe { command.perform(site) });
        }
        if state.next_serial == 0 {
            self.finish_before_exit();
        }
        let wanted = (state.queues.len() + usize::from(!state.queues.contains_key(&queue))).min(MOST_WORKERS);
        if state.workers < wanted {
            self.start_worker(site.context)?;
            state.workers += 1;
        }
        state.push(queue, site.location, command);
        self.queues.ready.notify_one();
        Ok(())
    }

    /// Waits for all that has been submitted so far.
    pub(super) fn wait(&self, awaited: Awaited) -> Result<(), String> {
        let now = self.queues.state().next_serial;
        let state = self.queues.state_when(|state| state.has_reached(awaited, now))?;
        let streams: Vec<Stream> = state.lent.range(awaited.numbers()).map(|(_, &stream)| stream).collect();
        drop(state);
        streams.into_iter().try_for_each(|stream| self.device.synchronize(stream))
    }

    /// This does wait for calls that the program has put in a queue's stream itself.
    pub(super) fn is_idle(&self, awaited: Awaited) -> Result<bool, String> {
        let is_idle = self.queues.state_when(|_| true)?.has_reached(awaited, u64::MAX);
        if is_idle { self.wait(awaited).map(|()| true) } else { Ok(false) }
    }

    pub(super) fn lend_stream(&self, queue: i32) -> Result<Option<Stream>, String> {
        let mut state = self.queues.state_when(|state| !state.queues.contains_key(&queue))?;
        if !state.lent.contains_key(&queue) {
            state.lent.extend(self.device.create_stream()?.map(|stream| (queue, stream)));
        }
        Ok(state.lent.get(&queue).copied())
    }

    pub(super) fn take_back_streams(&self) {
        std::mem::take(&mut self.queues.state().lent)
            .into_values()
            .for_each(|stream| self.device.destroy_stream(stream));
    }

    /// A worker is an initial thread of the runtime, so that it can run regions on the `host` device.
    fn start_worker(&self, context: &Context) -> Result<(), String> {
        let (runtime, slot) = (context.scope.root.owner(), self.this.upgrade().expect("the slot is in use"));
        let work = move || runtime.enter(|| thread::with_current(|context| slot.work(context)));
        let builder = std::thread::Builder::new().stack_size(context.configuration().stack_size);
        builder.spawn(work).map(drop).map_err(|error| format!("cannot start a thread for an `async` queue: {error}"))
    }

    fn work(&self, context: &Context) {
        while let Some((queue, location, command)) = self.next_command() {
            let site = Site { context, slot: Some(self), location, queue: Some(queue) };
            // SAFETY: promised by the caller of `enqueue`.
            if let Err(message) = unsafe { command.perform(site) } {
                self.queues.give_up();
                context.fatal(site.located(message));
            }
            let mut state = self.queues.state();
            state.finish(queue);
            self.queues.progress.notify_all();
            if state.queues.len() > 1 {
                self.queues.ready.notify_all();
            }
        }
    }

    /// Returns `None` when the worker is to end.
    fn next_command(&self) -> Option<(i32, Text, Command)> {
        let (mut state, mut has_lingered) = (self.queues.state(), false);
        while !state.has_failed {
            if let Some(ready) = state.take_ready() {
                return Some(ready);
            }
            if has_lingered && state.workers > state.queues.len() {
                break;
            }
            let (woken, wait) = self.queues.ready.wait_timeout(state, LINGER).unwrap_or_else(PoisonError::into_inner);
            (state, has_lingered) = (woken, wait.timed_out());
        }
        state.workers -= 1;
        None
    }

    /// A program that ends without a `wait` must still print what its kernels print, and report their faults.
    fn finish_before_exit(&self) {
        let slot = self.this.clone();
        platform::at_process_exit(move || {
            if !thread::is_on_device() && slot.upgrade().is_some_and(|slot| slot.wait(Awaited::All).is_err()) {
                std::thread::sleep(TIME_TO_REPORT);
            }
        });
    }
}
