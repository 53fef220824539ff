//! The checked clauses of tasks and of cancellation.

use crate::ast::{ExprId, VariableId};

/// A reduction among its privates is an `in_reduction`. `taskwait depend` is a task with no body.
///
/// A `taskloop` is a `Taskgroup`, unless it has `nogroup`, around a `Task` with a division, around a `Loop` that
/// is shared with nobody.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// If it is false, the task is undeferred.
    pub condition: Option<ExprId>,
    pub is_final: Option<ExprId>,
    pub priority: Option<ExprId>,
    pub dependences: Vec<Dependences>,
    /// The place that `detach` names. Its variable is also `firstprivate`.
    pub event: Option<ExprId>,
    pub division: Option<Division>,
    /// The body is a device directive with `nowait` or `depend`, whose clauses are evaluated before the task is made.
    pub is_for_device: bool,
}

/// How a `taskloop` cuts its iterations into tasks.
#[derive(Clone, Copy, Debug)]
pub enum Division {
    Unspecified,
    NumTasks(ExprId),
    Grainsize { size: ExprId, strict: bool },
}

/// One `depend` clause. Its items are evaluated for every combination of its iterators' values.
#[derive(Clone, Debug)]
pub struct Dependences {
    pub kind: DependenceKind,
    pub iterators: Vec<ListIterator>,
    pub items: Vec<Locator>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependenceKind {
    In,
    /// Also `inout`.
    Out,
    Mutexinoutset,
    Inoutset,
    /// Each item is an `omp_depend_t`.
    Depobj,
}

#[derive(Clone, Copy, Debug)]
pub enum Locator {
    /// Items are the same or apart, so a section is known by its first element.
    Place(ExprId),
    AllMemory,
}

/// `variable = start : end : step`. The bounds have the variable's type, an integer or a pointer.
#[derive(Clone, Copy, Debug)]
pub struct ListIterator {
    /// It belongs to no block.
    pub variable: VariableId,
    pub start: ExprId,
    pub end: ExprId,
    pub step: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Cancelled {
    Parallel,
    /// `for` or `sections`.
    Workshare,
    Taskgroup,
}

impl Task {
    pub(super) fn expressions(&self) -> Vec<Option<ExprId>> {
        let number = match self.division {
            Some(Division::NumTasks(number) | Division::Grainsize { size: number, .. }) => Some(number),
            Some(Division::Unspecified) | None => None,
        };
        let mut expressions = vec![self.condition, self.is_final, self.priority, self.event, number];
        for clause in &self.dependences {
            expressions.extend(clause.iterators.iter().flat_map(ListIterator::expressions));
            expressions.extend(clause.items.iter().map(|item| item.place()));
        }
        expressions
    }
}

impl ListIterator {
    pub(super) fn expressions(&self) -> [Option<ExprId>; 3] {
        [Some(self.start), Some(self.end), self.step]
    }
}

impl Locator {
    pub(super) fn place(self) -> Option<ExprId> {
        if let Locator::Place(place) = self { Some(place) } else { None }
    }
}
