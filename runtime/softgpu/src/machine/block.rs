//! A resident block: its warps, its shared memory and its barriers.

use smallvec::SmallVec;

use super::barrier::Barriers;
use super::execute::Executor;
use super::warp::Warp;
use super::{Launch, Result, Worker};
use crate::program::WARP_SIZE;
use crate::{Fault, FaultKind};

#[derive(Default, Hash)]
pub(super) struct Block {
    warps: Vec<Warp>,
    /// The bytes of each shared variable, which are empty until it is first used.
    shared: Vec<Vec<u8>>,
    barriers: Barriers,
}

impl Block {
    /// Becomes block `index` of the grid. The memory of a finished block is used again.
    pub(super) fn start(&mut self, launch: &Launch<'_>, index: u64) {
        let threads = launch.shape.block.iter().product::<u32>() as usize;
        self.warps.resize_with(threads.div_ceil(WARP_SIZE), Warp::default);
        for (number, warp) in self.warps.iter_mut().enumerate() {
            warp.start(launch.code, index, number as u32, (threads - number * WARP_SIZE).min(WARP_SIZE));
        }
        self.shared.resize_with(launch.program.shared.len(), Vec::new);
        self.shared.iter_mut().for_each(Vec::clear);
        self.barriers = Barriers::default();
    }

    pub(super) fn is_finished(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Gives each warp one turn.
    pub(super) fn run_round(&mut self, launch: &Launch<'_>, worker: &mut Worker) -> Result<()> {
        let mut order: SmallVec<[usize; 32]> = (0..self.warps.len()).collect();
        if let Some(random) = worker.shuffler() {
            random.shuffle(&mut order);
        }
        for number in order {
            if self.warps[number].can_run() {
                Executor::new(launch, worker, &mut self.shared, &mut self.warps[number]).run_turn()?;
                self.barriers.settle(launch, worker, &mut self.warps, number)?;
            }
        }
        if self.warps.iter().any(Warp::can_run) {
            return Ok(());
        }
        // No other block can release a barrier here, so whoever still waits will wait for ever.
        if let Some((thread, pc)) = self.warps.iter().find_map(Warp::some_waiting_thread) {
            return Err(launch.fault(thread, pc, FaultKind::Deadlock));
        }
        if let Some(races) = &mut worker.races {
            races.finish_block(self.warps[0].block);
        }
        Ok(())
    }

    pub(super) fn endless_loop(&self, launch: &Launch<'_>) -> Box<Fault> {
        let running = self.warps.iter().find_map(Warp::some_running_thread);
        let (thread, pc) = running.expect("a block in which nothing can run has finished or faulted");
        launch.fault(thread, pc, FaultKind::EndlessLoop)
    }
}
