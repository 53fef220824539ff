//! The `depend` clause of a task, its iterators, and `depobj` (15.9).

use super::clause_rules::not_among;
use super::{DirectiveChecker, Line, kinds};
use crate::ast::{ExprId, ExprKind};
use crate::directives::syntax::{Clause, Dimension, DirectiveArgument, Item, Length, WrittenIterator};
use crate::directives::table::{ClauseKind, Leaf};
use crate::directives::{ConstructKind, DependenceIterator, DependenceKind, Dependences, Locator};
use crate::syntax::{self, Expr};
use crate::types::TypeId;

const KINDS: &[(&str, DependenceKind)] = &[
    ("in", DependenceKind::In),
    ("out", DependenceKind::Out),
    ("inout", DependenceKind::Out),
    ("inoutset", DependenceKind::Inoutset),
    ("mutexinoutset", DependenceKind::Mutexinoutset),
    ("depobj", DependenceKind::Depobj),
];

impl DirectiveChecker<'_, '_> {
    pub(super) fn dependences(&mut self, line: &Line) -> Vec<Dependences> {
        line.all(ClauseKind::Depend).filter_map(|clause| self.depend_clause(line, clause)).collect()
    }

    fn depend_clause(&mut self, line: &Line, clause: &Clause) -> Option<Dependences> {
        let kind = self.dependence_kind(line, clause)?;
        self.in_scope(|checker| {
            let mut this = DirectiveChecker(checker);
            // No bound may use an iterator of the same clause, so all are checked before any is declared.
            let ranges: Vec<_> = clause.iterators.iter().map(|written| this.range(written)).collect();
            let declare = |(written, (ty, bounds)): (&WrittenIterator, (TypeId, Option<Bounds>))| {
                let name = this.text(written.name.name);
                let variable = this.declare_implicit_variable(&name, ty, written.name.span);
                bounds.map(|(start, end, step)| DependenceIterator { variable, start, end, step })
            };
            let iterators = clause.iterators.iter().zip(ranges).filter_map(declare).collect();
            let items = clause.items.iter().filter_map(|item| this.locator(item, kind)).collect();
            Some(Dependences { kind, iterators, items })
        })
    }

    fn dependence_kind(&mut self, line: &Line, clause: &Clause) -> Option<DependenceKind> {
        let excepted = match line.directive.innermost() {
            Leaf::Taskwait => Some(DependenceKind::Mutexinoutset),
            Leaf::Depobj => Some(DependenceKind::Depobj),
            _ => None,
        };
        let allowed: Vec<_> = KINDS.iter().filter(|row| Some(row.1) != excepted).map(|row| row.0).collect();
        let written = clause.words.first()?;
        let word = self.text(written.name);
        match not_among(&word, written.span, &allowed, clause) {
            Some(fault) => self.fail(fault),
            None => KINDS.iter().find(|row| row.0 == word).map(|row| row.1),
        }
    }

    fn range(&mut self, written: &WrittenIterator) -> (TypeId, Option<Bounds>) {
        let ty = written.ty.as_ref().map_or(TypeId::INT, |name| self.unevaluated_type(name));
        let ty = self.unit.types.unqualified(ty);
        if !self.unit.types.is_integer(ty) && !self.unit.types.is_pointer(ty) && ty != TypeId::ERROR {
            let message = format!("the iterator `{}` must be an integer or a pointer", self.text(written.name.name));
            return (ty, self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(written.name.span, message)));
        }
        let [start, end] = [&written.start, &written.end].map(|bound| self.bound(bound, ty));
        let step = written.step.as_ref().and_then(|step| self.integer_expression(step, ClauseKind::Depend));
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

    fn is_written_empty(&self, dimension: &Dimension) -> bool {
        matches!(&dimension.length, Length::Given(length) if self.is_number(length, "0"))
    }

    fn locator(&mut self, item: &Item, kind: DependenceKind) -> Option<Locator> {
        if let syntax::ExprKind::Identifier(name) = item.base.kind
            && self.unit.names.bytes(name) == b"omp_all_memory"
        {
            if kind != DependenceKind::Out || !item.dimensions.is_empty() {
                let message = "`omp_all_memory` can only be a whole item of `depend(out: ...)` or `depend(inout: ...)`";
                return self.fail(kinds::INVALID_LIST_ITEM.at(item.span, message));
            }
            return Some(Locator::AllMemory);
        }
        let place = self.first_element(item, ClauseKind::Depend)?;
        let problem = match self.unit[place].kind {
            _ if self.unit[place].ty == TypeId::ERROR => return None,
            ExprKind::Member { field, .. } if self.unit.types[field].bit_field.is_some() => "is a bit-field",
            _ if item.dimensions.iter().any(|dimension| self.is_written_empty(dimension)) => "is an empty section",
            _ if !self.has_storage(place) => "is not an object in memory",
            _ if kind == DependenceKind::Depobj && !(item.dimensions.is_empty() && self.is_depobj(place)) => {
                "is not an `omp_depend_t`"
            }
            _ => return Some(Locator::Place(place)),
        };
        let message = format!("`{}` in `depend` {problem}", self.source_text(item.span));
        self.fail(kinds::INVALID_LIST_ITEM.at(item.span, message))
    }

    fn has_storage(&self, mut place: ExprId) -> bool {
        while let ExprKind::Member { base, .. } = self.unit[place].kind {
            place = base;
        }
        matches!(self.unit[place].kind, ExprKind::Variable(_) | ExprKind::Subscript { .. } | ExprKind::Dereference(_))
    }

    fn is_depobj(&self, place: ExprId) -> bool {
        self.has_storage(place) && self.spell(self.unit[place].ty).rsplit(' ').next() == Some("omp_depend_t")
    }

    pub(super) fn depobj(&mut self, line: &Line) -> Option<ConstructKind> {
        let DirectiveArgument::Object(written) = line.argument else { return None };
        let object = self.expression(written);
        if self.unit[object].ty != TypeId::ERROR && !self.is_depobj(object) {
            return self
                .fail(kinds::INVALID_LIST_ITEM.at(written.span, "`depobj` needs an object of type `omp_depend_t`"));
        }
        let clause = *line.clauses.first()?;
        let (kind, item) = match clause.kind {
            ClauseKind::Depend if clause.items.len() > 1 || !clause.iterators.is_empty() => {
                let message = "the `depend` clause of `depobj` takes one item, and no iterator";
                return self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(clause.span, message));
            }
            ClauseKind::Depend => {
                let Dependences { kind, items, .. } = self.depend_clause(line, clause)?;
                (Some(kind), Some(*items.first()?))
            }
            ClauseKind::Update => (Some(self.dependence_kind(line, clause)?), None),
            _ => (None, None),
        };
        Some(ConstructKind::Depobj { object, kind, item })
    }
}

/// An iterator's start, end and step.
type Bounds = (ExprId, ExprId, Option<ExprId>);
