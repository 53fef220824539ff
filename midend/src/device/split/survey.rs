//! Looks through a target region, and all that it calls, for what cannot run on a GPU.

use gantry_abi::{Entry, ROUTINE_PREFIX};
use gantry_ir::{
    Construct, Function, Global, Level, Op, OpKind, Passing, Region, Sharing, Signature, Span, Standalone, SymbolId,
    SymbolKind, Symbols, Value, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{large, recursion};
use crate::device::library::Routine;
use crate::device::link::LibraryFunction;
use crate::device::modes::Query;
use crate::device::scratch::team_partials;
use crate::device::{is_parallel, parallel_size, shared_acquire, shared_release, source_name};

/// A kernel has 4,096 bytes of parameters, each of up to eight, and the scratch space takes one.
const KERNEL_ARGUMENTS: usize = 511;

/// Why a region cannot run on a GPU.
#[derive(Clone)]
pub(super) struct Obstacle {
    pub text: String,
    pub span: Span,
}

impl Obstacle {
    pub(super) fn new(what: &str, span: Span) -> Obstacle {
        Obstacle { text: format!("{what} cannot run on a GPU"), span }
    }
}

/// What the unit defined before the split.
pub(super) struct Unit<'a> {
    definitions: FxHashMap<SymbolId, Definition<'a>>,
    symbols: FxHashSet<SymbolId>,
}

#[derive(Clone, Copy)]
pub(super) enum Definition<'a> {
    Function(&'a Function),
    Global(&'a Global),
}

impl<'a> Unit<'a> {
    pub(super) fn new(functions: &'a [Function], globals: &'a [Global], symbols: &Symbols) -> Self {
        let functions = functions.iter().map(|function| (function.symbol, Definition::Function(function)));
        let globals = globals.iter().map(|global| (global.symbol, Definition::Global(global)));
        Unit { definitions: functions.chain(globals).collect(), symbols: symbols.iter().map(|(id, _)| id).collect() }
    }

    pub(super) fn definition(&self, symbol: SymbolId) -> Option<Definition<'a>> {
        self.definitions.get(&symbol).copied()
    }
}

#[derive(Default)]
pub(super) struct Survey {
    pub obstacle: Option<Obstacle>,
    /// Variables that no device has a copy of, each where it is first used. None is reported twice in a unit.
    pub mutable_globals: Vec<(SymbolId, Span)>,
    /// Some function that the region reaches has a parallel region.
    pub callees_fork: bool,
    /// It reaches a recursive function, or calls through a pointer.
    pub may_recurse: bool,
    /// What each function that it reaches calls by name.
    calls: FxHashMap<SymbolId, Vec<SymbolId>>,
}

/// What one body holds, without its callees.
#[derive(Default)]
struct Summary {
    obstacle: Option<Obstacle>,
    /// The symbols that need a copy on the device.
    references: Vec<(SymbolId, Span)>,
    forks: bool,
    callees: Vec<SymbolId>,
    calls_pointer: bool,
}

pub(super) struct Surveyor<'a> {
    unit: &'a Unit<'a>,
    summaries: FxHashMap<SymbolId, Summary>,
    reported: FxHashSet<SymbolId>,
}

impl<'a> Surveyor<'a> {
    pub(super) fn new(unit: &'a Unit<'a>) -> Self {
        Surveyor { unit, summaries: FxHashMap::default(), reported: FxHashSet::default() }
    }

    pub(super) fn region(&mut self, body: &Region, span: Span, values: &Values, symbols: &Symbols) -> Survey {
        let Summary { obstacle, references: mut queue, calls_pointer, .. } =
            Reader { unit: self.unit, values, symbols }.summary(body);
        let obstacle = obstacle.or_else(|| region_obstacle(body, span));
        let mut survey = Survey { obstacle, may_recurse: calls_pointer, ..Survey::default() };
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(&(symbol, span)) = queue.get(next) {
            next += 1;
            let symbol = symbols[symbol].alias_of.unwrap_or(symbol);
            if seen.insert(symbol) {
                let obstacle = self.reach(symbol, span, symbols, &mut survey, &mut queue);
                survey.obstacle = survey.obstacle.or(obstacle);
            }
        }
        survey.may_recurse |= recursion::has_cycle(&survey.calls);
        survey
    }

    /// Takes note of one symbol that is used at `span`, and queues those that it uses in turn.
    fn reach(
        &mut self,
        symbol: SymbolId,
        span: Span,
        symbols: &Symbols,
        survey: &mut Survey,
        queue: &mut Vec<(SymbolId, Span)>,
    ) -> Option<Obstacle> {
        let name = &symbols[symbol].name;
        match self.unit.definition(symbol) {
            Some(Definition::Function(function)) => {
                let summary = self.summaries.entry(symbol).or_insert_with(|| callee(function, self.unit, symbols));
                queue.extend(&summary.references);
                survey.callees_fork |= summary.forks;
                survey.may_recurse |= summary.calls_pointer;
                survey.calls.insert(symbol, summary.callees.clone());
                summary.obstacle.clone()
            }
            Some(Definition::Global(global)) if global.read_only || is_static_local(name) => {
                queue.extend(global.relocations.iter().map(|relocation| (relocation.symbol, span)));
                let is_packed = global.relocations.iter().any(|relocation| !relocation.offset.is_multiple_of(8));
                is_packed.then(|| Obstacle::new(&format!("code that uses the unaligned pointer in `{name}`"), span))
            }
            // The split itself made this symbol, for a construct inside the region.
            None if !self.unit.symbols.contains(&symbol) => Some(Obstacle::new("a nested `target` construct", span)),
            None if symbols[symbol].kind == SymbolKind::Function => {
                LibraryFunction::find(name).is_none().then(|| undefined(name, span))
            }
            _ => {
                survey.mutable_globals.extend(self.reported.insert(symbol).then_some((symbol, span)));
                None
            }
        }
    }
}

/// A static variable of a function has its name and a number. Only that function can name it, so a device can have
/// its own, which never needs to agree with the host's.
fn is_static_local(name: &str) -> bool {
    name.split_once('.').is_some_and(|(stem, _)| stem != "literal")
}

fn undefined(name: &str, span: Span) -> Obstacle {
    match Entry::ALL.iter().find(|entry| entry.symbol() == name) {
        // Any other shared storage whose size varies comes with an obstacle that is found first.
        Some(Entry::SharedAcquire) => Obstacle::new("`scan` among threads", span),
        Some(Entry::Error) => Obstacle::new("a directive that may report an error as it runs", span),
        Some(_) => Obstacle::new(&format!("this construct, which needs the host's `{name}`,"), span),
        None if let Some(routine) = name.strip_prefix(ROUTINE_PREFIX).filter(|name| name.starts_with("omp_")) => {
            Obstacle { text: format!("`{routine}` has no definition for the GPU"), span }
        }
        None => {
            let why = "device calls to other files and libraries are not implemented yet";
            Obstacle { text: format!("`{name}` is not defined in this file, and {why}"), span }
        }
    }
}

/// What only the region's own body can get wrong.
fn region_obstacle(body: &Region, span: Span) -> Option<Obstacle> {
    (body.parameters.len() > KERNEL_ARGUMENTS)
        .then(|| Obstacle::new(&format!("a region that uses more than {KERNEL_ARGUMENTS} variables"), span))
}

fn callee(function: &Function, unit: &Unit, symbols: &Symbols) -> Summary {
    let mut summary = Reader { unit, values: &function.values, symbols }.summary(&function.body);
    if function.signature.fixed.is_some() {
        let what = format!("the variadic function `{}`", symbols[function.symbol].name);
        summary.obstacle = Some(Obstacle::new(&what, function.span));
    }
    summary.obstacle = summary.obstacle.or_else(|| large::oversized(&function.body, &function.values));
    // Only a kernel knows the grid and the scratch space.
    function.body.walk(&mut |op| {
        if parallel_size(op, Level::Team).is_some()
            || team_partials(op).is_some()
            || matches!(shared_acquire(op, &function.values, symbols), Some((Level::Team, _)))
        {
            summary.obstacle.get_or_insert(Obstacle::new("`teams` outside the target region's own code", op.span));
        }
    });
    summary
}

/// Reads the ops of one body.
struct Reader<'a> {
    unit: &'a Unit<'a>,
    values: &'a Values,
    symbols: &'a Symbols,
}

impl Reader<'_> {
    fn summary(&self, body: &Region) -> Summary {
        let mut summary = Summary::default();
        body.walk(&mut |op| {
            summary.forks |= is_parallel(op);
            if let OpKind::Call { callee, .. } = op.kind {
                let callee = self.values.as_symbol(callee);
                summary.callees.extend(callee.map(|callee| self.symbols[callee].alias_of.unwrap_or(callee)));
                summary.calls_pointer |= callee.is_none();
            }
            if summary.obstacle.is_none() {
                summary.obstacle = self.unsupported(op).map(|what| Obstacle::new(&what, op.span));
            }
            let mut provided = self.provided(op);
            let mut refer = |value: &Value| {
                if provided.take_if(|provided| provided == value).is_none() {
                    summary.references.extend(self.values.as_symbol(*value).map(|symbol| (symbol, op.span)));
                }
            };
            op.operands(&mut refer);
            op.regions().into_iter().flat_map(|region| &region.yields).for_each(refer);
        });
        summary.obstacle = summary.obstacle.or_else(|| self.side_stack(body));
        summary
    }

    /// Some constructs use the side stack too, and are better named themselves. So this is asked last.
    fn side_stack(&self, body: &Region) -> Option<Obstacle> {
        let (mut array, mut mark) = (None, None);
        body.walk(&mut |op| match op.kind {
            OpKind::StackAllocate { .. } => _ = array.get_or_insert(op.span),
            OpKind::StackSave | OpKind::StackRestore { .. } => _ = mark.get_or_insert(op.span),
            _ => {}
        });
        array.or(mark).map(|span| Obstacle::new("an array whose length is not constant", span))
    }

    /// An operand that the device has without more ado: a lock, or a routine that is called as it should be.
    fn provided(&self, op: &Op) -> Option<Value> {
        match &op.kind {
            OpKind::Directive(directive) if let Construct::Critical { lock } = directive.construct => Some(lock),
            OpKind::Call { callee, signature, .. } => {
                let symbol = self.values.as_symbol(*callee)?;
                let name = &self.symbols[symbol].name;
                let is_provided = Routine::find(name, signature).is_some()
                    || Query::find(name, signature).is_some()
                    || shared_acquire(op, self.values, self.symbols).is_some()
                    || shared_release(op, self.values, self.symbols).is_some();
                let is_defined = self.unit.definition(symbol).is_some() || self.symbols[symbol].alias_of.is_some();
                (is_provided && !is_defined).then_some(*callee)
            }
            _ => None,
        }
    }

    fn unsupported(&self, op: &Op) -> Option<String> {
        let what = match &op.kind {
            OpKind::ThreadLocal { symbol } => {
                return Some(format!("code that uses the thread-local `{}`", self.symbols[*symbol].name));
            }
            OpKind::VaStart { .. } | OpKind::VaArg { .. } => "`va_arg`",
            OpKind::FrameAddress => "`__builtin_frame_address`",
            OpKind::ReturnAddress => "`__builtin_return_address`",
            OpKind::Call { callee, signature, .. } => return self.unsupported_call(*callee, signature),
            OpKind::Directive(directive) => match &directive.construct {
                Construct::Workshare(share) if share.ordered => "an `ordered` loop",
                Construct::Ordered => "`ordered`",
                Construct::Scan(_) => "`scan`",
                Construct::Task(task) if task.event.is_some() => "a task with `detach`",
                Construct::Task(_) => {
                    let mut copies =
                        directive.privates.iter().filter(|it| !matches!(it.sharing, Sharing::Reduction(_)));
                    copies.find(|private| self.values.as_constant(private.object.count).is_none())?;
                    "a task's copy of an array whose length is not constant"
                }
                Construct::Target { .. } => "a nested `target` construct",
                _ => return None,
            },
            OpKind::Standalone(standalone) => match &**standalone {
                Standalone::Barrier | Standalone::Taskwait | Standalone::Taskyield => return None,
                Standalone::Cancel { .. } | Standalone::Leave => "cancellation",
                Standalone::Reduce { partials, .. } => {
                    let partial = partials.iter().find(|it| self.values.as_constant(it.object.count).is_none())?;
                    let name = source_name(self.values, partial.object.address);
                    return Some(format!("a `reduction` of `{name}` over a length that is not constant"));
                }
                Standalone::Data { .. } | Standalone::Append { .. } => "a nested `target` construct",
                Standalone::Wait { .. } => "`wait`",
                Standalone::Sink { .. } | Standalone::Source => "`ordered`",
            },
            _ => return None,
        };
        Some(what.to_owned())
    }

    /// A host forgives a call that does not match the definition. PTX does not.
    fn unsupported_call(&self, callee: Value, signature: &Signature) -> Option<String> {
        let symbol = self.values.as_symbol(callee)?;
        if [Entry::DoacrossWait, Entry::DoacrossPost].iter().any(|entry| entry.symbol() == self.symbols[symbol].name) {
            return Some("`ordered` with a doacross dependence".to_owned());
        }
        let defined = match self.unit.definition(self.symbols[symbol].alias_of.unwrap_or(symbol)) {
            Some(Definition::Function(function)) => &function.signature,
            Some(Definition::Global(_)) => return Some("a call of a variable".to_owned()),
            None => &LibraryFunction::find(&self.symbols[symbol].name)?.signature(),
        };
        let shape = |signature: &Signature| -> Vec<_> {
            let is_aggregate = |passing: &Passing| matches!(passing, Passing::Aggregate(_));
            let all = signature.result.iter().chain(&signature.parameters);
            all.map(|passing| (passing.value_type(), is_aggregate(passing))).collect()
        };
        let matches = shape(signature) == shape(defined) && signature.result.is_some() == defined.result.is_some();
        (!matches && defined.fixed.is_none())
            .then(|| format!("a call of `{}` that does not match its definition", self.symbols[symbol].name))
    }
}
