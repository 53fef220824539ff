//! Lowers cancellation points: each asks the runtime, and leaves its construct if the answer is yes.
//!
//! A parallel region or a task is left by a jump to the end of its body, so its reductions still follow.
//! A worksharing loop has no such place yet, and is left by a `Leave` op.

use gantry_frontend::ast::{ExprId, Node, StmtId, StmtKind, Walk};
use gantry_frontend::directives::{self, ConstructKind};
use gantry_ir::{Cancelled, OpKind, Region, Standalone, Type, Value};

use crate::lower::function::FunctionLowering;

impl FunctionLowering<'_, '_> {
    /// The body of a directive, with an exit if it has a cancellation point of its own.
    pub(super) fn cancellable_block(&mut self, body: Option<StmtId>) -> Region {
        if !body.is_some_and(|body| self.has_cancellation_point(body)) {
            return self.structured_block(body);
        }
        let exit = self.b.values.label(Some("cancelled"));
        let body = self.isolated(|this| {
            this.control.cancel_to = Some(exit);
            this.region(|this| this.statements(body.as_slice()))
        });
        self.b.region(|b| b.effect(OpKind::block(exit, body)))
    }

    fn has_cancellation_point(&self, body: StmtId) -> bool {
        let mut found = false;
        self.unit.walk(Node::Stmt(body), |node| match node {
            Node::Stmt(statement) if let StmtKind::Construct(id) = self.unit[statement].kind => {
                found |= matches!(self.unit[id].kind, ConstructKind::Cancel { .. });
                Walk::Skip
            }
            _ => Walk::Children,
        });
        found
    }

    pub(super) fn cancel(&mut self, region: directives::Cancelled, activates: bool, condition: Option<ExprId>) {
        let activate = condition.map(|condition| self.condition(condition)).unwrap_or_else(|| self.b.bool(activates));
        let region = match region {
            directives::Cancelled::Parallel => Cancelled::Parallel,
            directives::Cancelled::Workshare => Cancelled::Workshare,
            directives::Cancelled::Taskgroup => Cancelled::Taskgroup,
        };
        self.cancellation_point(region, activate);
    }

    /// A barrier is a cancellation point too, in a region that can be cancelled.
    pub(super) fn after_barrier(&mut self) {
        if self.control.cancel_to.is_some() {
            let activate = self.b.bool(false);
            self.cancellation_point(Cancelled::Barrier, activate);
        }
    }

    fn cancellation_point(&mut self, region: Cancelled, activate: Value) {
        let condition = self.b.value(OpKind::Standalone(Box::new(Standalone::Cancel { region, activate })), Type::BOOL);
        let then = self.region(|this| {
            this.free_arrays(0);
            match this.control.cancel_to {
                Some(exit) => this.b.jump(exit, &[]),
                None => this.standalone(Standalone::Leave),
            }
        });
        self.b.effect(OpKind::conditional(condition, then, Region::default()));
    }
}
