//! Cuts a `kernels` region into launches (2.5.2): one for each loop nest, and one for the code between two nests.
//!
//! ~~~text
//! kernels copy(a) {               data copy(a) create(t) {
//!   int t = a[0];                   launch of one gang    { t = a[0]; }
//!   loop independent                launch of many gangs  { loop gang worker vector ... }
//!   for (...) a[i] += t;            launch, if proved     { loop ... }
//!   for (...) a[i] += a[i - 1];   }
//! }
//! ~~~
//!
//! The region means what its code means when it runs in order. The end of a launch is where gangs wait for each other.

use rustc_hash::FxHashSet;

use super::super::nesting::Region;
use super::super::uses::Use;
use super::super::{DirectiveChecker, Line};
use super::accesses::Accesses;
use super::compute::Launch;
use crate::ast::{Block, Callee, ExprId, ExprKind, Node, StmtId, StmtKind, VariableId, Walk};
use crate::directives::{ConstructKind, Levels, Loop, LoopHeader, Offload, Private, Queue, Queueing, Shape, Sharing};
use crate::types::{Qualifiers, TypeId};

/// A region's statements, without the braces that only group them.
#[derive(Default)]
struct Cut {
    /// What those braces declare.
    variables: Vec<VariableId>,
    /// A loop nest stands alone.
    parts: Vec<Vec<StmtId>>,
}

/// What the launches of one region have in common.
struct Kernels<'k> {
    line: &'k Line<'k>,
    shape: Shape,
    accesses: Accesses,
    first_variable: usize,
}

impl DirectiveChecker<'_, '_> {
    pub(super) fn kernels(
        &mut self,
        line: &Line,
        mut offload: Offload,
        shape: Shape,
        body: StmtId,
        region: &Region,
    ) -> StmtId {
        let (accesses, first_variable) = (self.accesses(body), region.first_variable);
        let Cut { variables, mut parts } = self
            .cut_into_parts(body, &accesses, first_variable)
            .unwrap_or(Cut { variables: Vec::new(), parts: vec![vec![body]] });
        let mut kernels = Kernels { line, shape, accesses, first_variable };
        if parts.len() <= 1 {
            return self.kernel(&kernels, offload, parts.pop().unwrap_or_default(), variables, &FxHashSet::default());
        }

        kernels.shape = shape.map(|size| size.map(|size| self.fixed(size)));
        offload.condition = offload.condition.map(|condition| self.fixed(condition));
        if let Some(Queue::Numbered(number)) = &mut offload.queueing.queue {
            *number = self.fixed(*number);
        }
        let (shared, temporaries) = self.map_for_all_parts(&kernels, &mut offload, body, variables);
        let queueing = Queueing { queue: offload.queueing.queue, awaited: Vec::new() };
        let inner = Offload { condition: offload.condition, queueing, ..Offload::default() };
        let (is_shared, errors) = (shared.iter().copied().collect(), self.error_count());
        let mut statements = Vec::new();
        for part in parts {
            statements.push(self.kernel(&kernels, inner.clone(), part, temporaries.clone(), &is_shared));
            if self.error_count() > errors {
                break;
            }
        }
        let launches = self.block(Block { variables: Vec::new(), statements }, line.span);
        let kind = ConstructKind::TargetData { offload, use_device: Vec::new() };
        let data = self.enclose(line, kind, Vec::new(), Some(launches), usize::MAX);
        self.block(Block { variables: shared, statements: vec![data] }, line.span)
    }

    /// Gives nothing if the parts would have to pass something on that only lives within one launch.
    fn cut_into_parts(&self, body: StmtId, accesses: &Accesses, first_variable: usize) -> Option<Cut> {
        let (mut cut, mut pending, mut is_after_loop) = (Cut::default(), vec![body], true);
        while let Some(statement) = pending.pop() {
            match &self.unit[statement].kind {
                StmtKind::Block(block) => {
                    cut.variables.extend(&block.variables);
                    pending.extend(block.statements.iter().rev());
                }
                StmtKind::Declare { initializer: None, .. } => {}
                _ => {
                    let is_loop = self.is_loop_nest(statement);
                    if std::mem::replace(&mut is_after_loop, is_loop) || is_loop {
                        cut.parts.push(Vec::new());
                    }
                    cut.parts.last_mut()?.push(statement);
                }
            }
        }
        let ties_parts = |node| match node {
            Node::Stmt(id) => matches!(self.unit[id].kind, StmtKind::Goto(_)),
            Node::Expr(id) => {
                matches!(self.unit[id].kind, ExprKind::CompoundLiteral { variable, .. } if cut.variables.contains(&variable))
            }
        };
        let moves_pointer = accesses.list.iter().any(|(variable, access)| {
            let is_outer = (variable.as_u32() as usize) < first_variable;
            is_outer && access.may_change() && self.unit.types.is_pointer(self.unit[*variable].ty)
        });
        let is_sized = |&variable: &VariableId| {
            let ty = self.unit[variable].ty;
            self.unit.types.size_of(ty).is_some() && self.unit.types.extent_variables(ty).next().is_none()
        };
        let is_tied = moves_pointer || self.find(Node::Stmt(body), |node| ties_parts(node).then_some(())).is_some();
        (cut.variables.iter().all(is_sized) && (cut.parts.len() <= 1 || !is_tied)).then_some(cut)
    }

    fn is_loop_nest(&self, statement: StmtId) -> bool {
        let is_loop = |kind: &ConstructKind| matches!(kind, ConstructKind::Loop(_) | ConstructKind::Scope { .. });
        matches!(self.unit[statement].kind, StmtKind::For { .. })
            || self.as_construct(statement).is_some_and(|construct| is_loop(&construct.kind))
    }

    /// Keeps on the device, from the first launch to the last, all that any of them uses. Divides the region's own
    /// variables into those that are kept too, and the temporaries of single expressions.
    fn map_for_all_parts(
        &mut self,
        kernels: &Kernels,
        offload: &mut Offload,
        body: StmtId,
        variables: Vec<VariableId>,
    ) -> (Vec<VariableId>, Vec<VariableId>) {
        let (uses, written) = (self.free_variables(Some(body), kernels.first_variable), offload.maps.len());
        self.complete_data((&mut offload.maps, &mut Vec::new()), &uses, &kernels.accesses, &[]);
        let mut declared = FxHashSet::default();
        self.unit.walk(Node::Stmt(body), |node| {
            if let Node::Stmt(id) = node
                && let StmtKind::Declare { variable, .. } = self.unit[id].kind
            {
                declared.insert(variable);
            }
            Walk::Children
        });
        let (shared, temporaries): (Vec<_>, Vec<_>) = variables.into_iter().partition(|it| declared.contains(it));
        for &variable in &shared {
            let (span, text) = (self.unit[variable].span, self.variable_name(variable));
            let item = self.whole(variable, span);
            offload.maps.push(self.unwritten_map(item, "alloc", format!("implicit create({text})")));
        }
        for map in &offload.maps[written..] {
            if let Some(root) = self.base_variable(map.item.base)
                && let Some(enclosing) = self.directives.openacc.enclosing.last_mut()
            {
                enclosing.visible.maps.entry(root).or_default().push(map.clone());
            }
        }
        (shared, temporaries)
    }

    /// The launch of some statements, which have `variables` of their own and share others with the other launches.
    fn kernel(
        &mut self,
        kernels: &Kernels,
        offload: Offload,
        mut statements: Vec<StmtId>,
        variables: Vec<VariableId>,
        shared: &FxHashSet<VariableId>,
    ) -> StmtId {
        let span = statements.first().map_or(kernels.line.span, |&first| self.unit[first].span);
        let whole = self.block(Block { variables: Vec::new(), statements: statements.clone() }, span);
        self.take_gangs_from_inner_loops(whole, true);
        self.remark_on_loops(whole);
        // Messages and the kernel's name then point to this part.
        let line = Line { span, clauses: Vec::new(), ..*kernels.line };
        if let [only] = &mut statements[..] {
            *only = self.offer_for_proof(&line, kernels, *only).unwrap_or(*only);
        }
        let initialized = statements.iter().filter_map(|&statement| match self.unit[statement].kind {
            StmtKind::Declare { variable, .. } => Some(Use { variable, span, touches_original: true }),
            _ => None,
        });
        let mut uses: Vec<_> = initialized.filter(|used| shared.contains(&used.variable)).collect();
        let body = self.block(Block { variables, statements }, span);
        let own = self.free_variables(Some(body), usize::MAX).into_iter().filter(|it| shared.contains(&it.variable));
        uses.extend(own.chain(self.free_variables(Some(body), kernels.first_variable)));
        let shape = self.kernel_shape(kernels, body);
        self.launch(
            &line,
            Launch {
                offload,
                shape,
                privates: Vec::new(),
                results: Vec::new(),
                body,
                uses,
                first_variable: kernels.first_variable,
            },
        )
    }

    /// The sizes on the loops, where the host can work them out, and else those on the region.
    fn kernel_shape(&mut self, kernels: &Kernels, body: StmtId) -> Shape {
        let is_known = |&size: &ExprId| {
            self.is_pure(size)
                && self.uses_in(size).iter().all(|it| (it.variable.as_u32() as usize) < kernels.first_variable)
        };
        let (mut shape, mut used) = (kernels.shape, Levels::empty());
        for id in self.loops_within(body) {
            let ConstructKind::Loop(shared) = &self.unit[id].kind else { continue };
            used |= shared.levels();
            let asked = self.directives.openacc.loop_shapes.get(&id).copied().unwrap_or_default();
            shape.iter_mut().zip(asked).for_each(|(size, asked)| *size = asked.filter(is_known).or(*size));
        }
        if !used.contains(Levels::GANG) {
            shape[0] = Some(self.integer(1, TypeId::INT, kernels.line.span));
        }
        shape
    }

    /// Makes a `for` statement with no directive an `auto` loop, if counting its iterations first cannot change them.
    fn offer_for_proof(&mut self, line: &Line, kernels: &Kernels, statement: StmtId) -> Option<StmtId> {
        let StmtKind::For { ref init, body, .. } = self.unit[statement].kind else { return None };
        let declared = init.variables.clone();
        let diagnostics = std::mem::take(self.diagnostics);
        let header = self.loop_header(line, statement, true);
        *self.diagnostics = diagnostics;

        let levels = self.levels_within(body).above();
        let Some(header) = header.filter(|header| !levels.is_empty() && self.is_counted(header, body, kernels)) else {
            let why = match levels.is_empty() {
                true => "a routine that it calls uses every level of parallelism",
                false => "its iterations cannot be counted before it starts",
            };
            self.unit.remarks.push((line.span, format!("loop runs in order: {why}")));
            return None;
        };
        self.unit.loop_headers.insert(statement, header);
        let first_variable = self.first_declared(statement);
        let counter = Private::new(header.counter, Sharing::Copy { first: false, last: true });
        let mut privates = if declared.contains(&header.counter) { Vec::new() } else { vec![counter] };
        self.add_implicit_privates(&mut privates, body, true, first_variable);
        let shared = Loop { collapse: 1, if_independent: true, ..Loop::default() }.with_levels(levels);
        Some(self.enclose(line, ConstructKind::Loop(Box::new(shared)), privates, Some(statement), first_variable))
    }

    fn is_counted(&self, header: &LoopHeader, body: StmtId, kernels: &Kernels) -> bool {
        let within = self.accesses(body);
        let calls_own_code = |node| match node {
            Node::Expr(id) => match self.unit[id].kind {
                ExprKind::Call { callee: Callee::Direct(it), .. } if self.sources.is_system(self.unit[it].span) => None,
                ExprKind::Call { .. } => Some(()),
                _ => None,
            },
            Node::Stmt(_) => None,
        };
        let is_steady = |variable: VariableId| {
            !within.of(variable).may_change()
                && !kernels.accesses.of(variable).escapes
                && !self.unit.types[self.unit[variable].ty].qualifiers.contains(Qualifiers::VOLATILE)
                && (self.unit[variable].global().is_none()
                    || self.is_const(variable)
                    || self.find(Node::Stmt(body), calls_own_code).is_none())
        };
        let bound = self.uses_in(header.bound);
        // A narrow counter may wrap around.
        self.unit.types.size_of(self.unit[header.counter].ty) >= Some(4)
            && [header.start, header.bound].into_iter().all(|part| self.is_pure(part))
            && self.is_constant(header.step)
            && is_steady(header.counter)
            && bound.iter().all(|used| used.variable != header.counter && is_steady(used.variable))
            && self.uses_in(header.start).iter().all(|used| used.variable != header.counter)
            && !self.may_leave(body)
    }

    /// Whether an expression is only arithmetic on constants and whole variables.
    fn is_pure(&self, value: ExprId) -> bool {
        use ExprKind::*;
        let is_allowed = |node| {
            matches!(node, Node::Expr(id) if matches!(self.unit[id].kind,
            Integer(_) | Variable(_) | Load(_) | Convert(_) | Decay(_) | Unary { .. } | Binary { .. } | PointerOffset { .. }))
        };
        self.find(Node::Expr(value), |node| (!is_allowed(node)).then_some(())).is_none()
    }

    /// Whether a loop's body has a jump that may cross its edge.
    fn may_leave(&self, body: StmtId) -> bool {
        let mut pending = vec![(Node::Stmt(body), false)];
        while let Some((node, mut catches_break)) = pending.pop() {
            if let Node::Stmt(id) = node {
                match self.unit[id].kind {
                    StmtKind::Break if !catches_break => return true,
                    StmtKind::Goto(_) | StmtKind::ComputedGoto(_) | StmtKind::Return(_) => return true,
                    StmtKind::For { .. }
                    | StmtKind::While { .. }
                    | StmtKind::DoWhile { .. }
                    | StmtKind::Switch { .. } => catches_break = true,
                    _ => {}
                }
            }
            self.unit.for_each_child(node, |child| pending.push((child, catches_break)));
        }
        false
    }

    /// The lowest number of a variable that a statement declares.
    fn first_declared(&self, statement: StmtId) -> usize {
        let mut first = usize::MAX;
        self.unit.walk(Node::Stmt(statement), |node| {
            if let Node::Stmt(id) = node
                && let StmtKind::Block(block) | StmtKind::For { init: block, .. } = &self.unit[id].kind
            {
                first = block.variables.iter().fold(first, |first, variable| first.min(variable.as_u32() as usize));
            }
            Walk::Children
        });
        first
    }
}
