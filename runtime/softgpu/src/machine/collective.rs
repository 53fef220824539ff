//! Shuffles, votes and `bar.warp.sync`.
//!
//! A lane waits until every live lane of its member mask has come to an instruction of the same kind with the
//! same mask. Since sm_70 that need not be the very same instruction.

use super::Result;
use super::execute::Executor;
use super::races::Threads;
use super::warp::{Group, lanes_of, select};
use crate::FaultKind;
use crate::address::POISON;
use crate::program::{Collective, CollectiveKind, Lanes, Operation, Program, Row, WARP_SIZE, each};

impl Executor<'_> {
    pub(super) fn join_collective(&mut self, collective: &Collective) -> Result<()> {
        let members = self.row(collective.members);
        if let Some(lane) = each(self.group.lanes).find(|&lane| members[lane] >> lane & 1 == 0) {
            return Err(self.fault(lane, FaultKind::OutsideMemberMask { mask: members[lane] as u32 }));
        }
        self.group.join(&mut self.warp.at_collective);
        self.complete_collectives();
        Ok(())
    }

    /// Releases each set of lanes that is complete. An arrival or an exit may have made it so.
    pub(super) fn complete_collectives(&mut self) {
        let mut unchecked = lanes_of(&self.warp.at_collective);
        if unchecked == 0 {
            return;
        }
        let program = self.launch.program;
        let (mut meetings, mut values) = ([None; WARP_SIZE], [POISON; WARP_SIZE]);
        for &group in &self.warp.at_collective {
            let collective = collective_at(program, group);
            let [members, offered] =
                [collective.members, collective.value].map(|row| self.warp.row(program, group.place, row));
            for lane in each(group.lanes) {
                meetings[lane] = Some((collective.kind, members[lane] as Lanes));
                values[lane] = offered[lane];
            }
        }
        while let Some(first) = each(unchecked).next() {
            let (kind, members) = meetings[first].expect("each waiting lane was recorded");
            let present = select(unchecked, |lane| meetings[lane] == meetings[first]);
            unchecked ^= present;
            if present == members & self.warp.live {
                self.release(kind, present, &values);
            }
        }
    }

    fn release(&mut self, kind: CollectiveKind, members: Lanes, values: &Row) {
        for index in 0..self.warp.at_collective.len() {
            let waiting = &mut self.warp.at_collective[index];
            let group = waiting.with(waiting.lanes & members);
            waiting.lanes &= !members;
            self.deliver(group, members, values);
            group.advanced().join(&mut self.warp.ready);
        }
        self.warp.at_collective.retain(|group| group.lanes != 0);
        // Shuffles and votes move values, but do not order memory.
        if let (CollectiveKind::Sync, Some(races)) = (kind, &mut self.worker.races) {
            let lanes = Threads { block: self.warp.block, warps: 1 << self.warp.number, lanes: members };
            races.synchronize(lanes);
        }
    }

    fn deliver(&mut self, group: Group, members: Lanes, values: &Row) {
        let program = self.launch.program;
        let collective = collective_at(program, group);
        let [selectors, clamps] = collective.selectors.map(|source| self.warp.row(program, group.place, source));
        let votes = select(members, |lane| values[lane] & 1 != 0);
        let mut outcomes = [(0, false); WARP_SIZE];
        for lane in each(group.lanes) {
            let matching = || select(members, |other| values[other] == values[lane]);
            outcomes[lane] = match collective.kind {
                CollectiveKind::Sync => (0, false),
                CollectiveKind::VoteAll => ((votes == members).into(), false),
                CollectiveKind::VoteAny => ((votes != 0).into(), false),
                CollectiveKind::VoteUniform => ((votes == members || votes == 0).into(), false),
                CollectiveKind::Ballot => (votes.into(), false),
                CollectiveKind::MatchAny => (matching().into(), false),
                CollectiveKind::MatchAll if matching() == members => (members.into(), true),
                CollectiveKind::MatchAll => (0, false),
                shuffle => match shuffle_source(shuffle, lane, selectors[lane], clamps[lane]) {
                    Some(source) => (if members >> source & 1 != 0 { values[source] } else { POISON }, true),
                    None => (values[lane], false),
                },
            };
        }
        if let Some(destination) = collective.destination {
            self.warp.write(group, destination, |lane| outcomes[lane].0);
        }
        if let Some(predicate) = collective.predicate {
            self.warp.write(group, predicate, |lane| outcomes[lane].1.into());
        }
    }
}

fn collective_at(program: &Program, group: Group) -> &Collective {
    match &program.code[group.place.pc as usize].operation {
        Operation::Collective(collective) => collective,
        _ => unreachable!("a group waits at its instruction"),
    }
}

/// The lane that `lane` reads, or `None` if that is past the clamp. Bits 8 to 12 of `clamp` cut the warp into segments.
fn shuffle_source(kind: CollectiveKind, lane: usize, selector: u64, clamp: u64) -> Option<usize> {
    let [selector, segment_mask, clamp] = [selector, clamp >> 8, clamp].map(|bits| bits as usize % WARP_SIZE);
    let segment = lane & segment_mask;
    let bound = segment | clamp & !segment_mask;
    let source = match kind {
        CollectiveKind::ShuffleUp => return lane.checked_sub(selector).filter(|&source| source >= bound),
        CollectiveKind::ShuffleDown => lane + selector,
        CollectiveKind::ShuffleButterfly => lane ^ selector,
        _ => segment | selector & !segment_mask,
    };
    (source <= bound).then_some(source)
}
