//! The `iterator` modifier (3.2.6), which repeats the items of a clause.

use super::{DirectiveChecker, kinds};
use crate::ast::ExprId;
use crate::directives::ListIterator;
use crate::directives::syntax::{Clause, WrittenIterator};
use crate::directives::table::ClauseKind;
use crate::syntax::Expr;
use crate::types::TypeId;

/// An iterator's start, end and step.
type Bounds = (ExprId, ExprId, Option<ExprId>);

impl DirectiveChecker<'_, '_> {
    /// Runs `check` in a scope that has the clause's iterators.
    pub(super) fn with_iterators<T>(
        &mut self,
        clause: &Clause,
        check: impl FnOnce(&mut DirectiveChecker, Vec<ListIterator>) -> T,
    ) -> T {
        self.in_scope(|checker| {
            let mut this = DirectiveChecker(checker);
            // No bound may use an iterator of the same clause, so all are checked before any is declared.
            let ranges: Vec<_> = clause.iterators.iter().map(|written| this.range(written, clause.kind)).collect();
            let declare = |(written, (ty, bounds)): (&WrittenIterator, (TypeId, Option<Bounds>))| {
                let name = this.text(written.name.name);
                let variable = this.declare_implicit_variable(&name, ty, written.name.span);
                bounds.map(|(start, end, step)| ListIterator { variable, start, end, step })
            };
            let iterators = clause.iterators.iter().zip(ranges).filter_map(declare).collect();
            // The extents of a shape are evaluated before the directive.
            for extent in clause.items.iter().flat_map(|item| &item.shape).filter(|_| !clause.iterators.is_empty()) {
                this.not_implemented(extent.span, "a shaped array in a clause with an `iterator`");
            }
            check(&mut this, iterators)
        })
    }

    fn range(&mut self, written: &WrittenIterator, clause: ClauseKind) -> (TypeId, Option<Bounds>) {
        let ty = written.ty.as_ref().map_or(TypeId::INT, |name| self.unevaluated_type(name));
        let ty = self.unit.types.unqualified(ty);
        if !self.unit.types.is_integer(ty) && !self.unit.types.is_pointer(ty) && ty != TypeId::ERROR {
            let message = format!("the iterator `{}` must be an integer or a pointer", self.text(written.name.name));
            return (ty, self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(written.name.span, message)));
        }
        let [start, end] = [&written.start, &written.end].map(|bound| self.bound(bound, ty));
        let step = written.step.as_ref().and_then(|step| self.integer_expression(step, clause));
        if let Some(step) = step.filter(|&step| self.integer_value(step) == Some(0)) {
            self.report(kinds::INVALID_CLAUSE_ARGUMENT.at(self.unit[step].span, "an iterator's step cannot be zero"));
        }
        (ty, start.zip(end).map(|(start, end)| (start, end, step)))
    }

    fn bound(&mut self, bound: &Expr, ty: TypeId) -> Option<ExprId> {
        let value = self.value(bound);
        let (types, found) = (&self.unit.types, self.unit[value].ty);
        if [ty, found].contains(&TypeId::ERROR) {
            return None;
        }
        if if types.is_pointer(ty) { types.is_pointer(found) } else { types.is_real(found) } {
            return Some(self.convert(value, ty));
        }
        let message =
            format!("an iterator of type `{}` cannot have a bound of `{}`", self.spell(ty), self.spell(found));
        self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(bound.span, message))
    }
}
