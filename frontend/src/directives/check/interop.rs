//! `interop` (14.1), which hands the program a device's own objects, such as a CUDA stream.

use super::{DirectiveChecker, Line, kinds};
use crate::ast::ExprId;
use crate::directives::syntax::Clause;
use crate::directives::table::ClauseKind;
use crate::directives::{ConstructKind, Interop, InteropAction};
use crate::syntax::Expr;
use crate::types::{Qualifiers, TypeId};

impl DirectiveChecker<'_, '_> {
    pub(super) fn interop(&mut self, line: &Line) -> ConstructKind {
        self.directives.requirements.has_offloaded = true;
        let mut actions: Vec<(InteropAction, ExprId)> = Vec::new();
        for clause in &line.clauses {
            let Some((action, written)) = self.interop_action(clause) else { continue };
            let Some(object) = self.interop_object(written, action) else { continue };
            if actions.iter().any(|&(_, other)| self.is_same(other, object)) {
                let message = format!("`{}` is in two clauses of this `interop`", self.source_text(written.span));
                self.report(kinds::CONFLICTING_CLAUSES.at(written.span, message));
            }
            actions.push((action, object));
        }
        let lacks_queue = |(action, _): &(_, _)| matches!(action, InteropAction::Init { targetsync: false, .. });
        if let Some(depend) =
            line.find(ClauseKind::Depend).filter(|_| !actions.is_empty() && actions.iter().all(lacks_queue))
        {
            let message = "`depend` on `interop` needs an object with `targetsync`";
            self.report(kinds::CONFLICTING_CLAUSES.at(depend.span, message));
        }
        ConstructKind::Interop(Interop { device: self.integer_argument(line, ClauseKind::Device), actions })
    }

    fn interop_action<'c>(&mut self, clause: &'c Clause) -> Option<(InteropAction, &'c Expr)> {
        let [target, targetsync] = ["target", "targetsync"].map(|word| self.has_modifier(clause, word));
        let problem = match (clause.kind, &clause.items[..], clause.expressions.first()) {
            (ClauseKind::Init, ..) if !target && !targetsync => "needs `target` or `targetsync` before a colon",
            (ClauseKind::Init, [item], _) if item.dimensions.is_empty() && item.shape.is_empty() => {
                return Some((InteropAction::Init { target, targetsync }, &item.base));
            }
            (ClauseKind::Use, _, Some(object)) => return Some((InteropAction::Use, object)),
            (ClauseKind::Destroy, _, Some(object)) => return Some((InteropAction::Destroy, object)),
            (ClauseKind::Init | ClauseKind::Destroy, ..) => "takes one object",
            _ => return None,
        };
        self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(clause.span, format!("`{}` {problem}", clause.kind.spelling())))
    }

    fn interop_object(&mut self, written: &Expr, action: InteropAction) -> Option<ExprId> {
        let object = self.expression(written);
        let (ty, types) = (self.unit[object].ty, &self.unit.types);
        let problem = match ty {
            TypeId::ERROR => return None,
            _ if !types.is_pointer(ty) || !self.unit[object].kind.is_place() => "is not an `omp_interop_t` variable",
            _ if action != InteropAction::Use && types[ty].qualifiers.contains(Qualifiers::CONST) => "is `const`",
            _ => return Some(object),
        };
        let message = format!("`{}` in `interop` {problem}", self.source_text(written.span));
        self.fail(kinds::INVALID_LIST_ITEM.at(written.span, message))
    }
}
