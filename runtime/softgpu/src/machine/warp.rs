//! The state of a warp, and the order in which its lanes run.
//!
//! Every lane has its own program counter. Lanes that happen to be at the same place form a *group* and run
//! together; a branch splits a group, and groups merge when they meet. Each live lane is in one group, and each
//! group is running, or else in one of four lists:
//!
//! ~~~text
//! ready           may run in this turn
//! resting         has had its share of this turn, and may run in the next
//! at_collective   waits for the other lanes of a member mask
//! at_barrier      waits for the rest of the warp, then for other warps
//! ~~~

use fastrand::Rng;

use super::Thread;
use crate::address::{POISON, grow_poisoned};
use crate::program::{Code, Destination, Lanes, Program, Row, Source, WARP_SIZE, each};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub pc: u32,
    /// The first register row of the running function.
    pub base: u32,
    /// Where that function's frame starts in local memory.
    pub frame: u32,
}

#[derive(Clone, Copy, Default, Hash)]
pub(super) struct Group {
    pub place: Place,
    pub lanes: Lanes,
}

impl Group {
    pub(super) fn at(self, pc: u32) -> Self {
        Self { place: Place { pc, ..self.place }, ..self }
    }

    pub(super) fn advanced(self) -> Self {
        self.at(self.place.pc + 1)
    }

    pub(super) fn with(self, lanes: Lanes) -> Self {
        Self { lanes, ..self }
    }

    pub(super) fn first_lane(self) -> usize {
        self.lanes.trailing_zeros() as usize
    }

    /// Joins `list`, as part of a group that is at the same place if there is one.
    pub(super) fn join(self, list: &mut Vec<Self>) {
        match list.iter_mut().find(|other| other.place == self.place) {
            Some(other) => other.lanes |= self.lanes,
            None if self.lanes != 0 => list.push(self),
            None => {}
        }
    }
}

/// One lane's local memory and unfinished calls.
#[derive(Default, Hash)]
pub(super) struct Stack {
    pub bytes: Vec<u8>,
    pub calls: Vec<ActiveCall>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ActiveCall {
    /// The place of the `call` instruction.
    pub caller: Place,
    pub callee: usize,
    /// The bytes that a card would have spent on saved registers for this call and those below it.
    pub saved_bytes: u32,
    /// The length of the lane's local memory before the call.
    pub caller_end: u32,
}

#[derive(Default, Hash)]
pub(super) struct Warp {
    pub block: u64,
    pub number: u32,
    /// A lane touches only its own column, so lanes in different functions can use the same rows.
    pub registers: Vec<Row>,
    pub stacks: [Stack; WARP_SIZE],
    pub live: Lanes,
    /// No lane has gone its own way since the last barrier. Only then must lanes agree at `.uni`.
    pub is_converged: bool,
    pub ready: Vec<Group>,
    pub resting: Vec<Group>,
    pub at_collective: Vec<Group>,
    pub at_barrier: Vec<Group>,
}

impl Warp {
    pub(super) fn start(&mut self, kernel: &Code, block: u64, number: u32, lane_count: usize) {
        (self.block, self.number, self.is_converged) = (block, number, true);
        self.live = Lanes::MAX >> (WARP_SIZE - lane_count);
        self.registers.clear();
        self.registers.resize(kernel.rows as usize, [POISON; WARP_SIZE]);
        for stack in &mut self.stacks[..lane_count] {
            stack.calls.clear();
            stack.bytes.clear();
            grow_poisoned(&mut stack.bytes, kernel.frame_size as usize);
        }
        self.ready.push(Group { place: Place { pc: kernel.start, base: 0, frame: 0 }, lanes: self.live });
    }

    pub(super) fn can_run(&self) -> bool {
        !self.ready.is_empty() || !self.resting.is_empty()
    }

    pub(super) fn wake(&mut self) {
        for group in self.resting.drain(..) {
            group.join(&mut self.ready);
        }
    }

    /// Picks the group that lags furthest behind, so that the others wait for it and they merge.
    /// Returns it, and the program counter at which it catches up with another.
    pub(super) fn pick(&mut self) -> Option<(Group, u32)> {
        let lag = |group: &Group| (std::cmp::Reverse(group.place.base), group.place.pc);
        let group = self.ready.swap_remove((0..self.ready.len()).min_by_key(|&index| lag(&self.ready[index]))?);
        self.is_converged &= group.lanes == self.live;
        let ahead = self.ready.iter().map(|other| other.place.pc).filter(|&pc| pc > group.place.pc);
        Some((group, ahead.min().unwrap_or(u32::MAX)))
    }

    /// Picks any lanes that are at one place, and a program counter at which to think again.
    pub(super) fn pick_at_random(&mut self, random: &mut Rng) -> Option<(Group, u32)> {
        while !self.ready.is_empty() {
            let group = self.ready.swap_remove(random.usize(..self.ready.len()));
            let chosen = match random.u8(..8) {
                0 => 0,
                1 => random.u32(..),
                2 => 1 << random.usize(..WARP_SIZE),
                _ => Lanes::MAX,
            };
            group.with(group.lanes & !chosen).join(&mut self.resting);
            if group.lanes & chosen != 0 {
                self.is_converged &= group.lanes & chosen == self.live;
                return Some((group.with(group.lanes & chosen), group.place.pc + random.u32(1..64)));
            }
        }
        None
    }

    pub(super) fn row<'a>(&'a self, program: &'a Program, place: Place, source: Source) -> &'a Row {
        match source {
            Source::Register(row) => &self.registers[(place.base + row) as usize],
            Source::Constant(row) => &program.constants[row as usize],
        }
    }

    /// Gives `destination` a new value in each lane of `group`.
    pub(super) fn write(&mut self, group: Group, destination: Destination, value: impl Fn(usize) -> u64) {
        let row = &mut self.registers[(group.place.base + destination.row) as usize];
        let mut write = |lane: usize| row[lane] = value(lane) & destination.mask;
        if group.lanes == Lanes::MAX {
            (0..WARP_SIZE).for_each(&mut write)
        } else {
            each(group.lanes).for_each(&mut write)
        }
    }

    pub(super) fn thread(&self, lane: usize) -> Thread {
        Thread { block: self.block, index: self.number * WARP_SIZE as u32 + lane as u32 }
    }

    pub(super) fn some_running_thread(&self) -> Option<(Thread, u32)> {
        self.ready.iter().chain(&self.resting).next().map(|group| (self.thread(group.first_lane()), group.place.pc))
    }

    pub(super) fn some_waiting_thread(&self) -> Option<(Thread, u32)> {
        let group = self.at_collective.iter().chain(&self.at_barrier).next()?;
        Some((self.thread(group.first_lane()), group.place.pc))
    }
}

/// The lanes among `lanes` that pass `test`.
pub(super) fn select(lanes: Lanes, test: impl Fn(usize) -> bool) -> Lanes {
    let add = |set, lane: usize| set | Lanes::from(test(lane)) << lane;
    if lanes == Lanes::MAX { (0..WARP_SIZE).fold(0, add) } else { each(lanes).fold(0, add) }
}

pub(super) fn lanes_of(groups: &[Group]) -> Lanes {
    groups.iter().fold(0, |lanes, group| lanes | group.lanes)
}
