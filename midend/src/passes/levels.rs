//! Starts the members that each loop of workers or lanes needs, so that later passes see loops that only share work.
//!
//! ~~~text
//! before                               after
//! gangs {                              parallel team {
//!   workshare team worker vector {}      parallel thread { workshare team thread {} }
//!   workshare team {                     workshare team {
//!     workshare vector {}                  parallel thread { workshare thread {} }
//!   }                                    }
//!   workshare worker {                   parallel thread { parallel worker { workshare worker {
//!     workshare vector {}                  parallel vector { workshare vector {} }
//!   }                                    } } }
//! }                                    }
//! ~~~
//!
//! A loop that is alone below the gang takes all the gang's threads, whichever level it names. It is then what OpenMP
//! would have written. Only a vector loop within a worker loop needs the threads divided into warps.
//!
//! Four steps come first. `routines` brings orphaned loops into their compute region, `tile` gives a tile's elements
//! a loop of their own, and `reductions` and `temporaries` add the clauses that a program may leave out.

mod reductions;
mod routines;
mod temporaries;
mod tile;
mod uses;

use gantry_ir::{
    BinaryOp, Builder, CompareOp, Construct, Directive, Gangs, Global, Level, Module, Op, OpKind, Private, Purpose,
    Region, Sharing, Simd, SymbolKind, Symbols, Value, WARP_SIZE, Workshare,
};
use rustc_hash::FxHashSet;

use self::reductions::Enclosing;
use self::uses::{Item, own_bytes};
use super::privatize::with_copies_among;
use super::push_directive;
use crate::context::Context;

/// The shared memory that a kernel keeps for its workers' variables.
pub(crate) const WORKER_STORAGE_BYTES: u64 = 16 << 10;

const USUAL_WORKERS: u64 = 8;
const MOST_THREADS: u64 = 1024;
/// Up to this many bytes, a gang's variables are sure to stay in registers or shared memory, where `modes` sees them.
const FEW_BYTES: u64 = 1024;

pub(crate) fn run(module: &mut Module, context: &mut Context) {
    if !module.functions.iter().any(|function| has_work(&function.body)) {
        return;
    }
    routines::inline(module);
    let Module { functions, symbols, globals, .. } = module;
    for function in functions.iter_mut().filter(|function| has_work(&function.body)) {
        function.rewrite(tile::share_elements);
        let mut b = Builder::new(&mut function.values);
        reductions::spread(&mut b, &mut function.body);
        temporaries::privatize(&mut b, &mut function.body);
        let uses_warps = !context.options.reproducible_reductions;
        let mut pass = Pass { symbols, globals, uses_warps, gang: Gang::default() };
        pass.region(&mut b, &mut function.body, Place::default());
    }
}

fn has_work(body: &Region) -> bool {
    let starts_members = |op: &Op| match construct(op) {
        Some(Construct::Workshare(share)) => share.levels.iter().any(|level| level.is_started_by_loop()),
        other => matches!(other, Some(Construct::Gangs(_))),
    };
    let is_done = |op: &Op| matches!(construct(op), Some(Construct::Parallel { level: Level::Worker, .. }));
    body.contains(&mut |op| starts_members(op)) && !body.contains(&mut |op| is_done(op))
}

fn construct(op: &Op) -> Option<&Construct> {
    if let OpKind::Directive(directive) = &op.kind { Some(&directive.construct) } else { None }
}

/// The levels of a loop. Any other construct has none.
fn loop_levels(construct: &Construct) -> &[Level] {
    if let Construct::Workshare(share) = construct { &share.levels } else { &[] }
}

fn is_loop_of(op: &Op, level: Level) -> bool {
    construct(op).is_some_and(|construct| loop_levels(construct).contains(&level))
}

fn is_reduction(private: &Private) -> bool {
    matches!(private.sharing, Sharing::Reduction(_))
}

struct Pass<'a> {
    symbols: &'a mut Symbols,
    globals: &'a mut Vec<Global>,
    /// A reproducible reduction is built for threads.
    uses_warps: bool,
    gang: Gang,
}

/// What is known of the current compute region. A routine knows nothing of its caller's.
#[derive(Default)]
struct Gang {
    is_known: bool,
    /// The levels that have one member.
    single: Vec<Level>,
    /// What each gang has its own copy of.
    own: FxHashSet<Item>,
    has_few_variables: bool,
    /// Zero where warps are not used.
    most_workers: u64,
    free_worker_bytes: u64,
    has_warps: bool,
    /// One loop has all the reductions across gangs. None can wait for another, so they meet in at most one tree.
    may_meet: bool,
}

/// Where in the nest an op stands.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The level that the loops around it have started.
    started: Option<Level>,
    repeats: bool,
    /// The nearest loop is one of gangs.
    in_gang_iteration: bool,
}

impl Pass<'_> {
    fn region(&mut self, b: &mut Builder, region: &mut Region, mut place: Place) {
        if region.ops.iter().any(|op| matches!(op.kind, OpKind::Label(_))) {
            place.repeats = true;
        }
        b.open();
        for mut op in std::mem::take(&mut region.ops) {
            b.span = op.span;
            match op.kind {
                OpKind::Directive(directive) if let Construct::Gangs(sizes) = directive.construct => {
                    self.gangs(b, sizes, *directive)
                }
                OpKind::Directive(directive) if self.is_ours(&directive.construct) => {
                    self.workshare(b, *directive, op.results[0], place)
                }
                _ => {
                    let is_loop = matches!(op.kind, OpKind::Loop { .. })
                        || matches!(construct(&op), Some(Construct::Workshare(_) | Construct::Transform(_)));
                    let place =
                        if is_loop { Place { repeats: true, in_gang_iteration: false, ..place } } else { place };
                    op.regions_mut().into_iter().for_each(|inner| self.region(b, inner, place));
                    b.push(op);
                }
            }
        }
        *region = b.close(&region.parameters, &region.yields);
    }

    fn is_ours(&self, construct: &Construct) -> bool {
        loop_levels(construct).iter().any(|&level| level.is_started_by_loop() || self.gang.is_known)
    }

    fn gangs(&mut self, b: &mut Builder, sizes: Gangs, mut directive: Directive) {
        let span = b.span;
        let levels = [(Level::Team, sizes.size), (Level::Worker, sizes.workers), (Level::Vector, sizes.vector_length)];
        let is_one = |&(_, size): &(Level, Value)| b.values.as_constant(size) == Some(1);
        let most_workers = match b.values.as_constant(sizes.workers) {
            _ if !self.uses_warps => 0,
            Some(0) => USUAL_WORKERS,
            asked => asked.unwrap_or(u64::MAX).min(MOST_THREADS / WARP_SIZE),
        };
        let (reduces, mut reducing_loops) = (directive.privates.iter().any(is_reduction), 0);
        directive.body.walk(&mut |op| {
            if let OpKind::Directive(inner) = &op.kind {
                reducing_loops += usize::from(is_loop_of(op, Level::Team) && inner.privates.iter().any(is_reduction));
            }
        });
        let gang = Gang {
            is_known: true,
            single: levels.into_iter().filter(is_one).map(|(level, _)| level).collect(),
            own: uses::own_items(&directive),
            has_few_variables: own_bytes(b.values, &directive).is_some_and(|bytes| bytes <= FEW_BYTES),
            most_workers,
            free_worker_bytes: WORKER_STORAGE_BYTES,
            has_warps: false,
            may_meet: !reduces && reducing_loops <= 1,
        };
        let is_only_loops = !reduces && uses::is_only_gang_loops(&directive.body, &gang.own);
        let outer = std::mem::replace(&mut self.gang, gang);
        self.region(b, &mut directive.body, Place::default());
        let gang = std::mem::replace(&mut self.gang, outer);

        b.span = span;
        let purpose =
            if is_only_loops && !gang.single.contains(&Level::Team) { Purpose::Loop } else { Purpose::Region };
        let thread_limit = gang.threads(b, sizes);
        directive.construct =
            Construct::Parallel { level: Level::Team, size: sizes.size, thread_limit, binding: None, purpose };
        push_directive(b, directive, &[]);
    }

    fn workshare(&mut self, b: &mut Builder, mut directive: Directive, last: Value, place: Place) {
        let span = b.span;
        let starts = self.choose_level(b, &directive, place);
        let share = workshare_of(&mut directive);
        let has_teams = share.levels.contains(&Level::Team) && !self.gang.single.contains(&Level::Team);
        if share.levels.contains(&Level::Vector) {
            share.simd.get_or_insert(Simd::default());
        }
        share.levels = has_teams.then_some(Level::Team).into_iter().chain(starts).collect();
        share.team_chunk = share.team_chunk.filter(|_| has_teams);

        if starts == Some(Level::Worker) {
            reductions::leave_to_threads(&mut directive);
        }
        let in_gang_iteration = has_teams && starts.is_none() && self.gang.has_few_variables;
        let inside = Place { started: starts.or(place.started), repeats: true, in_gang_iteration };
        self.region(b, &mut directive.body, inside);
        b.span = span;

        // Where the gangs cannot meet, each reduces by itself. It then adds its total under a lock, if need be.
        let mut apart = Vec::new();
        if has_teams {
            let meets = self.gang.may_meet && !place.repeats;
            let stays_apart = |it: &mut Private| is_reduction(it) && (!meets || self.gang.own.contains(&Item::of(it)));
            apart.extend(directive.privates.extract_if(.., stays_apart));
        }
        let shared = apart.iter().filter(|private| !self.gang.own.contains(&Item::of(private)));
        let shared: Vec<_> = shared.collect();
        let locked: Vec<_> = shared.into_iter().map(|private| self.under_lock(b, private)).collect();
        let apart: Vec<_> = apart.iter().map(|private| Enclosing::new(b, private)).collect();

        let purpose = if place.in_gang_iteration { Purpose::InnerLoop } else { Purpose::Loop };
        let body = b.region(|b| {
            let apart = apart.iter().map(|reduction| reduction.again(b)).collect();
            self.start(b, starts, purpose, apart, directive, last);
        });
        let mut body = with_copies_among(b, self.symbols, Vec::new(), locked, body);
        b.ops.append(&mut body.ops);
    }

    /// The level whose members a loop starts, if it has any left to start.
    fn choose_level(&mut self, b: &Builder, directive: &Directive, place: Place) -> Option<Level> {
        let gang = &mut self.gang;
        let has = |level| loop_levels(&directive.construct).contains(&level) && !gang.single.contains(&level);
        match place.started {
            Some(Level::Worker) => has(Level::Vector).then_some(Level::Vector),
            Some(_) => None,
            None if has(Level::Worker)
                && gang.most_workers > 0
                && !gang.single.contains(&Level::Vector)
                && directive.body.contains(&mut |op| is_loop_of(op, Level::Vector))
                // Otherwise each thread is a worker with one lane, and has the variables to itself.
                && let Some(bytes) = own_bytes(b.values, directive)
                && bytes.saturating_mul(gang.most_workers) < gang.free_worker_bytes =>
            {
                gang.free_worker_bytes -= bytes * gang.most_workers;
                gang.has_warps = true;
                Some(Level::Worker)
            }
            None => (has(Level::Worker) || has(Level::Vector)).then_some(Level::Thread),
        }
    }

    /// Adds the loop with the `Parallel` ops that it needs. `apart` are reductions that stay within the gang.
    fn start(
        &mut self,
        b: &mut Builder,
        level: Option<Level>,
        purpose: Purpose,
        apart: Vec<Private>,
        mut directive: Directive,
        last: Value,
    ) {
        let Some(level) = level else { return push_directive(b, directive, &[last]) };
        if level != Level::Worker {
            let body = b.region(|b| push_directive(b, directive, &[last]));
            let zero = b.i32(0);
            return fork(b, level, zero, purpose, apart, body);
        }
        // Every thread has a copy of what workers reduce, so one tree at the end serves both levels.
        let mut among = workshare_of(&mut directive).levels.clone();
        *among.last_mut().expect("it has workers") = Level::Thread;
        let reductions = directive.privates.extract_if(.., |private| is_reduction(private)).collect();
        let (zero, most_workers) = (b.i32(0), b.i32(self.gang.most_workers as i32));
        let workers = b.region(|b| {
            let body = b.region(|b| push_directive(b, directive, &[last]));
            fork(b, Level::Worker, most_workers, Purpose::Loop, Vec::new(), body);
        });
        let threads = with_copies_among(b, self.symbols, among, reductions, workers);
        fork(b, Level::Thread, zero, purpose, apart, threads);
    }

    /// The same reduction, with a combiner that one member at a time runs.
    fn under_lock(&mut self, b: &mut Builder, private: &Private) -> Private {
        const LOCK: &str = "reduction.lock";
        let symbol = self.symbols.find(LOCK).unwrap_or_else(|| {
            let symbol = self.symbols.internal(LOCK, SymbolKind::Data);
            self.globals.push(Global::zeroed(symbol, 4, 4));
            symbol
        });
        let mut private = reductions::duplicate(b, private);
        if let Sharing::Reduction(reduction) = &mut private.sharing {
            let construct = Construct::Critical { lock: b.values.symbol(symbol) };
            let body = Region { ops: std::mem::take(&mut reduction.combiner.ops), ..Region::default() };
            let critical = Directive { construct, privates: Vec::new(), body };
            reduction.combiner.ops = b.region(|b| push_directive(b, critical, &[])).ops;
        }
        private
    }
}

impl Gang {
    /// The `i32` number of threads for each gang, or zero to leave that to the device.
    fn threads(&self, b: &mut Builder, sizes: Gangs) -> Value {
        let or = |b: &mut Builder, size: Value, default: u64, most: u64| {
            let (is_unspecified, default) = (b.compare_with(CompareOp::Eq, size, 0), b.i32(default as i32));
            let size = b.select(is_unspecified, default, size);
            b.binary_with(BinaryOp::UMin, size, most)
        };
        if self.has_warps {
            let workers = or(b, sizes.workers, USUAL_WORKERS, self.most_workers);
            return b.binary_with(BinaryOp::Mul, workers, WARP_SIZE);
        }
        if self.single.contains(&Level::Worker) {
            return or(b, sizes.vector_length, 0, MOST_THREADS);
        }
        if self.single.contains(&Level::Vector) {
            return or(b, sizes.workers, 0, MOST_THREADS);
        }
        let (workers, lanes) =
            (or(b, sizes.workers, 1, MOST_THREADS), or(b, sizes.vector_length, WARP_SIZE, MOST_THREADS));
        let (threads, either) = (b.mul(workers, lanes), b.binary(BinaryOp::Or, sizes.workers, sizes.vector_length));
        let is_unspecified = b.compare_with(CompareOp::Eq, either, 0);
        b.select(is_unspecified, either, threads)
    }
}

fn workshare_of(directive: &mut Directive) -> &mut Workshare {
    let Construct::Workshare(share) = &mut directive.construct else { unreachable!("only a loop has levels") };
    share
}

/// Adds a `Parallel` that the program did not write.
pub(crate) fn fork(b: &mut Builder, level: Level, size: Value, purpose: Purpose, privates: Vec<Private>, body: Region) {
    let construct = Construct::Parallel { level, size, thread_limit: b.i32(0), binding: None, purpose };
    push_directive(b, Directive { construct, privates, body }, &[]);
}
