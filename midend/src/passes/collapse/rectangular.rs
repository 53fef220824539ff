//! Chunks of a rectangular nest, whose indices are the digits of the iteration number, with the trip counts as bases.

use gantry_ir::{BinaryOp, Builder, Carried, CompareOp, Label, OpKind, Type, Value};

use super::{Chunk, Collapsed};

pub(super) fn row_by_row(b: &mut Builder, collapsed: &mut Collapsed, Chunk { first, end, .. }: Chunk) {
    let (zero, one) = (b.i64(0), b.i64(1));
    let bases = bases(collapsed);
    let innermost = bases.len() - 1;
    if innermost == 0 {
        let count = b.sub(end, first);
        return collapsed.run_row(b, &[first], first, count, one);
    }
    walk(b, first, &bases, |b, exit, iteration, indices| {
        let (row_left, chunk_left) = (b.sub(bases[innermost], indices[innermost]), b.sub(end, iteration));
        let count = b.binary(BinaryOp::UMin, row_left, chunk_left);
        collapsed.run_row(b, indices, iteration, count, one);
        let next = b.add(iteration, count);
        let finished = b.compare(CompareOp::Eq, next, end);
        b.jump_if(finished, exit, &[]);

        let carry = b.bool(true);
        let mut next_row = add_digits(b, &indices[..innermost], &vec![zero; innermost], carry, &bases);
        next_row.push(zero);
        (next, next_row)
    });
}

pub(super) fn with_stride(b: &mut Builder, collapsed: &mut Collapsed, Chunk { first, end, .. }: Chunk, stride: Value) {
    let bases = bases(collapsed);
    let steps = digits(b, stride, &bases);
    walk(b, first, &bases, |b, exit, iteration, indices| {
        // With one loop the index is the iteration number, and need not be carried twice.
        let index = if let [_, .., innermost] = indices { *innermost } else { iteration };
        collapsed.with_intervening_code(b, indices, iteration, |b, collapsed| collapsed.run_body(b, index, iteration));
        let next = b.add(iteration, stride);
        let finished = b.compare(CompareOp::ULe, end, next);
        b.jump_if(finished, exit, &[]);
        let carry = b.bool(false);
        (next, add_digits(b, indices, &steps, carry, &bases))
    });
}

fn bases(collapsed: &Collapsed) -> Vec<Value> {
    collapsed.nest.dimensions.iter().map(|dimension| dimension.trip_count).collect()
}

/// A loop that carries an iteration number and its indices, from `first` on. `step` gives the next ones.
fn walk(
    b: &mut Builder,
    first: Value,
    bases: &[Value],
    step: impl FnOnce(&mut Builder, Label, Value, &[Value]) -> (Value, Vec<Value>),
) {
    let initial = std::iter::once(first).chain(digits(b, first, bases));
    let carried = initial.map(|initial| Carried { initial, reduction: false }).collect();
    let mut parameters = vec![b.values.named(Type::I64, "iteration")];
    parameters.extend(bases.iter().map(|_| b.values.named(Type::I64, "index")));
    let exit = b.values.label(Some("chunk"));
    b.open();
    let (iteration, mut next) = step(b, exit, parameters[0], &parameters[1..]);
    next.insert(0, iteration);
    let body = b.close(&parameters, &next);
    b.effect(OpKind::Loop { exit, carried, body });
}

/// Outermost first. No base is zero, or there would be no chunk to run.
fn digits(b: &mut Builder, mut number: Value, bases: &[Value]) -> Vec<Value> {
    let mut digits = Vec::new();
    for &base in bases[1..].iter().rev() {
        let quotient = b.binary(BinaryOp::UDiv, number, base);
        let covered = b.mul(quotient, base);
        digits.push(b.sub(number, covered));
        number = quotient;
    }
    digits.push(number);
    digits.reverse();
    digits
}

/// Long addition. The outermost digit never wraps.
fn add_digits(b: &mut Builder, left: &[Value], right: &[Value], mut carry: Value, bases: &[Value]) -> Vec<Value> {
    let mut sums = left.to_vec();
    for (place, digit) in sums.iter_mut().enumerate().rev() {
        let carried = b.resize(carry, false, Type::I64);
        let amount = b.add(right[place], carried);
        *digit = b.add(*digit, amount);
        if place > 0 {
            carry = b.compare(CompareOp::ULe, bases[place], *digit);
            let wrapped = b.sub(*digit, bases[place]);
            *digit = b.select(carry, wrapped, *digit);
        }
    }
    sums
}
