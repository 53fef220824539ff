//! Lowers the `iterator` modifier to loops.

use gantry_frontend::ast::VariableId;
use gantry_frontend::directives::ListIterator;
use gantry_ir::{BinaryOp, CompareOp, Conversion, Type, UnaryOp, Value};

use crate::lower::function::FunctionLowering;

/// The values that an iterator takes, as `i64`s: `start + k * step` for each `k` below `count`.
#[derive(Clone, Copy)]
pub(super) struct Range {
    variable: VariableId,
    start: Value,
    step: Value,
    pub count: Value,
}

impl FunctionLowering<'_, '_> {
    pub(super) fn ranges(&mut self, iterators: &[ListIterator]) -> Vec<Range> {
        iterators.iter().map(|iterator| self.range(iterator)).collect()
    }

    /// Runs what `lower` makes for every combination of the iterators' values.
    pub(super) fn iterate(&mut self, ranges: &[Range], lower: &mut dyn FnMut(&mut Self)) {
        let Some((range, inner)) = ranges.split_first() else { return lower(self) };
        let (address, ty) = (self.declare_local(range.variable), self.value_type(self.unit[range.variable].ty));
        let body = self.region(|this| this.iterate(inner, lower));
        self.b.repeat("iterator", [range.start, range.count], |b, exit, [wide, left]| {
            let finished = b.compare_with(CompareOp::Eq, left, 0);
            b.jump_if(finished, exit, &[]);
            let value =
                if ty == Type::PTR { b.convert(Conversion::Bitcast, wide, ty) } else { b.resize(wide, true, ty) };
            b.store(address, value);
            b.ops.extend(body.ops);
            [b.add(wide, range.step), b.binary_with(BinaryOp::Sub, left, 1)]
        });
    }

    fn range(&mut self, iterator: &ListIterator) -> Range {
        let ty = self.unit[iterator.variable].ty;
        let is_signed = self.is_signed(ty);
        let [start, end] = [iterator.start, iterator.end].map(|bound| match self.scalar(bound) {
            pointer if self.b.ty(pointer) == Type::PTR => self.b.convert(Conversion::Bitcast, pointer, Type::I64),
            integer => self.b.resize(integer, is_signed, Type::I64),
        });
        let elements = iterator.step.map(|step| self.index(step)).unwrap_or_else(|| self.b.i64(1));
        let step = self.in_bytes_for_pointer(ty, elements);

        let b = &mut self.b;
        let (descends, negated) = (b.compare_with(CompareOp::SLt, step, 0), b.unary(UnaryOp::Neg, step));
        let [low, high, stride] =
            [(end, start), (start, end), (negated, step)].map(|(down, up)| b.select(descends, down, up));
        let (distance, stride) = (b.sub(high, low), b.binary_with(BinaryOp::UMax, stride, 1));
        let runs = b.compare(if is_signed { CompareOp::SLt } else { CompareOp::ULt }, low, high);
        let (count, zero) = (b.div_ceil(distance, stride), b.i64(0));
        Range { variable: iterator.variable, start, step, count: b.select(runs, count, zero) }
    }
}
