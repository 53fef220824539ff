//! The items of a clause's list: variables, their parts, and array sections (3.2).

use super::clause_rules::not_implemented;
use super::{DirectiveChecker, kinds};
use crate::ast::{BinaryOperator, ExprId, ExprKind, VariableId};
use crate::directives::syntax::{Dimension, Item, Length};
use crate::directives::table::ClauseKind;
use crate::directives::{Base, Designator};
use crate::span::Span;
use crate::syntax::{self, Identifier};
use crate::types::{Extent, TypeId};

/// What one dimension of a section selects.
struct Selection {
    first: ExprId,
    /// A `size_t`.
    length: ExprId,
    /// Whether it takes the whole of its dimension, if that is known before the program runs.
    is_whole: Option<bool>,
}

impl DirectiveChecker<'_, '_> {
    pub(super) fn named_variable(&mut self, name: Identifier, user: &str) -> Option<VariableId> {
        let place = self.expression(&syntax::Expr { kind: syntax::ExprKind::Identifier(name.name), span: name.span });
        match self.unit[place].kind {
            ExprKind::Variable(variable) => Some(variable),
            ExprKind::Error => None,
            _ => {
                let message = format!("`{user}` takes variables, and `{}` is not one", self.unit.names.text(name.name));
                self.fail(kinds::INVALID_LIST_ITEM.at(name.span, message))
            }
        }
    }

    pub(super) fn whole_variable(&mut self, item: &Item, clause: ClauseKind) -> Option<VariableId> {
        if let (syntax::ExprKind::Identifier(name), []) = (&item.base.kind, &item.dimensions[..]) {
            return self.named_variable(Identifier { name: *name, span: item.span }, clause.spelling());
        }
        let message =
            format!("`{}` takes whole variables, and `{}` is not one", clause.spelling(), self.source_text(item.span));
        self.fail(
            kinds::INVALID_LIST_ITEM
                .at(item.span, message)
                .help("list the whole variable, or copy this into a variable of its own"),
        )
    }

    pub(super) fn designator(&mut self, item: &Item, clause: ClauseKind) -> Option<Designator> {
        let mut first = self.expression(&item.base);
        let (mut count, mut gaps) = (None, None);
        for dimension in &item.dimensions {
            let extent = self.unit.types.as_array(self.unit[first].ty).map(|(_, extent)| extent);
            let selection = self.selection(first, dimension, clause)?;
            if let Some(rows) = count.filter(|&rows| self.integer_value(rows) != Some(1)) {
                match (extent, selection.is_whole) {
                    (None, _) | (_, Some(false)) => return self.has_gaps(item, dimension, extent.is_some(), clause),
                    (_, Some(true)) => {}
                    (_, None) => {
                        let more = self.left_out(rows, selection.length, extent, dimension.span)?;
                        gaps = Some(gaps.map_or(more, |gaps| self.size_arithmetic(BinaryOperator::Add, gaps, more)));
                    }
                }
            }
            first = selection.first;
            count = Some(count.map_or(selection.length, |rows| {
                self.size_arithmetic(BinaryOperator::Multiply, rows, selection.length)
            }));
        }
        let ty = self.unit[first].ty;
        let is_bit_field = matches!(self.unit[first].kind, ExprKind::Member { field, .. } if self.unit.types[field].bit_field.is_some());
        let problem = match self.base(first) {
            _ if ty == TypeId::ERROR => return None,
            None => "is not a variable, a part of one, or what a pointer leads to",
            Some(_) if is_bit_field => "is a bit-field",
            Some(_) if self.unit.types.run_time_size_of(ty).is_none() || self.unit.types.is_void(ty) => {
                "has no known size"
            }
            Some(base) => return Some(Designator { base, first, count, gaps }),
        };
        let message = format!("`{}` in `{}` {problem}", self.source_text(item.span), clause.spelling());
        self.fail(kinds::INVALID_LIST_ITEM.at(item.span, message))
    }

    /// The item itself, or the first element of a section that need not be contiguous.
    pub(super) fn first_element(&mut self, item: &Item, clause: ClauseKind) -> Option<ExprId> {
        let base = self.expression(&item.base);
        item.dimensions.iter().try_fold(base, |place, dimension| Some(self.selection(place, dimension, clause)?.first))
    }

    /// How many elements lie between `rows` rows, if only `length` of each are taken.
    fn left_out(&mut self, rows: ExprId, length: ExprId, extent: Option<Extent>, span: Span) -> Option<ExprId> {
        let (each, one) = (self.rest_of_dimension(extent, length, span)?, self.size_constant(1, span));
        let between = self.size_arithmetic(BinaryOperator::Subtract, rows, one);
        Some(self.size_arithmetic(BinaryOperator::Multiply, between, each))
    }

    fn has_gaps<T>(&mut self, item: &Item, dimension: &Dimension, is_array: bool, clause: ClauseKind) -> Option<T> {
        // Only `target update` is allowed gaps.
        let (text, is_update) = (self.source_text(item.span), matches!(clause, ClauseKind::To | ClauseKind::From));
        let error = match is_update && is_array {
            true => not_implemented(item.span, format!("updating `{text}`, a section with gaps,")),
            false => kinds::INVALID_ARRAY_SECTION.at(item.span, format!("the section `{text}` is not contiguous")),
        };
        self.fail(match is_array {
            true => error
                .related(dimension.span, "this must be the whole dimension")
                .help("write `[:]`, or list one row at a time"),
            false => {
                error.related(dimension.span, "each row is behind a pointer of its own").help("list one row at a time")
            }
        })
    }

    fn selection(&mut self, place: ExprId, dimension: &Dimension, clause: ClauseKind) -> Option<Selection> {
        let (ty, span) = (self.unit[place].ty, dimension.span);
        let extent = self.unit.types.as_array(ty).map(|(_, extent)| extent);
        if ty == TypeId::ERROR {
            return None;
        }
        let pointer = self.value_of(place);
        let Some(element) = self.unit.types.pointee(self.unit[pointer].ty) else {
            let message = format!("a section needs an array or a pointer, and this is `{}`", self.spell(ty));
            return self.fail(kinds::INVALID_ARRAY_SECTION.at(self.unit[place].span, message));
        };
        if let Some(stride) = &dimension.stride {
            let stride = self.integer_expression(stride, clause)?;
            if self.integer_value(stride) != Some(1) {
                return self.fail(not_implemented(span, "a section with a stride"));
            }
        }
        let lower = match &dimension.lower {
            Some(lower) => self.integer_expression(lower, clause)?,
            None => self.size_constant(0, span),
        };
        let length = match &dimension.length {
            Length::One => self.size_constant(1, span),
            Length::Given(length) => self.integer_expression(length, clause)?,
            Length::ToTheEnd => self.rest_of_dimension(extent, lower, span)?,
        };
        let (start, size) = (self.integer_value(lower), self.integer_value(length));
        self.check_bounds(start, size, extent, span)?;
        let is_whole = match (start, size, extent) {
            (Some(0), _, _) if matches!(dimension.length, Length::ToTheEnd) => Some(true),
            (_, Some(size), Some(Extent::Fixed(extent))) => Some(size == extent.into()),
            (Some(1..), _, _) => Some(false),
            _ => None,
        };
        let first =
            self.add(ExprKind::Subscript { base: pointer, index: lower }, element, self.unit[place].span.to(span));
        Some(Selection { first, length: self.convert(length, TypeId::SIZE), is_whole })
    }

    fn rest_of_dimension(&mut self, extent: Option<Extent>, lower: ExprId, span: Span) -> Option<ExprId> {
        let extent = match extent {
            Some(Extent::Fixed(extent)) => self.size_constant(extent, span),
            Some(Extent::Variable(variable)) => {
                let place = self.variable_place(variable, span);
                self.value_of(place)
            }
            _ => {
                let error = kinds::INVALID_ARRAY_SECTION
                    .at(span, "this section needs a length, since the array's size is not known");
                return self.fail(error.help("write it as `[first:length]`"));
            }
        };
        let lower = self.convert(lower, TypeId::SIZE);
        Some(self.size_arithmetic(BinaryOperator::Subtract, extent, lower))
    }

    fn check_bounds(
        &mut self,
        start: Option<i128>,
        size: Option<i128>,
        extent: Option<Extent>,
        span: Span,
    ) -> Option<()> {
        let message = match (start.unwrap_or(0), size.unwrap_or(0), extent) {
            (_, ..0, _) => "the length of this section is negative".to_owned(),
            (..0, _, Some(_)) => "this section starts before its array".to_owned(),
            // An array of length 0 or 1 at the end of a struct is the old way to write a flexible member.
            (start, size, Some(Extent::Fixed(extent @ 2..))) if start + size > extent.into() => {
                format!("this section goes past the end of its array of {extent} elements")
            }
            _ => return Some(()),
        };
        self.fail(kinds::INVALID_ARRAY_SECTION.at(span, message))
    }

    /// Follows a place towards its variable, as far as the first pointer.
    pub(super) fn base(&self, mut place: ExprId) -> Option<Base> {
        loop {
            place = match self.unit[place].kind {
                ExprKind::Variable(variable) => return Some(Base::Variable(variable)),
                ExprKind::Member { base, .. } => base,
                ExprKind::Subscript { base: pointer, .. } | ExprKind::Dereference(pointer) => {
                    match self.unit[pointer].kind {
                        ExprKind::Decay(array) => array,
                        ExprKind::Load(pointer) => return Some(Base::Pointer(pointer)),
                        _ => return None,
                    }
                }
                _ => return None,
            };
        }
    }

    /// The variable that holds an item's storage, or else the pointer variable that leads straight to it.
    pub(super) fn base_variable(&self, base: Base) -> Option<VariableId> {
        match base {
            Base::Variable(variable) => Some(variable),
            Base::Pointer(pointer) => self.as_variable(pointer),
        }
    }

    fn size_arithmetic(&mut self, operator: BinaryOperator, left: ExprId, right: ExprId) -> ExprId {
        let span = self.span_of(right);
        self.binary(operator, left, right, span)
    }

    pub(super) fn size_constant(&mut self, value: u64, span: Span) -> ExprId {
        self.add(ExprKind::Integer(value), TypeId::SIZE, span)
    }
}
