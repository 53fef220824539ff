//! Which levels of parallelism a loop gets (2.9.2 to 2.9.6).
//!
//! A loop that names none is given its levels when it ends, since those of the loops and calls within it are known
//! by then. The outermost such loop takes all that are left, and each one within it takes one, from the inside out:
//!
//! ~~~text
//! loop                  gang worker vector
//! loop, loop            gang worker | vector
//! loop, loop, loop      gang | worker | vector
//! loop gang, loop       gang | worker vector
//! ~~~

use super::super::{DirectiveChecker, kinds};
use super::loops::{Independence, Plan};
use crate::ast::{Callee, ConstructId, ExprKind, Node, StmtId, Walk};
use crate::directives::table::Leaf;
use crate::directives::{ConstructKind, Levels, Loop};
use crate::span::Span;

impl Levels {
    pub(super) fn outermost(self) -> Levels {
        self.iter().next().unwrap_or_default()
    }

    fn innermost(self) -> Levels {
        self.iter().last().unwrap_or_default()
    }

    /// The levels that lie within all of these.
    pub(super) fn below(self) -> Levels {
        Levels::all().iter().filter(|level| level.bits() > self.bits()).collect()
    }

    /// The levels that lie around all of these.
    pub(super) fn above(self) -> Levels {
        Levels::all().iter().take_while(|&level| !self.contains(level)).collect()
    }

    /// As the clauses spell them.
    pub(super) fn words(self) -> String {
        let words: Vec<_> = self.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        if words.is_empty() { "seq".to_owned() } else { words.join(" ") }
    }
}

impl Loop {
    pub(super) fn levels(&self) -> Levels {
        let shared = [self.teams, self.workers, self.lanes];
        Levels::all().iter().zip(shared).filter_map(|(level, is_shared)| is_shared.then_some(level)).collect()
    }

    pub(super) fn with_levels(self, levels: Levels) -> Loop {
        let [teams, workers, lanes] =
            [Levels::GANG, Levels::WORKER, Levels::VECTOR].map(|level| levels.contains(level));
        Loop { teams, workers, lanes, ..self }
    }
}

/// A loop, or a call of a routine, that needs some levels to be idle.
struct Demand {
    levels: Levels,
    span: Span,
    /// For a call.
    routine: Option<String>,
}

impl DirectiveChecker<'_, '_> {
    /// The levels of the innermost enclosing loop, whose statement is `body`. It may not choose any in `barred`.
    pub(super) fn choose_levels(&mut self, plan: &Plan, body: StmtId, barred: Levels, span: Span) -> Levels {
        if !plan.named.is_empty() {
            let message = format!("a `{}` loop", plan.named.innermost().words());
            self.check_demands(body, plan.named.below(), &message, span);
            return plan.named;
        }
        if plan.independence == Independence::Sequential || self.compute_leaf() == Some(Leaf::AccSerial) {
            return Levels::empty();
        }
        let (free, is_led) = self.free_levels();
        let available = (free & self.levels_within(body).above()) - barred;
        if is_led { available.innermost() } else { available }
    }

    /// The levels that the loops around the innermost leave to it, and whether one of them will take what it leaves.
    fn free_levels(&self) -> (Levels, bool) {
        let all = if self.compute_leaf().is_some() { Levels::all() } else { self.routine_levels() };
        let (mut free, mut is_led) = (all, false);
        let enclosing = &self.directives.openacc.enclosing;
        for outer in enclosing[..enclosing.len() - 1].iter().filter_map(|outer| outer.plan.as_ref()) {
            match outer.independence {
                _ if !outer.named.is_empty() => (free, is_led) = (all & outer.named.below(), false),
                // It may well run in order, so it keeps only one level from the loops within.
                Independence::Unproved => free -= free.outermost(),
                Independence::Asserted if !is_led => (free, is_led) = (free - free.outermost(), true),
                Independence::Asserted | Independence::Sequential => {}
            }
        }
        (free, is_led)
    }

    /// The levels that the loops and the called routines in a statement use.
    pub(super) fn levels_within(&self, statement: StmtId) -> Levels {
        self.demands(statement).into_iter().map(|demand| demand.levels).collect()
    }

    /// Reports what needs other levels than the `idle` ones of a place, which is described and stands at `span`.
    pub(super) fn check_demands(&mut self, statement: StmtId, idle: Levels, place: &str, span: Span) {
        let Some(demand) = self.demands(statement).into_iter().find(|demand| !idle.contains(demand.levels)) else {
            return;
        };
        let level = demand.levels.outermost().words();
        let message = match demand.routine {
            Some(name) => format!("the `{level}` routine `{name}` cannot be called in {place}"),
            None => format!("a `{level}` loop cannot be nested in {place}"),
        };
        let error = kinds::INVALID_NESTING.at(demand.span, message).related(span, "the enclosing directive");
        self.report(error.note("each level is used once, in the order `gang`, `worker`, `vector`"));
    }

    fn demands(&self, statement: StmtId) -> Vec<Demand> {
        let mut demands = Vec::new();
        self.unit.walk(Node::Stmt(statement), |node| {
            match node {
                Node::Stmt(statement) => match self.as_construct(statement).map(|it| (&it.kind, it.span)) {
                    Some((ConstructKind::Loop(shared), span)) => {
                        demands.push(Demand { levels: shared.levels(), span, routine: None })
                    }
                    Some((ConstructKind::Target(_), _)) => return Walk::Skip,
                    _ => {}
                },
                Node::Expr(call) => {
                    if let ExprKind::Call { callee: Callee::Direct(function), .. } = self.unit[call].kind
                        && let Some(routine) = self.directives.openacc.routines.get(&function)
                    {
                        let (span, name) = (self.unit[call].span, self.text(self.unit[function].name));
                        demands.push(Demand { levels: routine.levels, span, routine: Some(name) });
                    }
                }
            }
            Walk::Children
        });
        demands
    }

    /// Says for `-Rpass` how each loop in a statement will run. The midend speaks for those that wait for proof.
    pub(super) fn remark_on_loops(&mut self, statement: StmtId) {
        for id in self.loops_within(statement) {
            let ConstructKind::Loop(shared) = &self.unit[id].kind else { continue };
            let text = match shared.levels() {
                levels if levels.is_empty() => "loop runs in order: no level of parallelism is open to it".to_owned(),
                _ if shared.if_independent => continue,
                levels => {
                    format!("loop runs in parallel as `{}`: the program asserts its independence", levels.words())
                }
            };
            let span = self.unit[id].span;
            self.unit.remarks.push((span, text));
        }
    }

    /// The OpenACC loops in a statement, outermost first, apart from those of a compute construct within it.
    pub(super) fn loops_within(&self, statement: StmtId) -> Vec<ConstructId> {
        let mut loops = Vec::new();
        self.unit.walk(Node::Stmt(statement), |node| {
            let Node::Stmt(statement) = node else { return Walk::Children };
            let Some(id) = self.construct_id(statement) else { return Walk::Children };
            match self.unit[id].kind {
                ConstructKind::Target(_) => return Walk::Skip,
                ConstructKind::Loop(_) if self.accelerator_name(id).is_some() => loops.push(id),
                _ => {}
            }
            Walk::Children
        });
        loops
    }
}
