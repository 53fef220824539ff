//! A block's sixteen barriers.
//!
//! Arrival is by warps: a warp arrives once all its live lanes wait at the same barrier, and then counts as
//! 32 threads. A barrier without a thread count opens when every warp that has not exited has arrived.

use super::races::Threads;
use super::warp::{Group, Warp, lanes_of, select};
use super::{Launch, Result, Worker};
use crate::FaultKind;
use crate::program::{BARRIER_COUNT, Barrier, BarrierKind, Lanes, Operation, Program, Reduction, WARP_SIZE, each};

/// For each barrier, the warps that have arrived, if any have.
#[derive(Default, Hash)]
pub(super) struct Barriers([Option<Meeting>; BARRIER_COUNT]);

#[derive(Clone, Copy, Hash)]
struct Meeting {
    terms: Terms,
    /// The instruction at which the first warp arrived.
    pc: u32,
    arrivals: u32,
    /// One bit for each warp that arrived and did not go straight on.
    waiting: u32,
    /// For `barrier.red`: how many threads brought a predicate, and how many of those were true.
    voters: u32,
    true_votes: u32,
}

/// What all threads at a barrier must agree on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Terms {
    number: u32,
    threads: Option<u32>,
    reduces: bool,
}

impl Barriers {
    /// Called after warp `number` has had a turn, in which it may have arrived or exited.
    pub(super) fn settle(
        &mut self,
        launch: &Launch<'_>,
        worker: &mut Worker,
        warps: &mut [Warp],
        number: usize,
    ) -> Result<()> {
        if let Some(terms) = agreed_terms(launch, &warps[number])? {
            self.arrive(launch, worker, &mut warps[number], terms)?;
        }
        for slot in &mut self.0 {
            let expected = |meeting: &Meeting| match meeting.terms.threads {
                Some(threads) => threads / WARP_SIZE as u32,
                None => warps.iter().filter(|warp| warp.live != 0).count() as u32,
            };
            if let Some(meeting) = slot.take_if(|meeting| meeting.arrivals >= expected(meeting)) {
                meeting.open(launch.program, worker, warps);
            }
        }
        Ok(())
    }

    fn arrive(&mut self, launch: &Launch<'_>, worker: &mut Worker, warp: &mut Warp, terms: Terms) -> Result<()> {
        let (program, first) = (launch.program, warp.at_barrier[0]);
        let fault = |group: Group, kind| launch.fault(warp.thread(group.first_lane()), group.place.pc, kind);
        let empty = Meeting { terms, pc: first.place.pc, arrivals: 0, waiting: 0, voters: 0, true_votes: 0 };
        let meeting = self.0[terms.number as usize].get_or_insert(empty);
        if meeting.terms != terms {
            return Err(fault(first, FaultKind::InvalidBarrier));
        }
        // With a thread count, producer and consumer warps use different instructions by design.
        let common_pc = if terms.threads.is_none() { meeting.pc } else { first.place.pc };
        for &group in &warp.at_barrier {
            let barrier = barrier_at(program, group.place.pc);
            if group.place.pc != common_pc && (barrier.aligned || barrier_at(program, common_pc).aligned) {
                return Err(fault(group, FaultKind::DivergentBarrier));
            }
            if let BarrierKind::Reduce { predicate, .. } = barrier.kind {
                let votes = warp.row(program, group.place, predicate);
                meeting.voters += group.lanes.count_ones();
                meeting.true_votes += select(group.lanes, |lane| votes[lane] & 1 != 0).count_ones();
            }
        }
        meeting.arrivals += 1;
        if let Some(races) = &mut worker.races {
            races.arrive(terms.number, Threads { block: warp.block, warps: 1 << warp.number, lanes: Lanes::MAX });
        }
        let only_arrives = |group: &mut Group| matches!(barrier_at(program, group.place.pc).kind, BarrierKind::Arrive);
        for group in warp.at_barrier.extract_if(.., only_arrives) {
            group.advanced().join(&mut warp.ready);
        }
        meeting.waiting |= u32::from(!warp.at_barrier.is_empty()) << warp.number;
        Ok(())
    }
}

impl Meeting {
    fn open(self, program: &Program, worker: &mut Worker, warps: &mut [Warp]) {
        if let Some(races) = &mut worker.races {
            let waiting = Threads { block: warps[0].block, warps: self.waiting, lanes: Lanes::MAX };
            races.open(self.terms.number, waiting, self.terms.threads.is_none());
        }
        for number in each(self.waiting) {
            let warp = &mut warps[number];
            warp.is_converged = barrier_at(program, self.pc).aligned;
            while let Some(group) = warp.at_barrier.pop() {
                if let BarrierKind::Reduce { reduction, destination, .. } = barrier_at(program, group.place.pc).kind {
                    warp.write(group, destination, |_| self.result(reduction));
                }
                group.advanced().join(&mut warp.ready);
            }
        }
    }

    fn result(self, reduction: Reduction) -> u64 {
        match reduction {
            Reduction::Count => self.true_votes.into(),
            Reduction::All => (self.true_votes == self.voters).into(),
            Reduction::Any => (self.true_votes != 0).into(),
        }
    }
}

/// The terms of the barrier at which the whole warp waits. Lanes at different barriers wait for ever.
fn agreed_terms(launch: &Launch<'_>, warp: &Warp) -> Result<Option<Terms>> {
    if lanes_of(&warp.at_barrier) != warp.live {
        return Ok(None);
    }
    let mut agreed = None;
    for group in &warp.at_barrier {
        let barrier = barrier_at(launch.program, group.place.pc);
        let row = |source| warp.row(launch.program, group.place, source);
        let (numbers, counts) = (row(barrier.number), barrier.threads.map(row));
        let reduces = matches!(barrier.kind, BarrierKind::Reduce { .. });
        for lane in each(group.lanes) {
            let terms = Terms { number: numbers[lane] as u32, threads: counts.map(|row| row[lane] as u32), reduces };
            let earlier = *agreed.get_or_insert(terms);
            let is_valid = (terms.number as usize) < BARRIER_COUNT
                && terms.threads.is_none_or(|threads| threads != 0 && threads.is_multiple_of(WARP_SIZE as u32));
            if is_valid && terms.number != earlier.number {
                return Ok(None);
            }
            if !is_valid || terms != earlier {
                return Err(launch.fault(warp.thread(lane), group.place.pc, FaultKind::InvalidBarrier));
            }
        }
    }
    Ok(agreed)
}

fn barrier_at(program: &Program, pc: u32) -> &Barrier {
    match &program.code[pc as usize].operation {
        Operation::Barrier(barrier) => barrier,
        _ => unreachable!("a group waits at its instruction"),
    }
}
