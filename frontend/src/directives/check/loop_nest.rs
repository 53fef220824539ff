//! Finds the loops that a directive applies to, and checks the nest as a whole (4.4).
//!
//! The walk goes down with the number of loops that are still wanted. A `for` statement supplies one. A
//! transformation supplies the loops that it generates, and wants those that it consumes.

use rustc_hash::FxHashMap;

use super::nesting::Region;
use super::ordered::Ordering;
use super::{DirectiveChecker, Line, kinds};
use crate::ast::{ExprId, ExprKind, Node, StmtId, StmtKind, VariableId};
use crate::diagnostic::Diagnostic;
use crate::directives::table::ClauseKind;
use crate::directives::{ConstructKind, LoopHeader, Transformation};
use crate::span::Span;

pub(super) struct Nest {
    /// The outermost loop, or the transformation of it.
    pub root: StmtId,
    /// Outermost first.
    pub counters: Vec<VariableId>,
    pub innermost_body: StmtId,
}

/// What the walk has found so far.
#[derive(Default)]
struct Found {
    loops: Vec<(StmtId, LoopHeader)>,
    /// Statements that lie between two loops of the nest.
    intervening: Vec<StmtId>,
    is_transformed: bool,
}

/// The clause or directive that asks for the loops, for messages.
struct Request {
    text: String,
    span: Span,
    depth: usize,
}

impl Transformation {
    /// How many loops it takes, and how many it leaves in their place.
    fn consumed_and_generated(&self) -> (usize, usize) {
        match self {
            Transformation::Tile(sizes) => (sizes.len(), 2 * sizes.len()),
            Transformation::Interchange(order) => (order.len(), order.len()),
            Transformation::Reverse | Transformation::UnrollPartial(_) => (1, 1),
            Transformation::UnrollFull => (1, 0),
        }
    }
}

impl DirectiveChecker<'_, '_> {
    pub(super) fn loop_nest(
        &mut self,
        line: &Line,
        kind: &ConstructKind,
        body: StmtId,
        region: &Region,
    ) -> Option<Nest> {
        let request = self.request(line, kind, region)?;
        let root = self.without_braces(body);
        if !self.is_loop(root) {
            let message = format!("`{}` must be followed by a `for` loop", line.directive);
            let error = kinds::MISSING_LOOP.at(self.unit[body].span, message).related(line.span, "the directive");
            return self.fail(error.help("write the loop as `for (int i = start; i < bound; i++)`"));
        }
        let mut found = Found { is_transformed: matches!(kind, ConstructKind::Transform(_)), ..Found::default() };
        let innermost_body = self.descend(line, &request, root, &mut found)?;
        let is_doacross = matches!(region.ordering, Ordering::Doacross(_));
        if is_doacross && found.is_transformed {
            return self.fail(
                kinds::INVALID_LOOP_NEST
                    .at(request.span, format!("`{}` cannot apply to transformed loops", request.text)),
            );
        }
        let must_be_regular = found.is_transformed || is_doacross || !region.separators.is_empty();
        let fault = (self.intervening_fault(&found, must_be_regular, line))
            .or_else(|| self.dependence_fault(&found, must_be_regular, region, root))
            .or_else(|| self.full_unroll_fault(line, &found));
        if let Some(fault) = fault {
            return self.fail(fault);
        }
        self.warn_of_changed_headers(&found, root);
        let counters = found.loops.iter().map(|(_, header)| header.counter).collect();
        self.unit.loop_headers.extend(found.loops);
        Some(Nest { root, counters, innermost_body })
    }

    fn request(&mut self, line: &Line, kind: &ConstructKind, region: &Region) -> Option<Request> {
        let by_clause = |kind: ClauseKind, depth: u32| {
            Some(Request {
                text: format!("{}({depth})", kind.spelling()),
                span: line.find(kind)?.span,
                depth: depth as usize,
            })
        };
        let by_directive = |depth| Request { text: line.directive.to_string(), span: line.span, depth };
        match (kind, region.ordering) {
            (ConstructKind::Loop(shared), Ordering::Doacross(depth)) if depth < shared.collapse => {
                let message = format!("`ordered({depth})` must cover all the loops of `collapse({})`", shared.collapse);
                self.fail(kinds::CONFLICTING_CLAUSES.at(by_clause(ClauseKind::Ordered, depth)?.span, message))
            }
            (_, Ordering::Doacross(depth)) => by_clause(ClauseKind::Ordered, depth),
            (ConstructKind::Loop(shared), _) => {
                by_clause(ClauseKind::Collapse, shared.collapse).or(Some(by_directive(1)))
            }
            (ConstructKind::Transform(transformation), _) => {
                Some(by_directive(transformation.consumed_and_generated().0))
            }
            _ => None,
        }
    }

    /// Returns the body of the last loop.
    fn descend(&mut self, line: &Line, request: &Request, mut statement: StmtId, found: &mut Found) -> Option<StmtId> {
        let mut wanted = request.depth;
        loop {
            if let Some((transformation, body)) = self.as_transformation(statement) {
                let (consumed, generated) = transformation.consumed_and_generated();
                let is_unrolled =
                    matches!(transformation, Transformation::UnrollFull | Transformation::UnrollPartial(_));
                if is_unrolled && wanted > generated {
                    let left = if generated == 0 { "no loop" } else { "only one loop" };
                    let message = format!("`{}` needs more loops than `unroll` leaves", request.text);
                    return self.fail(
                        kinds::MISSING_LOOP
                            .at(request.span, message)
                            .related(self.unit[statement].span, format!("this leaves {left}")),
                    );
                }
                wanted = consumed + wanted.saturating_sub(generated);
                found.is_transformed = true;
                statement = body;
                continue;
            }
            wanted -= 1;
            found.loops.push((statement, self.loop_header(line, statement, wanted == 0)?));
            let StmtKind::For { body, .. } = self.unit[statement].kind else { return None };
            if wanted == 0 {
                return Some(body);
            }
            statement = self.next_loop(request, body, found)?;
        }
    }

    /// The one loop in a body, within any number of blocks.
    fn next_loop(&mut self, request: &Request, body: StmtId, found: &mut Found) -> Option<StmtId> {
        let (mut pending, mut loops) = (vec![body], Vec::new());
        while let Some(statement) = pending.pop() {
            match &self.unit[statement].kind {
                StmtKind::Block(block) => pending.extend(block.statements.iter().rev()),
                _ if self.is_loop(statement) => loops.push(statement),
                _ => found.intervening.push(statement),
            }
        }
        let error = |message: String| kinds::MISSING_LOOP.at(request.span, message);
        match loops[..] {
            [only] => Some(only),
            [] => {
                let message = format!("`{}` needs {} nested loops, and there are too few", request.text, request.depth);
                self.fail(error(message).related(self.unit[body].span, "there is no `for` loop directly in here"))
            }
            [first, second, ..] => {
                let error = error(format!("`{}` needs one loop at each level, and here are two", request.text));
                self.fail(
                    error
                        .related(self.unit[first].span, "one loop")
                        .related(self.unit[second].span, "another beside it"),
                )
            }
        }
    }

    fn is_loop(&self, statement: StmtId) -> bool {
        matches!(self.unit[statement].kind, StmtKind::For { .. }) || self.as_transformation(statement).is_some()
    }

    fn as_transformation(&self, statement: StmtId) -> Option<(&Transformation, StmtId)> {
        let construct = self.as_construct(statement)?;
        if let ConstructKind::Transform(transformation) = &construct.kind {
            Some((transformation, construct.body?))
        } else {
            None
        }
    }

    /// Code between two loops may run any number of times, so it must be simple.
    fn intervening_fault(&self, found: &Found, must_be_regular: bool, line: &Line) -> Option<Diagnostic> {
        let forbidden = |node| {
            let Node::Stmt(statement) = node else { return None };
            let what = match self.unit[statement].kind {
                _ if must_be_regular => "code",
                StmtKind::Construct(_) => "a directive",
                StmtKind::Label(label) if self.unit[label].name.is_some() => "a label",
                StmtKind::Declare { variable, .. } if self.unit.types.size_of(self.unit[variable].ty).is_none() => {
                    "a variable-length array"
                }
                _ => return None,
            };
            Some((what, self.unit[statement].span))
        };
        let (what, span) =
            found.intervening.iter().find_map(|&statement| self.find(Node::Stmt(statement), forbidden))?;
        let error = kinds::INVALID_LOOP_NEST
            .at(span, format!("{what} cannot stand between the loops of this `{}`", line.directive));
        Some(error.related(line.span, "the directive").help("move it into the innermost loop"))
    }

    /// The iterations must be known before the nest starts, so its counters and headers may not depend on what it does.
    fn dependence_fault(
        &self,
        found: &Found,
        must_be_regular: bool,
        region: &Region,
        root: StmtId,
    ) -> Option<Diagnostic> {
        let assigned = self.assignments(root, found);
        let mut depths: FxHashMap<VariableId, usize> = FxHashMap::default();
        for (depth, (statement, header)) in found.loops.iter().enumerate() {
            let is_reused = depths.insert(header.counter, depth).is_some();
            if let Some(span) =
                assigned.get(&header.counter).copied().or(is_reused.then_some(self.unit[*statement].span))
            {
                let message =
                    format!("the loop's counter `{}` is changed inside the loop", self.variable_name(header.counter));
                let error = kinds::INVALID_LOOP_NEST
                    .at(span, message)
                    .related(region.span, "this shares out the counter's values in advance");
                return Some(error.help("use another variable here"));
            }
        }
        for (depth, (_, header)) in found.loops.iter().enumerate() {
            for (part, value) in [("start", header.start), ("bound", header.bound), ("step", header.step)] {
                let fault = self.find(Node::Expr(value), |node| {
                    let Node::Expr(place) = node else { return None };
                    let variable = self.as_variable(place).filter(|&variable| self.unit[variable].name.is_some())?;
                    let is_declared_inside = variable.as_u32() as usize >= region.first_variable;
                    let problem = match depths.get(&variable) {
                        Some(&outer) if outer < depth && part != "step" && !must_be_regular => return None,
                        Some(&outer) if outer < depth => {
                            "is the counter of an outer loop, and this nest must be rectangular"
                        }
                        Some(_) => "is a counter of this loop or of one inside it",
                        None if is_declared_inside && !self.is_declared_in(value, variable) => {
                            "is declared inside the nest"
                        }
                        None => return None,
                    };
                    let message =
                        format!("the loop's {part} cannot use `{}`, which {problem}", self.variable_name(variable));
                    let error = kinds::INVALID_LOOP_NEST
                        .at(self.unit[place].span, message)
                        .related(region.span, "the directive");
                    Some(error)
                });
                if fault.is_some() {
                    return fault;
                }
            }
        }
        None
    }

    /// OpenMP does not say which value counts then. Other compilers take the first, as we do, and programs rely on it.
    fn warn_of_changed_headers(&mut self, found: &Found, root: StmtId) {
        let assigned = self.assignments(root, found);
        for (_, header) in &found.loops {
            for (part, value) in [("start", header.start), ("bound", header.bound), ("step", header.step)] {
                let changed = self.find(Node::Expr(value), |node| {
                    let Node::Expr(place) = node else { return None };
                    let variable = self.as_variable(place).filter(|&variable| self.unit[variable].name.is_some())?;
                    Some((place, variable, *assigned.get(&variable)?))
                });
                if let Some((place, variable, change)) = changed {
                    let message =
                        format!("the loop's {part} uses `{}`, which the nest changes", self.variable_name(variable));
                    let warning = kinds::CHANGED_LOOP_HEADER.at(self.unit[place].span, message);
                    let warning = warning.related(change, "it is changed here");
                    self.report(warning.note("the iterations are counted before the nest starts"));
                }
            }
        }
    }

    /// A statement expression in a header, as from a `MIN` macro, may have variables of its own.
    fn is_declared_in(&self, value: ExprId, variable: VariableId) -> bool {
        let declares = |node| matches!(node, Node::Stmt(s) if matches!(self.unit[s].kind, StmtKind::Declare { variable: v, .. } if v == variable));
        self.find(Node::Expr(value), |node| declares(node).then_some(())).is_some()
    }

    /// Where each variable is first assigned in the nest, apart from the headers' own starts and increments and
    /// assignments to the private copies of inner constructs.
    fn assignments(&self, root: StmtId, found: &Found) -> FxHashMap<VariableId, Span> {
        let mut assigned = FxHashMap::default();
        let mut pending = vec![(Node::Stmt(root), Vec::new())];
        while let Some((node, mut hidden)) = pending.pop() {
            match node {
                Node::Stmt(id) => match self.unit[id].kind {
                    StmtKind::For { body, .. } if found.loops.iter().any(|&(statement, _)| statement == id) => {
                        pending.push((Node::Stmt(body), hidden));
                        continue;
                    }
                    StmtKind::Construct(construct) => {
                        let copies =
                            self.unit[construct].privates.iter().filter(|private| !private.sharing.writes_back());
                        hidden.extend(copies.map(|private| private.variable));
                    }
                    _ => {}
                },
                Node::Expr(id) => {
                    if let ExprKind::Assign { place, .. } | ExprKind::CompoundAssign { place, .. } = self.unit[id].kind
                        && let Some(variable) = self.as_variable(place).filter(|variable| !hidden.contains(variable))
                    {
                        // Children are visited last first, so the earliest assignment is the one that stays.
                        assigned.insert(variable, self.unit[id].span);
                    }
                }
            }
            self.unit.for_each_child(node, |child| pending.push((child, hidden.clone())));
        }
        assigned
    }

    fn full_unroll_fault(&mut self, line: &Line, found: &Found) -> Option<Diagnostic> {
        let clause = line.find(ClauseKind::Full)?;
        let parts = found.loops.iter().flat_map(|(_, header)| [header.start, header.bound, header.step]);
        let variable = parts.into_iter().find(|&part| self.integer_value(part).is_none())?;
        let error = kinds::INVALID_LOOP_NEST
            .at(self.unit[variable].span, "`unroll full` needs a constant number of iterations");
        Some(error.label("this is not a constant").related(clause.span, "the clause").help("use `unroll partial(n)`"))
    }
}
