//! The arithmetic of one loop header: how many trips it makes, and what its counter is on each.
//!
//! Everything is widened to 64 bits first. The distance between two such numbers always fits in an unsigned
//! one, so nothing overflows, even when the bounds are the two ends of their type.

use gantry_ir::{BinaryOp, Builder, CompareOp, Conversion, OpKind, SourceLoop, Test, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub address: Value,
    pub trip_count: Value,
    /// A signed `i64`, in bytes for a pointer.
    pub step: Value,
    /// A pointer, or the start as an `i64`.
    start: Value,
    ty: Type,
    /// Takes a value in the loop's range from 64 bits to `ty`.
    narrowing: Conversion,
}

impl Counter {
    /// Runs the loop's header. `known` gives the values of the enclosing counters, by address.
    pub(super) fn evaluate(b: &mut Builder, source: &SourceLoop, known: &[(Value, Value)]) -> Counter {
        let [start, bound, step] = run_header(b, source, known);
        let ty = b.ty(start);
        let compared = convert_for_test(b, start, source.signed_counter, b.ty(bound));
        let [from, to] = [compared, bound].map(|value| widen(b, value, source.signed_test));

        // A step is taken modulo the counter's width, so the test must say which way it goes.
        let ascending = match source.test {
            Test::Lt | Test::Le => b.bool(true),
            Test::Gt | Test::Ge => b.bool(false),
            Test::Ne => {
                let zero = b.constant(b.ty(step), 0);
                b.compare(CompareOp::SLt, zero, step)
            }
        };
        let negated = b.unary(UnaryOp::Neg, step);
        let magnitude = b.select(ascending, step, negated);
        let magnitude = widen(b, magnitude, false);
        let (low, high) = (b.select(ascending, from, to), b.select(ascending, to, from));
        let trip_count = trip_count(b, source, [low, high], magnitude, ty);

        let backwards = b.unary(UnaryOp::Neg, magnitude);
        // Only `!=` lets a counter wrap around, and then only one that C does not forbid to overflow.
        let narrowing = match (source.test, source.signed_counter) {
            (Test::Ne, signed) if !signed || ty.bits() < 32 => Conversion::Truncate,
            (_, true) => Conversion::SNarrow,
            (_, false) => Conversion::UNarrow,
        };
        Counter {
            address: source.counter,
            trip_count: b.name(trip_count, "trips"),
            step: b.select(ascending, magnitude, backwards),
            start: if ty == Type::PTR { start } else { widen(b, start, source.signed_counter) },
            ty,
            narrowing,
        }
    }

    /// The counter's value in the iteration with this index.
    pub(super) fn value_at(&self, b: &mut Builder, index: Value) -> Value {
        self.advance(b, index, self.narrowing)
    }

    /// The value that fails the test, which may lie outside the counter's range.
    pub(super) fn final_value(&self, b: &mut Builder) -> Value {
        self.advance(b, self.trip_count, Conversion::Truncate)
    }

    fn advance(&self, b: &mut Builder, steps: Value, narrowing: Conversion) -> Value {
        if self.ty == Type::PTR {
            return b.element(self.start, steps, self.step);
        }
        let distance = b.mul(steps, self.step);
        let wide = b.add(self.start, distance);
        b.convert(narrowing, wide, self.ty)
    }
}

/// Copies the header, with the known values in place of loads of the enclosing counters.
fn run_header(b: &mut Builder, source: &SourceLoop, known: &[(Value, Value)]) -> [Value; 3] {
    let counters: FxHashMap<Value, Value> = known.iter().copied().collect();
    let span = b.span;
    b.open();
    let yields = b.inline(&source.header, &[]);
    let mut header = b.close(&[], &yields);
    b.rewrite(&mut header, &mut |b, op| match op.kind {
        OpKind::Load { address, .. } if counters.contains_key(&address) => b.replace(op.result(), counters[&address]),
        _ => b.push(op),
    });
    b.span = span;
    b.ops.append(&mut header.ops);
    header.yields[..].try_into().expect("a header yields the start, the bound and the step")
}

fn trip_count(b: &mut Builder, source: &SourceLoop, [low, high]: [Value; 2], magnitude: Value, ty: Type) -> Value {
    // A step of zero is the program's fault, and harmless in a loop that makes no trips.
    let divisor = b.binary_with(BinaryOp::UMax, magnitude, 1);
    let distance = b.sub(high, low);
    let (strict, inclusive) =
        if source.signed_test { (CompareOp::SLt, CompareOp::SLe) } else { (CompareOp::ULt, CompareOp::ULe) };
    let (test, span) = match source.test {
        Test::Ne => {
            let distance = b.binary_with(BinaryOp::And, distance, ty.zero_extend(u64::MAX));
            return b.binary(BinaryOp::UDiv, distance, divisor);
        }
        Test::Lt | Test::Gt if b.values.as_constant(divisor) == Some(1) => {
            let (runs, zero) = (b.compare(strict, low, high), b.i64(0));
            return b.select(runs, distance, zero);
        }
        Test::Lt | Test::Gt => (strict, b.binary_with(BinaryOp::Sub, distance, 1)),
        Test::Le | Test::Ge => (inclusive, distance),
    };
    let further = b.binary(BinaryOp::UDiv, span, divisor);
    let trips = b.binary_with(BinaryOp::Add, further, 1);
    let (runs, zero) = (b.compare(test, low, high), b.i64(0));
    b.select(runs, trips, zero)
}

/// The start as the test sees it, after C's usual conversions.
fn convert_for_test(b: &mut Builder, start: Value, signed: bool, ty: Type) -> Value {
    if ty == Type::PTR { start } else { b.resize(start, signed, ty) }
}

fn widen(b: &mut Builder, value: Value, signed: bool) -> Value {
    match b.ty(value) {
        Type::PTR => b.convert(Conversion::Bitcast, value, Type::I64),
        _ => b.resize(value, signed, Type::I64),
    }
}
