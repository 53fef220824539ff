//! Runs a launch.
//!
//! Each host thread is a *worker*, which takes blocks from the grid and keeps a few of them resident.
//! In a *round*, every warp of every resident block has one turn, and a turn is bounded.
//! So whatever a resident thread waits for, the thread that would supply it gets to run.

mod access;
mod barrier;
mod block;
mod call;
mod collective;
mod execute;
mod external;
mod printf;
mod races;
mod warp;
mod watchdog;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::thread;

pub use external::ExternalCall;
use fastrand::Rng;

use self::block::Block;
use self::races::Races;
use self::watchdog::{Watch, Watchdog};
use crate::memory::{Buffer, HostMemory};
use crate::program::{Body, Code, Entry, Program};
use crate::{Fault, FaultKind, Gpu, Shape, Site, SourcePosition};

type Result<T, E = Box<Fault>> = std::result::Result<T, E>;

#[expect(clippy::too_many_arguments, reason = "they are the fields of a launch")]
pub(crate) fn run(
    gpu: &Gpu,
    program: &Program,
    entry: &Entry,
    shape: Shape,
    parameters: &[u8],
    stack_size: u32,
    host_memory: Option<&'static dyn HostMemory>,
    must_stop: &(dyn Fn() -> bool + Sync),
) -> Result<()> {
    let kernel = &program.functions[entry.function];
    let Some(Body::Code(code)) = &kernel.body else { unreachable!("only a kernel with a body has an entry") };
    let block_count = shape.grid.into_iter().map(u64::from).product::<u64>();
    let workers = if gpu.options.seed.is_some() { 1 } else { block_count.min(core_count()) as usize };
    let launch = &Launch {
        gpu,
        program,
        name: &kernel.name,
        code,
        shape,
        parameters,
        stack_size,
        host_memory,
        must_stop,
        block_count,
        blocks_taken: AtomicU64::new(0),
        has_failed: AtomicBool::new(false),
        watchdog: Watchdog::new(workers),
    };
    thread::scope(|scope| {
        // If the system has no thread to give, the other workers take that one's share.
        let spawn =
            |_| thread::Builder::new().spawn_scoped(scope, || launch.work()).map_err(|_| launch.watchdog.leave());
        let others: Vec<_> = (1..workers).flat_map(spawn).collect();
        let own = launch.work();
        let others =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let faults = others.chain([own]).filter_map(Result::err);
        faults.min_by_key(|fault| [2, 1, 0].map(|axis| fault.site.block[axis])).map_or(Ok(()), Err)
    })
}

/// At least two, so that a launch behaves the same on a host with one core.
fn core_count() -> u64 {
    static COUNT: OnceLock<u64> = OnceLock::new();
    *COUNT.get_or_init(|| thread::available_parallelism().map_or(2, |count| count.get().max(2) as u64))
}

/// What all workers share.
struct Launch<'a> {
    gpu: &'a Gpu,
    program: &'a Program,
    name: &'a str,
    code: &'a Code,
    shape: Shape,
    parameters: &'a [u8],
    stack_size: u32,
    host_memory: Option<&'static dyn HostMemory>,
    must_stop: &'a (dyn Fn() -> bool + Sync),
    block_count: u64,
    // Both are accessed with `Relaxed`: they publish no data.
    blocks_taken: AtomicU64,
    has_failed: AtomicBool,
    watchdog: Watchdog,
}

/// What one host thread keeps to itself.
#[derive(Default)]
struct Worker {
    /// The allocations used lately, which saves a look in the shared table.
    buffers: Vec<Arc<Buffer>>,
    clock: u64,
    watch: Watch,
    /// These two are present in strict mode.
    random: Option<Rng>,
    races: Option<Races>,
}

impl Worker {
    /// The source of scheduling decisions, when they are to be random.
    fn shuffler(&mut self) -> Option<&mut Rng> {
        self.random.as_mut().filter(|_| !self.watch.is_suspicious())
    }
}

/// A thread of the grid, by linear indices.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Thread {
    block: u64,
    index: u32,
}

impl Launch<'_> {
    fn work(&self) -> Result<()> {
        let result = self.run_blocks();
        self.has_failed.fetch_or(result.is_err(), Relaxed);
        self.watchdog.leave();
        result
    }

    fn run_blocks(&self) -> Result<()> {
        let mut random = self.gpu.options.seed.map(Rng::with_seed);
        let order = BlockOrder::new(self.block_count, random.as_mut());
        let room = random.as_mut().map_or(1, |random| random.usize(2..=4));
        let mut worker = Worker { races: random.is_some().then(Races::default), random, ..Worker::default() };
        let (mut resident, mut spare) = (Vec::<Block>::new(), Vec::<Block>::new());
        while !self.has_failed.load(Relaxed) && !(self.must_stop)() {
            while resident.len() < room
                && let Some(index) = order.block(self.blocks_taken.fetch_add(1, Relaxed))
            {
                let mut block = spare.pop().unwrap_or_default();
                block.start(self, index);
                resident.push(block);
            }
            if resident.is_empty() {
                break;
            }
            if let Some(random) = worker.shuffler() {
                random.shuffle(&mut resident);
            }
            for block in &mut resident {
                block.run_round(self, &mut worker)?;
            }
            spare.extend(resident.extract_if(.., |block| block.is_finished()));
            if worker.watch.is_stuck(&self.watchdog, &resident) {
                return Err(resident[0].endless_loop(self));
            }
        }
        Ok(())
    }

    fn fault(&self, thread: Thread, pc: u32, kind: FaultKind) -> Box<Fault> {
        Box::new(Fault { kind, kernel: self.name.to_owned(), site: self.site(thread, pc), access: None, nearest: None })
    }

    fn site(&self, thread: Thread, pc: u32) -> Site {
        let position = self.program.positions[pc as usize];
        let source = position.source.and_then(|[file, line, column]| {
            Some(SourcePosition { file: self.program.files.get(&file)?.clone(), line, column })
        });
        Site {
            block: coordinates(thread.block, self.shape.grid),
            thread: coordinates(thread.index.into(), self.shape.block),
            ptx_line: position.ptx_line,
            source,
        }
    }
}

fn coordinates(index: u64, extents: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = extents.map(u64::from);
    if index < width {
        return [index as u32, 0, 0];
    }
    [index % width, index / width % height, index / width / height].map(|coordinate| coordinate as u32)
}

/// A permutation of the blocks that needs no table: a walk whose stride shares no factor with their number.
struct BlockOrder {
    count: u64,
    first: u64,
    stride: u64,
}

impl BlockOrder {
    fn new(count: u64, random: Option<&mut Rng>) -> Self {
        let Some(random) = random else { return Self { count, first: 0, stride: 1 } };
        let stride = (random.u64(1..=count)..).find(|&stride| greatest_common_divisor(stride, count) == 1);
        Self { count, first: random.u64(..count), stride: stride.expect("`count + 1` shares no factor with `count`") }
    }

    fn block(&self, turn: u64) -> Option<u64> {
        let position = u128::from(self.first) + u128::from(turn) * u128::from(self.stride);
        (turn < self.count).then(|| (position % u128::from(self.count)) as u64)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
