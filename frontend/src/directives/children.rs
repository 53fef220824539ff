//! The nodes under a construct, for walks over the tree.

use super::*;
use crate::ast::{ExprId, Node, VariableId};

impl Construct {
    /// Visits the expressions of the clauses, the code of any declared reductions, and the statements.
    pub fn for_each_child(&self, visit: &mut impl FnMut(Node)) {
        self.clause_expressions().into_iter().map(Node::Expr).for_each(&mut *visit);
        for private in &self.privates {
            if let Sharing::Reduction { operator: ReductionOperator::Declared(declared), .. } = &private.sharing {
                visit(Node::Stmt(declared.combiner));
                match &declared.initializer {
                    DeclaredInitializer::Value(value) => value.elements.iter().for_each(|e| visit(Node::Expr(e.value))),
                    DeclaredInitializer::Call(call) => visit(Node::Expr(*call)),
                }
            }
        }
        if let ConstructKind::Sections { sections, .. } = &self.kind {
            sections.iter().copied().map(Node::Stmt).for_each(&mut *visit);
        }
        self.body.map(Node::Stmt).into_iter().for_each(visit);
    }

    /// The variables that the clauses name with no expression to stand for them.
    pub(crate) fn listed_variables(&self) -> impl Iterator<Item = VariableId> {
        self.privates.iter().map(|private| private.variable)
    }

    /// The expressions that are evaluated on arrival at the construct, where its private variables do not exist yet.
    pub(crate) fn clause_expressions(&self) -> Vec<ExprId> {
        let mut expressions = match &self.kind {
            ConstructKind::Parallel { condition, num_threads, .. } => vec![*condition, *num_threads],
            ConstructKind::Teams { num_teams, thread_limit } => vec![*num_teams, *thread_limit],
            ConstructKind::Gangs(shape) => shape.to_vec(),
            ConstructKind::Loop(of) => {
                vec![
                    of.simd.and_then(|simd| simd.condition),
                    of.schedule.and_then(|s| s.chunk),
                    of.dist_schedule.and_then(|s| s.chunk),
                ]
            }
            ConstructKind::Single { copyprivate, .. } => copyprivate.iter().copied().map(Some).collect(),
            ConstructKind::Error { message, .. } => vec![*message],
            ConstructKind::Masked { filter } => vec![*filter],
            ConstructKind::Task(task) => task.expressions(),
            ConstructKind::Depobj { object, item, .. } => vec![Some(*object), item.and_then(Locator::place)],
            ConstructKind::Cancel { condition, .. } => vec![*condition],
            ConstructKind::Atomic(atomic) => atomic.expressions(),
            ConstructKind::Target(offload)
            | ConstructKind::TargetEnterData(offload)
            | ConstructKind::TargetExitData(offload)
            | ConstructKind::TargetUpdate(offload) => offload.expressions(),
            ConstructKind::TargetData { offload, use_device } => {
                offload.expressions().into_iter().chain(use_device.iter().flat_map(Designator::expressions)).collect()
            }
            ConstructKind::Wait(offload) => offload.expressions(),
            ConstructKind::Mapper(mapper) => mapper.maps.iter().flat_map(Map::expressions).collect(),
            ConstructKind::Interop(interop) => {
                interop.actions.iter().map(|&(_, object)| Some(object)).chain([interop.device]).collect()
            }
            ConstructKind::Transform(_)
            | ConstructKind::Scope { .. }
            | ConstructKind::Sections { .. }
            | ConstructKind::Critical { .. }
            | ConstructKind::Ordered { .. }
            | ConstructKind::DoacrossSink(_)
            | ConstructKind::DoacrossSource
            | ConstructKind::ScanPhase { .. }
            | ConstructKind::Barrier
            | ConstructKind::Taskgroup
            | ConstructKind::Taskwait
            | ConstructKind::Taskyield
            | ConstructKind::Flush(_) => Vec::new(),
        };
        for private in &self.privates {
            expressions.push(private.allocation.map(|allocation| allocation.allocator));
            if let Sharing::Linear { step } = private.sharing {
                expressions.push(step);
            }
            expressions.extend(private.sharing.section().iter().flat_map(Designator::expressions));
        }
        expressions.into_iter().flatten().collect()
    }
}

impl Atomic {
    fn expressions(&self) -> Vec<Option<ExprId>> {
        let (first, second) = match self.update {
            None => (None, None),
            Some(AtomicUpdate::Write(value) | AtomicUpdate::Operator { value, .. }) => (Some(value), None),
            Some(AtomicUpdate::Compare { against, desired, .. }) => (Some(against), desired),
        };
        vec![Some(self.place), first, second, self.capture.map(|(place, _)| place), self.outcome]
    }
}
