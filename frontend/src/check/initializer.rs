//! Initialisers: resolves braces and designators to a flat list of offsets and values (C17 6.7.9).
//!
//! Within one pair of braces, a stack of cursors marks the next part to initialise. A designator resets the stack.
//! A value that does not fit the next part pushes a cursor into it, which is how braces may be left out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Checker;
use super::build::Prelude;
use super::conversion::Purpose;
use crate::ast::*;
use crate::diagnostic::kinds::language::*;
use crate::span::Span;
use crate::syntax::{self, Designator, Identifier};
use crate::types::{BitField, Extent, RecordId, TypeId, TypeKind};

/// The most elements that the `[first ... last]` designators of one initialiser may stand for.
const STATIC_RANGE_LIMIT: u64 = 1 << 22;
/// Lower, because each element may become a store.
const AUTOMATIC_RANGE_LIMIT: u64 = 1 << 17;

/// An initialiser whose expressions are checked, so that a range can use it many times.
enum Value {
    /// A string literal is still a place, since it may fill an array.
    Expr(ExprId),
    List(Vec<Item>, Span),
}

struct Item {
    steps: Vec<Step>,
    value: Value,
}

impl Value {
    /// How many values this stands for, and how many are written out. Ranges make the difference.
    fn count(&self) -> (u64, u64) {
        let Value::List(items, _) = self else { return (1, 1) };
        items.iter().fold((1, 1), |(all, written), item| {
            let (inner, inner_written) = item.value.count();
            let repeated = item.steps.iter().fold(inner, |count, step| match step {
                Step::Range { first, last, .. } => count.saturating_mul((last - first).saturating_add(1)),
                Step::Field(_) => count,
            });
            (all.saturating_add(repeated), written + inner_written)
        })
    }
}

#[derive(Clone, Copy)]
enum Step {
    Field(Identifier),
    Range { first: u64, last: u64, span: Span },
}

/// A part of the object.
#[derive(Clone, Copy)]
struct Part {
    ty: TypeId,
    offset: u64,
    bit_field: Option<BitField>,
}

/// The element or field of `whole` that is next.
struct Cursor {
    whole: Part,
    index: u64,
}

#[derive(Default)]
struct Flattened {
    /// By first bit and number of bits, so that a value comes before the smaller ones that replace parts of it.
    elements: BTreeMap<(u128, Reverse<u128>), InitializerElement>,
    /// Which field of the union at each offset is in use.
    active_fields: FxHashMap<(u64, RecordId), u64>,
    /// The number of elements that the array of unknown length has received.
    length: u64,
    prelude: Prelude,
}

impl Checker<'_> {
    /// Checks the initialiser of an object of type `ty`, and returns the type with its length filled in.
    pub(crate) fn initializer(&mut self, ty: TypeId, initializer: &syntax::Initializer) -> (TypeId, Initializer) {
        let mut flat = Flattened::default();
        let value = self.check_values(initializer, false, &mut flat.prelude);
        let unknown_length = self.unit.types.as_array(ty).filter(|&(_, extent)| extent == Extent::Unknown);
        let sized = unknown_length.map_or(ty, |(element, _)| element);
        if ty == TypeId::ERROR || !self.is_object_type(sized) || self.unit.types.size_of(sized).is_none() {
            if ty != TypeId::ERROR {
                let message = format!("`{}` has no fixed size, so it cannot be initialised", self.spell(ty));
                self.complain(INVALID_INITIALIZER, initializer.span(), message);
            }
            return (TypeId::ERROR, Initializer { zero_first: false, elements: Vec::new() });
        }
        if let (Value::Expr(value), None) = (&value, self.unit.types.as_array(ty)) {
            let value = self.value_of(*value);
            return (ty, Initializer::whole(self.convert_for(Purpose::Initialization, value, ty)));
        }
        if !self.has_modest_ranges(&value, initializer.span()) {
            return (TypeId::ERROR, Initializer { zero_first: false, elements: Vec::new() });
        }
        self.initialize(Part { ty, offset: 0, bit_field: None }, &value, &mut flat);
        let ty =
            unknown_length.map_or(ty, |(element, _)| self.unit.types.array_of(element, Extent::Fixed(flat.length)));
        let size = u128::from(self.unit.types.size_of(ty).unwrap_or(0)) * 8;
        let extend =
            |covered: u128, &(start, Reverse(bits))| if start <= covered { covered.max(start + bits) } else { covered };
        let zero_first = flat.elements.keys().fold(0, extend) < size;
        if !self.in_static_initializer && flat.elements.keys().any(|&(start, Reverse(bits))| start + bits > size) {
            let message = "a flexible array member can be initialised only in a static variable";
            self.complain(INVALID_INITIALIZER, initializer.span(), message);
        }
        let mut result = Initializer { zero_first, elements: flat.elements.into_values().collect() };
        self.run_before(flat.prelude, &mut result);
        (ty, result)
    }

    fn has_modest_ranges(&mut self, value: &Value, span: Span) -> bool {
        let limit = if self.in_static_initializer { STATIC_RANGE_LIMIT } else { AUTOMATIC_RANGE_LIMIT };
        let (all, written) = value.count();
        let is_modest = all - written <= limit;
        if !is_modest {
            self.complain(OBJECT_TOO_LARGE, span, format!("the ranges cover more than the limit of {limit} elements"));
        }
        is_modest
    }

    /// Makes the first element evaluate the prelude.
    pub(super) fn run_before(&mut self, prelude: Prelude, initializer: &mut Initializer) {
        if let Some(first) = initializer.elements.first_mut() {
            first.value = self.sequence(prelude, first.value);
        }
    }

    /// A value that a range repeats is evaluated once, in the prelude.
    fn check_values(&mut self, initializer: &syntax::Initializer, is_repeated: bool, prelude: &mut Prelude) -> Value {
        let (items, span) = match initializer {
            syntax::Initializer::List { items, span } => (items, *span),
            syntax::Initializer::Expr(expr) => {
                let checked = self.expression(expr);
                if let ExprKind::String(_) = self.unit[checked].kind {
                    return Value::Expr(checked);
                }
                let value = self.value_of(checked);
                return Value::Expr(if is_repeated && !self.in_static_initializer {
                    self.save(value, prelude)
                } else {
                    value
                });
            }
        };
        let check_item = |item: &syntax::InitializerItem| {
            let steps = item.designators.iter().map(|designator| self.step(designator)).collect::<Option<_>>();
            let has_range = item.designators.iter().any(|step| matches!(step, Designator::Index { last: Some(_), .. }));
            let value = self.check_values(&item.value, is_repeated || has_range, prelude);
            Some(Item { steps: steps?, value })
        };
        Value::List(items.iter().filter_map(check_item).collect(), span)
    }

    fn step(&mut self, designator: &Designator) -> Option<Step> {
        let (first, last) = match designator {
            Designator::Field(name) => return Some(Step::Field(*name)),
            Designator::Index { first, last } => (first, last.as_ref()),
        };
        let span = first.span.to(last.unwrap_or(first).span);
        let first = self.integer_constant(first, "an index in an initialiser")?;
        let last = last.map_or(Some(first), |last| self.integer_constant(last, "an index in an initialiser"))?;
        if first < 0 || last < first {
            self.complain(INVALID_INITIALIZER, span, "the index is negative, or the range is empty");
            return None;
        }
        Some(Step::Range { first: first as u64, last: last as u64, span })
    }

    /// Gives one part its whole value.
    fn initialize(&mut self, part: Part, value: &Value, flat: &mut Flattened) {
        let (items, span) = match value {
            Value::Expr(expr) => return self.initialize_from(part, *expr, flat),
            Value::List(items, span) => (&items[..], *span),
        };
        self.clear(part, flat);
        let is_single = !self.is_aggregate(part.ty)
            || matches!(items, [Item { value: Value::Expr(first), .. }, ..] if self.fills_array(*first, part.ty));
        match items {
            [] => {}
            [first, rest @ ..] if is_single && first.steps.is_empty() => {
                self.initialize(part, &first.value, flat);
                rest.first().inspect(|item| self.warn_of_excess(part, &item.value));
            }
            _ if part.ty == TypeId::ERROR => {}
            _ if !self.is_aggregate(part.ty) => {
                self.complain(
                    INVALID_INITIALIZER,
                    span,
                    format!("`{}` has no parts to designate", self.spell(part.ty)),
                );
            }
            _ => {
                let (mut cursors, mut has_warned) = (vec![Cursor { whole: part, index: 0 }], false);
                for Item { steps, value } in items {
                    if !steps.is_empty() {
                        cursors.truncate(1);
                    }
                    if !self.designate(&mut cursors, steps, value, flat) && !std::mem::replace(&mut has_warned, true) {
                        self.warn_of_excess(part, value);
                    }
                }
            }
        }
    }

    /// Moves the cursors as the steps say, then places the value. Returns false if there is no room left for it.
    fn designate(&mut self, cursors: &mut Vec<Cursor>, steps: &[Step], value: &Value, flat: &mut Flattened) -> bool {
        let [step, rest @ ..] = steps else { return self.place_next(cursors, value, flat) };
        let depth = cursors.len();
        let whole = cursors[depth - 1].whole.ty;
        match *step {
            Step::Field(name) if self.unit.types.as_record(whole).is_some() => {
                for (level, field) in self.find_member(whole, name).into_iter().flatten().enumerate() {
                    if level > 0 {
                        self.descend(cursors, flat);
                    }
                    let cursor = cursors.last_mut().expect("the stack is never empty");
                    let types = &self.unit.types;
                    let fields =
                        &types[types.as_record(cursor.whole.ty).expect("the field's owner is a record")].fields;
                    cursor.index = fields.binary_search(&field).expect("fields are numbered in order") as u64;
                    if types[field].name.is_some() {
                        return self.follow(cursors, rest, value, flat);
                    }
                }
            }
            Step::Range { first, last, span } if self.unit.types.as_array(whole).is_some() => {
                if self.part_at(&Cursor { index: last, ..cursors[depth - 1] }).is_none() {
                    self.complain(
                        INVALID_INITIALIZER,
                        span,
                        format!("index {last} is outside `{}`", self.spell(whole)),
                    );
                } else {
                    let errors = self.diagnostics.error_count();
                    for index in first..=last {
                        cursors.truncate(depth);
                        cursors[depth - 1].index = index;
                        if !self.follow(cursors, rest, value, flat) || self.diagnostics.error_count() > errors {
                            break;
                        }
                    }
                }
            }
            _ if whole == TypeId::ERROR => {}
            Step::Field(Identifier { span, .. }) | Step::Range { span, .. } => {
                self.complain(
                    INVALID_INITIALIZER,
                    span,
                    format!("the designator does not suit `{}`", self.spell(whole)),
                );
            }
        }
        true
    }

    /// Goes on from the part that a step has just chosen.
    fn follow(&mut self, cursors: &mut Vec<Cursor>, rest: &[Step], value: &Value, flat: &mut Flattened) -> bool {
        if !rest.is_empty() {
            self.descend(cursors, flat);
        }
        self.designate(cursors, rest, value, flat)
    }

    fn descend(&mut self, cursors: &mut Vec<Cursor>, flat: &mut Flattened) {
        let part = cursors.last_mut().and_then(|cursor| self.enter(cursor, flat));
        cursors.push(Cursor { whole: part.expect("a designator chose the part"), index: 0 });
    }

    fn place_next(&mut self, cursors: &mut Vec<Cursor>, value: &Value, flat: &mut Flattened) -> bool {
        loop {
            let top = cursors.len() - 1;
            let Some(part) = self.enter(&mut cursors[top], flat) else {
                if top == 0 {
                    return false;
                }
                cursors.pop();
                self.advance(&mut cursors[top - 1]);
                continue;
            };
            let needs_braces = matches!(value, Value::Expr(expr) if !self.fits(*expr, part.ty));
            if needs_braces && self.unit.types.size_of(part.ty) != Some(0) {
                cursors.push(Cursor { whole: part, index: 0 });
                continue;
            }
            self.advance(&mut cursors[top]);
            if !needs_braces {
                self.initialize(part, value, flat);
            }
            return !needs_braces;
        }
    }

    /// The part at the cursor, which is about to receive a value.
    fn enter(&mut self, cursor: &mut Cursor, flat: &mut Flattened) -> Option<Part> {
        let types = &self.unit.types;
        match types.kind(cursor.whole.ty) {
            TypeKind::Record(record) => {
                let is_padding =
                    |&&field: &&crate::types::FieldId| types[field].name.is_none() && types[field].bit_field.is_some();
                cursor.index +=
                    types[record].fields.get(cursor.index as usize..)?.iter().take_while(is_padding).count() as u64;
                self.part_at(cursor)?;
                let key = (cursor.whole.offset, record);
                if types[record].is_union
                    && flat.active_fields.insert(key, cursor.index).is_some_and(|old| old != cursor.index)
                {
                    self.clear(cursor.whole, flat);
                }
            }
            TypeKind::Array { extent: Extent::Unknown, .. } => {
                flat.length = flat.length.max(cursor.index.saturating_add(1))
            }
            _ => {}
        }
        self.part_at(cursor)
    }

    fn part_at(&self, &Cursor { whole, index }: &Cursor) -> Option<Part> {
        let types = &self.unit.types;
        let (element, end) = match types.kind(whole.ty) {
            TypeKind::Record(record) => {
                let field = &types[*types[record].fields.get(index as usize)?];
                return Some(Part {
                    ty: field.ty,
                    offset: whole.offset.checked_add(field.offset)?,
                    bit_field: field.bit_field,
                });
            }
            TypeKind::Array { element, extent: Extent::Fixed(count) } => (element, count),
            TypeKind::Array { element, .. } => (element, (i64::MAX as u64) / types.size_of(element)?.max(1)),
            TypeKind::Vector { element, size } => (element, u64::from(size) / types.size_of(element)?),
            _ => return None,
        };
        let offset = whole.offset.checked_add(types.size_of(element)?.checked_mul(index)?)?;
        (index < end).then_some(Part { ty: element, offset, bit_field: None })
    }

    /// A union has room for one value only.
    fn advance(&self, cursor: &mut Cursor) {
        let types = &self.unit.types;
        let union = types.as_record(cursor.whole.ty).map(|record| &types[record]).filter(|record| record.is_union);
        cursor.index = union.map_or(cursor.index + 1, |union| union.fields.len() as u64);
    }

    fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self.kind_of(ty), TypeKind::Array { .. } | TypeKind::Record(_) | TypeKind::Vector { .. })
    }

    /// Whether the expression initialises the whole part, and not only its first scalar.
    fn fits(&self, expr: ExprId, ty: TypeId) -> bool {
        !self.is_aggregate(ty)
            || self.fills_array(expr, ty)
            || self.unit.types.compatible_unqualified(self.type_of(expr), ty)
    }

    fn fills_array(&self, expr: ExprId, ty: TypeId) -> bool {
        let types = &self.unit.types;
        let (ExprKind::String(string), Some((element, _))) = (&self.unit[expr].kind, types.as_array(ty)) else {
            return false;
        };
        types.is_integer(element) && types.size_of(element) == Some(self.unit[*string].alignment)
    }

    fn initialize_from(&mut self, part: Part, expr: ExprId, flat: &mut Flattened) {
        let span = self.span_of(expr);
        let value = match (self.unit.types.as_array(part.ty), self.unit.types.as_array(self.type_of(expr))) {
            (Some((element, extent)), Some((_, Extent::Fixed(length)))) if self.fills_array(expr, part.ty) => {
                let room = if let Extent::Fixed(room) = extent { room } else { length };
                if extent == Extent::Unknown {
                    flat.length = flat.length.max(length);
                }
                if length - 1 > room {
                    self.complain(
                        EXCESS_INITIALIZERS,
                        span,
                        format!("the string is too long for `{}`", self.spell(part.ty)),
                    );
                }
                let element = self.unit.types.unqualified(element);
                let copied = self.unit.types.array_of(element, Extent::Fixed(length.min(room)));
                self.add(ExprKind::Load(expr), copied, span)
            }
            (Some(_), _) if self.is_error(expr) => return,
            (Some(_), _) => {
                let message =
                    format!("the array `{}` needs a list in braces, or a string of its own kind", self.spell(part.ty));
                return self.complain(INVALID_INITIALIZER, span, message);
            }
            (None, _) => {
                let value = self.value_of(expr);
                self.convert_for(Purpose::Initialization, value, part.ty)
            }
        };
        self.clear(part, flat);
        let (start, bits) = self.bits_of(Part { ty: self.type_of(value), ..part });
        flat.elements.insert(
            (start, Reverse(bits)),
            InitializerElement { offset: part.offset, bit_field: part.bit_field, value },
        );
    }

    /// The part's first bit and its number of bits.
    fn bits_of(&self, part: Part) -> (u128, u128) {
        let start = u128::from(part.offset) * 8;
        match part.bit_field {
            Some(BitField { shift, width }) => (start + u128::from(shift), width.into()),
            None => (start, u128::from(self.unit.types.size_of(part.ty).unwrap_or(u64::MAX)) * 8),
        }
    }

    /// Forgets the values inside a part that is initialised again. A larger value that covers an aggregate part,
    /// as in `{ .s = s, .s.inner = {} }`, goes too, as in gcc.
    fn clear(&self, part: Part, flat: &mut Flattened) {
        let (start, bits) = self.bits_of(part);
        let inside = (start, Reverse(bits))..(start + bits, Reverse(u128::MAX));
        if bits != 0 {
            flat.elements.extract_if(inside, |_, _| true).for_each(drop);
        }
        let covering = flat.elements.range(..(start, Reverse(bits))).next_back().map(|(&key, _)| key);
        if let Some(key) = covering
            .filter(|&(first, Reverse(length))| bits != 0 && first + length > start && self.is_aggregate(part.ty))
        {
            flat.elements.remove(&key);
        }
    }

    fn warn_of_excess(&mut self, part: Part, value: &Value) {
        let span = match *value {
            Value::Expr(expr) => self.span_of(expr),
            Value::List(_, span) => span,
        };
        self.complain(EXCESS_INITIALIZERS, span, format!("too many initialisers for `{}`", self.spell(part.ty)));
    }
}
