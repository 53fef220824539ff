//! What only the items of `target update` may have: gaps, strides (3.2.5) and a shape (3.2.4).
//!
//! ~~~text
//! int a[6][8][4];
//! to(a[0:3:2][1:5][:])   =>   runs of 20 ints, the first at a[0][1][0], in 3 steps of two a[i]
//! ~~~

use super::items::Selection;
use super::{DirectiveChecker, kinds};
use crate::ast::{BinaryOperator, ExprId, ExprKind};
use crate::directives::syntax::{Dimension, Item};
use crate::directives::table::ClauseKind;
use crate::directives::{Designator, Stride};
use crate::syntax::Expr;
use crate::types::{Extent, TypeId};

pub(super) fn is_motion(clause: ClauseKind) -> bool {
    matches!(clause, ClauseKind::To | ClauseKind::From | ClauseKind::AccDevice | ClauseKind::Host)
}

impl DirectiveChecker<'_, '_> {
    /// The item's first contiguous run, and the dimensions that lead to the others.
    pub(super) fn runs(&mut self, item: &Item, clause: ClauseKind) -> Option<(Designator, Vec<Stride>)> {
        let place = self.item_base(item, clause)?;
        self.runs_within(place, &item.dimensions, item, clause)
    }

    /// The same for some of an item's dimensions, which apply to the place `first`.
    pub(super) fn runs_within(
        &mut self,
        mut first: ExprId,
        dimensions: &[Dimension],
        item: &Item,
        clause: ClauseKind,
    ) -> Option<(Designator, Vec<Stride>)> {
        let mut selections: Vec<Selection> = Vec::new();
        for dimension in dimensions {
            let is_array = self.unit.types.as_array(self.unit[first].ty).is_some();
            let selection = self.selection(first, dimension, clause)?;
            if !is_array && selections.iter().any(|outer| self.integer_value(outer.length) != Some(1)) {
                return self.has_gaps(item, dimension, false);
            }
            first = selection.first;
            selections.push(selection);
        }
        let base = self.storage_base(first, item, clause)?;
        let mut count = None;
        while let Some(inner) = selections.pop_if(|inner| inner.stride.is_none()) {
            let length = inner.length;
            count = Some(count.map_or(length, |count| self.size_arithmetic(BinaryOperator::Multiply, length, count)));
            if inner.is_whole != Some(true) {
                break;
            }
        }
        selections.retain(|outer| self.integer_value(outer.length) != Some(1));
        let one = self.size_constant(1, item.span);
        let stride = |outer: &Selection| Stride {
            count: outer.length,
            step: outer.stride.unwrap_or(one),
            element: self.unit[outer.first].ty,
        };
        Some((Designator { base, first, count, gaps: None }, selections.iter().map(stride).collect()))
    }

    /// What an item's dimensions apply to. `([n][m])p` is the array `*(T (*)[n][m])p`.
    pub(super) fn item_base(&mut self, item: &Item, clause: ClauseKind) -> Option<ExprId> {
        if item.shape.is_empty() {
            return Some(self.expression(&item.base));
        }
        if !is_motion(clause) && clause != ClauseKind::Depend {
            let message =
                format!("`{}` does not take a shaped array: only `to`, `from` and `depend` do", clause.spelling());
            return self.fail(kinds::INVALID_LIST_ITEM.at(item.span, message));
        }
        let pointer = self.value(&item.base);
        let (types, written) = (&self.unit.types, self.unit[pointer].ty);
        let is_sized = |&pointee: &TypeId| !types.is_void(pointee) && types.run_time_size_of(pointee).is_some();
        let Some(mut ty) = types.pointee(written).filter(is_sized) else {
            (written != TypeId::ERROR).then_some(())?;
            let message =
                format!("only a pointer to objects can be given a shape, and this is `{}`", self.spell(written));
            return self.fail(kinds::INVALID_LIST_ITEM.at(item.base.span, message));
        };
        for extent in item.shape.iter().rev() {
            let extent = self.shape_extent(extent, ty, clause)?;
            ty = self.unit.types.array_of(ty, extent);
        }
        let shaped = self.unit.types.pointer_to(ty);
        let pointer = self.add(ExprKind::Convert(pointer), shaped, item.base.span);
        Some(self.dereference(pointer, item.span))
    }

    fn shape_extent(&mut self, written: &Expr, element: TypeId, clause: ClauseKind) -> Option<Extent> {
        let extent = self.integer_expression(written, clause)?;
        let most = i128::from(i64::MAX) / i128::from(self.unit.types.size_of(element).unwrap_or(1).max(1));
        match self.integer_value(extent) {
            Some(fixed) if (1..=most).contains(&fixed) => Some(Extent::Fixed(fixed as u64)),
            Some(fixed) => self
                .fail(kinds::INVALID_LIST_ITEM.at(written.span, format!("a shape cannot have an extent of {fixed}"))),
            None => {
                let extent = self.convert(extent, TypeId::SIZE);
                Some(Extent::Variable(self.evaluated_here(extent)))
            }
        }
    }
}
