//! The commands that a device's queues hold, and which of them may run now.
//!
//! ~~~text
//! queue 1   [3 copy] [4 run] [8 copy]         Commands are numbered across all of a device's queues.
//! queue 2   [5 after 1] [6 run]               5 may start when nothing older is left in queue 1.
//! frees     [7 free]                          7 may start when nothing older is left anywhere.
//! ~~~
//!
//! A command stays at the front of its queue until it is done, and waits only for older ones. So the oldest can always
//! run, and nothing deadlocks.
//!
//! The present table changes at once, so it takes each directive to come after the last. Two rules keep that true across
//! queues. Memory is freed only when all older work is done, and no queue waits for that. And a command that uses
//! host memory, or an attached pointer, waits for an older one that writes to it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Range, RangeInclusive};

use gantry_abi::NO_QUEUE;

use super::command::Command;
use super::text::Text;

/// No program's queue has this number.
const FREES: i32 = NO_QUEUE;
/// A thread that is this far ahead of the device waits for it: in commands, and in bytes that are yet to be freed.
const MOST_COMMANDS: usize = 4096;
const MOST_UNFREED_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
pub(super) enum Awaited {
    One(i32),
    All,
}

impl Awaited {
    pub(super) fn numbers(self) -> RangeInclusive<i32> {
        match self {
            Awaited::One(queue) => queue..=queue,
            Awaited::All => i32::MIN..=i32::MAX,
        }
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    /// None is empty.
    queues: BTreeMap<i32, VecDeque<Item>>,
    pub(super) next_serial: u64,
    commands: usize,
    unfreed_bytes: usize,
    /// The host memory and attached pointers that commands are yet to write, with their queues, by serial number.
    writes: BTreeMap<u64, (i32, Range<usize>)>,
}

struct Item {
    serial: u64,
    location: Text,
    unfreed_bytes: usize,
    /// For each other queue, the last of its writes that must come first.
    earlier_writes: BTreeMap<i32, u64>,
    /// `None` while it runs.
    command: Option<Command>,
}

impl Backlog {
    pub(super) fn push(&mut self, queue: i32, location: Text, command: Command) {
        let (queue, unfreed_bytes) = if let Command::Free { size, .. } = command { (FREES, size) } else { (queue, 0) };
        let (used, is_written) = match command {
            Command::ToDevice { ref host, .. } => (Some(host.clone()), false),
            Command::ToHost { ref host, .. } => (Some(host.clone()), true),
            Command::SetPointer { address, .. } => (Some(address..address + size_of::<usize>()), true),
            _ => (None, false),
        };
        let earlier = used.iter().flat_map(|used| self.writes_to(used)).filter(|&(other, _)| other != queue);
        let (serial, earlier_writes) = (self.next_serial, earlier.collect());
        self.writes.extend(used.filter(|_| is_written).map(|written| (serial, (queue, written))));
        let item = Item { serial, location, unfreed_bytes, earlier_writes, command: Some(command) };
        self.queues.entry(queue).or_default().push_back(item);
        self.next_serial += 1;
        self.commands += 1;
        self.unfreed_bytes += unfreed_bytes;
    }

    /// A command that may run now, with its queue and its directive's location.
    pub(super) fn take_ready(&mut self) -> Option<(i32, Text, Command)> {
        let is_ready = |front: &Item| match front.command {
            None => false,
            Some(Command::After(awaited)) => self.has_reached(awaited, front.serial),
            Some(Command::Free { .. }) => self.has_reached(Awaited::All, front.serial),
            Some(_) => !front.earlier_writes.values().any(|serial| self.writes.contains_key(serial)),
        };
        let (&queue, _) = self.queues.iter().find(|(_, items)| is_ready(&items[0]))?;
        let front = self.queues.get_mut(&queue)?.front_mut()?;
        Some((queue, front.location, front.command.take()?))
    }

    pub(super) fn finish(&mut self, queue: i32) {
        let items = self.queues.get_mut(&queue).expect("a running command is still in its queue");
        let item = items.pop_front().expect("no queue is empty");
        if items.is_empty() {
            self.queues.remove(&queue);
        }
        self.writes.remove(&item.serial);
        self.commands -= 1;
        self.unfreed_bytes -= item.unfreed_bytes;
    }

    /// Whether the awaited queues hold nothing older than `serial`.
    pub(super) fn has_reached(&self, awaited: Awaited, serial: u64) -> bool {
        self.queues.range(awaited.numbers()).all(|(_, items)| items[0].serial >= serial)
    }

    /// Whether the awaited queues hold nothing that the program could notice.
    pub(super) fn is_idle(&self, awaited: Awaited) -> bool {
        self.queues.range(awaited.numbers()).all(|(&queue, _)| queue == FREES)
    }

    pub(super) fn has_room(&self) -> bool {
        self.commands < MOST_COMMANDS && self.unfreed_bytes < MOST_UNFREED_BYTES
    }

    pub(super) fn busy_queues(&self) -> usize {
        self.queues.len()
    }

    /// The queue and serial number of each command that is yet to write into the range, oldest first.
    pub(super) fn writes_to(&self, range: &Range<usize>) -> impl Iterator<Item = (i32, u64)> {
        let overlapping =
            self.writes.iter().filter(|(_, (_, written))| written.start < range.end && range.start < written.end);
        overlapping.map(|(&serial, &(queue, _))| (queue, serial))
    }
}
