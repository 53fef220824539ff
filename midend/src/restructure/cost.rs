//! Estimates the cycles that a statement takes under some loops. Only the ratio of two estimates means anything.
//!
//! | part | what lowers it |
//! | --- | --- |
//! | Issuing the ops | vectors, and cells of memory that stay in registers or serve several jammed copies |
//! | Waiting for the previous iteration | jamming independent copies, or another innermost loop |
//! | Cache misses | going along rows, and coming back to data soon |
//! | Starting the innermost loop | a longer one |

use gantry_ir::{BinaryOp, Op, OpKind, Pure, UnaryOp};
use rustc_hash::FxHashMap;

use super::schedule::{Facts, Kind, Level, Node};
use crate::dependence::{Access, AffineNest, Path};

/// What is assumed of a trip count that is not a constant.
const USUAL_TRIPS: f64 = 1000.0;
/// A loop as short as this gets unrolled, and overlaps with the next run of itself.
const SHORT_TRIPS: f64 = 8.0;
const START_CYCLES: f64 = 20.0;

const REGISTERS: f64 = 12.0;
const ADD_LATENCY: f64 = 4.0;
const DIVIDE_LATENCY: f64 = 14.0;
const RELOAD_LATENCY: f64 = 5.0;
const DIVIDE_CYCLES: f64 = 4.0;
/// What a call or a loop within a statement counts as.
const HEAVY_OPS: f64 = 60.0;

const LINE_BYTES: f64 = 64.0;
/// How much data is taken to stay in the cache. The lines of a column compete for few of its sets.
const CACHE_BYTES: f64 = 256.0 * 1024.0;
const COLUMN_CACHE_BYTES: f64 = 32.0 * 1024.0;
/// The cycles for a line that is not there. The prefetcher helps along a row.
const ROW_MISS: f64 = 6.0;
const COLUMN_MISS: f64 = 10.0;

pub(super) struct Costs<'a> {
    facts: &'a Facts,
    vector_bytes: f64,
    trips: Vec<f64>,
    statements: Vec<Work>,
}

/// What one iteration of a statement does.
#[derive(Default)]
struct Work {
    size: usize,
    arithmetic: f64,
    divisions: f64,
    is_straight: bool,
    streams: Vec<Stream>,
    /// For a load and a store by their positions, the cycles from one to the other if the stored value needs the loaded.
    chains: FxHashMap<(usize, usize), f64>,
}

/// The accesses of a statement that have one address.
struct Stream {
    /// The first of them.
    access: usize,
    /// A load, a store, or both.
    operations: [bool; 2],
    /// For each loop of the nest, the bytes by which an iteration moves it. Infinite if that is not a constant.
    steps: Vec<f64>,
}

/// The loops around a statement, as far as its cost goes.
struct Shape<'a> {
    levels: &'a [Level],
    /// Those above the innermost loop.
    outer: &'a [Level],
    innermost: usize,
    jammed: Vec<(usize, f64)>,
    /// Whether the statement is all that its loop has, and that loop is ours to emit.
    is_alone: bool,
    is_rewritten: bool,
}

impl<'a> Costs<'a> {
    pub(super) fn new(facts: &'a Facts, vector_bytes: u32) -> Self {
        let nest = &facts.nest;
        let trips = |id| nest.most_trips(id).as_constant().map_or(USUAL_TRIPS, |trips| trips.max(1) as f64);
        let statements = (0..nest.statements.len()).map(|statement| Work::of(nest, statement)).collect();
        Costs {
            facts,
            vector_bytes: vector_bytes.into(),
            trips: (0..nest.loops.len()).map(trips).collect(),
            statements,
        }
    }

    /// Those of a loop within the tiles of it that are among the levels.
    pub(super) fn trips(&self, id: usize, levels: &[Level]) -> f64 {
        let tiles = levels.iter().filter(|level| level.id == id).filter_map(Level::tile_size);
        tiles.fold(self.trips[id], |trips, size| trips.min(size.into()))
    }

    pub(super) fn iterations(&self, statement: usize) -> f64 {
        self.facts.nest.statements[statement].loops.iter().map(|&id| self.trips[id]).product()
    }

    pub(super) fn size(&self, statement: usize) -> usize {
        self.statements[statement].size
    }

    pub(super) fn goes_down_a_column(&self, statement: usize, id: usize) -> bool {
        let streams = &self.statements[statement].streams;
        let is_column = |stream: &Stream| stream.steps[id].abs() >= LINE_BYTES;
        let is_used_across = |stream: &Stream| stream.steps.iter().any(|step| (1.0..LINE_BYTES).contains(&step.abs()));
        streams.iter().any(|stream| is_column(stream) && is_used_across(stream) && self.access(stream).offset.is_some())
    }

    /// That of whole trees. Only a nest that is rewritten knows that its arrays do not overlap.
    pub(super) fn total(&self, nodes: &[Node], above: &mut Vec<Level>, is_rewritten: bool) -> f64 {
        let mut total = 0.0;
        for node in nodes {
            match node {
                Node::Statement(statement) => total += self.of(*statement, above, nodes.len() == 1, is_rewritten),
                Node::Loop(level, body) => {
                    above.push(*level);
                    total += self.total(body, above, is_rewritten);
                    above.pop();
                }
            }
        }
        total
    }

    /// That of all the iterations of a statement.
    pub(super) fn of(&self, statement: usize, levels: &[Level], is_alone: bool, is_rewritten: bool) -> f64 {
        let Some(at) = levels.iter().rposition(|level| level.kind == Kind::Points) else { return 0.0 };
        let jammed = levels[at + 1..].iter().map(|level| (level.id, self.trips(level.id, levels))).collect();
        let shape = Shape { levels, outer: &levels[..at], innermost: levels[at].id, jammed, is_alone, is_rewritten };
        let copies: f64 = shape.jammed.iter().map(|each| each.1).product();
        let trips = self.trips(shape.innermost, levels);

        let work = &self.statements[statement];
        let (latency, is_ordered) = self.recurrence(statement, &shape, copies);
        let (issue, held) = self.issue(work, &shape, copies, is_ordered);
        let misses: f64 = work.streams.iter().map(|stream| self.misses(stream, &shape)).sum();
        let cycles = match trips <= SHORT_TRIPS && copies == 1.0 {
            true => issue + held / trips,
            false => issue.max(latency) + (START_CYCLES + 2.0 * held) / trips,
        };
        // More code and more loops must earn their keep.
        let tiles = levels.iter().filter_map(Level::tile_size).count() as f64;
        (cycles / copies + misses) * self.iterations(statement) * (1.0 + 0.005 * copies + 0.02 * tiles)
    }

    /// The cycles to issue one iteration of the innermost loop, and how many registers hold cells all through it.
    fn issue(&self, work: &Work, shape: &Shape, copies: f64, is_ordered: bool) -> (f64, f64) {
        let (mut transfers, mut held, mut widest) = (0.0, 0.0, 1.0_f64);
        let mut has_vectors = shape.is_alone && work.is_straight && !is_ordered;
        for stream in &work.streams {
            let (step, bytes) = (self.step(stream, shape.innermost, shape), self.access(stream).bytes as f64);
            let stays =
                (shape.is_rewritten && shape.is_alone) || !stream.operations[1] || self.is_register(stream, shape);
            widest = widest.max(bytes);
            if step == 0.0 && stays {
                held += self.copies(stream, shape);
            } else {
                transfers +=
                    self.copies(stream, shape) * stream.operations.iter().filter(|&&is_done| is_done).count() as f64;
                has_vectors &= step == bytes;
            }
        }
        let arithmetic = copies * work.arithmetic;
        let operations = 1.5 * arithmetic + transfers + 2.0 * (held - REGISTERS).max(0.0) + 2.0;
        let cycles =
            (operations / 4.0).max(transfers / 2.0).max(arithmetic / 2.0).max(copies * work.divisions * DIVIDE_CYCLES);
        (if has_vectors { cycles / (self.vector_bytes / widest).max(1.0) } else { cycles }, held)
    }

    /// The cycles for which an iteration of the innermost loop waits for the one before, and whether their order matters.
    fn recurrence(&self, statement: usize, shape: &Shape, copies: f64) -> (f64, bool) {
        let (nest, work) = (&self.facts.nest, &self.statements[statement]);
        let (mut longest, mut is_ordered) = (0.0_f64, false);
        for dependence in self.facts.within([statement; 2], shape.outer) {
            let [source, sink] = [dependence.source, dependence.sink].map(|id| &nest.accesses[id]);
            if self.facts.direction(dependence, shape.innermost).is_eq() || !source.is_store || sink.is_store {
                continue;
            }
            let is_source = |stream: &&Stream| is_same_address(self.access(stream), source);
            let stream = work.streams.iter().find(is_source).expect("each access is in a stream");
            let is_fixed = self.step(stream, shape.innermost, shape) == 0.0;
            let is_held = is_fixed && (shape.is_rewritten || self.is_register(stream, shape));
            let is_exact = source.ty.is_some_and(|ty| ty.is_integer());
            if is_held && (is_exact || nest.local(source).is_some_and(|local| local.reduction)) {
                continue;
            }
            let latency = work.latency(source, sink) + if is_held { 0.0 } else { RELOAD_LATENCY };
            // Accesses that move differently meet only now and then.
            if source.offset.as_ref().zip(sink.offset.as_ref()).is_some_and(|(one, other)| one.is_parallel_to(other)) {
                longest = longest.max(latency * copies / self.copies(stream, shape));
            }
            is_ordered = true;
        }
        (longest, is_ordered)
    }

    /// The cycles that one iteration of the statement waits for the stream's cache lines.
    fn misses(&self, stream: &Stream, shape: &Shape) -> f64 {
        if self.facts.nest.local(self.access(stream)).is_some() {
            return 0.0;
        }
        let is_column = stream.steps[shape.innermost].abs() >= LINE_BYTES;
        let (capacity, miss) = if is_column { (COLUMN_CACHE_BYTES, COLUMN_MISS) } else { (CACHE_BYTES, ROW_MISS) };
        // From the inside out: the bytes of the lines that the loops so far touch, and those for each iteration.
        let (mut footprint, mut iterations, mut fetched) = (LINE_BYTES, 1.0, LINE_BYTES);
        for (at, level) in shape.levels.iter().enumerate().rev() {
            let trips = self.trips(level.id, &shape.levels[..at]) / level.tile_size().map_or(1.0, f64::from);
            let step = stream.steps[level.id].abs() * level.tile_size().map_or(1.0, f64::from);
            let (trips, growth) = (trips.max(1.0), (trips * (step / LINE_BYTES).min(1.0)).max(1.0));
            fetched *= if footprint <= capacity { growth } else { trips };
            (footprint, iterations) = (footprint * growth, iterations * trips);
        }
        if footprint <= capacity { 0.0 } else { miss * fetched / LINE_BYTES / iterations }
    }

    /// How many cells the stream has in the jammed copies.
    fn copies(&self, stream: &Stream, shape: &Shape) -> f64 {
        shape.jammed.iter().filter(|each| self.step(stream, each.0, shape) != 0.0).map(|each| each.1).product()
    }

    fn step(&self, stream: &Stream, id: usize, shape: &Shape) -> f64 {
        let access = self.access(stream);
        match self.facts.nest.local(access) {
            Some(local) if local.scope.contains(&id) && !self.is_register(stream, shape) => {
                if local.scope.last() == Some(&id) { local.size as f64 } else { LINE_BYTES }
            }
            _ => stream.steps[id],
        }
    }

    /// Whether it is a variable that the loops do not force to be expanded.
    fn is_register(&self, stream: &Stream, shape: &Shape) -> bool {
        let is_whole =
            |scope: &Path| shape.levels.iter().all(|level| level.tile_size().is_none() || !scope.contains(&level.id));
        self.facts.nest.local(self.access(stream)).is_some_and(|local| local.is_scalar && is_whole(&local.scope))
    }

    fn access(&self, stream: &Stream) -> &Access {
        &self.facts.nest.accesses[stream.access]
    }
}

fn is_same_address(first: &Access, second: &Access) -> bool {
    first.array == second.array && first.offset == second.offset
}

impl Work {
    fn of(nest: &AffineNest, statement: usize) -> Work {
        let mut work = Work { is_straight: true, ..Work::default() };
        for op in &nest.statements[statement].ops {
            work.count(op);
            op.regions().into_iter().for_each(|region| region.walk(&mut |inner| work.count(inner)));
        }
        for (id, access) in nest.accesses.iter().enumerate().filter(|(_, access)| access.statement == statement) {
            let known = work.streams.iter().position(|stream| is_same_address(&nest.accesses[stream.access], access));
            let at = known.unwrap_or_else(|| {
                let steps = nest.loops.iter().map(|each| step(access, each.counter)).collect();
                work.streams.push(Stream { access: id, operations: [false; 2], steps });
                work.streams.len() - 1
            });
            work.streams[at].operations[usize::from(access.is_store)] = true;
        }
        let loads = work.streams.iter().filter(|stream| nest.arrays[nest.accesses[stream.access].array].is_written);
        let loads: Vec<_> = loads.filter_map(|stream| nest.accesses[stream.access].position).collect();
        loads.into_iter().for_each(|load| work.follow(&nest.statements[statement].ops, load));
        work
    }

    /// Finds the chains that start at a load.
    fn follow(&mut self, ops: &[Op], load: usize) {
        let mut ready: FxHashMap<_, f64> = ops[load].results.iter().map(|&value| (value, 0.0)).collect();
        for (position, op) in ops.iter().enumerate().skip(load + 1) {
            let mut start = None;
            op.uses(&mut |value| start = ready.get(value).copied().into_iter().chain(start).reduce(f64::max));
            let Some(start) = start else { continue };
            let cycles = match op.kind {
                OpKind::Store { .. } => *self.chains.entry((load, position)).or_insert(start),
                OpKind::Pure(Pure::Binary(BinaryOp::FDiv, ..) | Pure::Unary(UnaryOp::Sqrt, _)) => DIVIDE_LATENCY,
                OpKind::Pure(Pure::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul, ..) | Pure::Fma(..)) => {
                    ADD_LATENCY
                }
                _ => 1.0,
            };
            ready.extend(op.results.iter().map(|&value| (value, start + cycles)));
        }
    }

    /// The cycles from a load to the store that feeds it in the next iteration.
    fn latency(&self, store: &Access, load: &Access) -> f64 {
        load.position.zip(store.position).map_or(ADD_LATENCY, |ends| self.chains.get(&ends).copied().unwrap_or(0.0))
    }

    fn count(&mut self, op: &Op) {
        self.size += 1;
        match op.kind {
            OpKind::Load { .. } | OpKind::Store { .. } => {}
            OpKind::Pure(Pure::Binary(BinaryOp::FDiv, ..) | Pure::Unary(UnaryOp::Sqrt, _)) => self.divisions += 1.0,
            OpKind::Pure(_) => self.arithmetic += 1.0,
            OpKind::If { .. } => (self.arithmetic, self.is_straight) = (self.arithmetic + 2.0, false),
            _ => (self.arithmetic, self.is_straight) = (self.arithmetic + HEAVY_OPS, false),
        }
    }
}

fn step(access: &Access, counter: gantry_ir::Value) -> f64 {
    let Some(offset) = &access.offset else { return f64::INFINITY };
    let is_scaled = offset.terms().iter().any(|(factors, _)| factors.len() > 1 && factors.contains(&counter));
    if is_scaled { f64::INFINITY } else { offset.coefficient(counter) as f64 }
}
