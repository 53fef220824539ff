//! Estimates how many instructions some ops take, on the plainest machine that has vectors.

use gantry_ir::{BinaryOp, CompareOp, Conversion, Op, OpKind, Pattern, Pure, Region, Type, UnaryOp, Value, Values};
use rustc_hash::FxHashSet;

/// How often an inner loop is taken to run.
const INNER_TRIPS: u64 = 16;

/// The cost of one run of a loop's body. What is the same in every iteration will be hoisted, and what nothing needs
/// will be dropped, so both are free.
pub(super) fn of_body(body: &Region, values: &Values) -> u64 {
    let mut changing: FxHashSet<_> = body.parameters.iter().copied().collect();
    body.walk(&mut |op| {
        let mut changes = !matches!(op.kind, OpKind::Pure(_));
        op.operands(|value| changes |= changing.contains(value));
        changing.extend(op.results.iter().filter(|_| changes));
        changing.extend(op.regions().into_iter().flat_map(|region| &region.parameters));
    });
    region(body, values, &changing, &mut FxHashSet::default())
}

fn region(body: &Region, values: &Values, changing: &FxHashSet<Value>, needed: &mut FxHashSet<Value>) -> u64 {
    needed.extend(&body.yields);
    let cost = |op: &Op| {
        if matches!(op.kind, OpKind::Pure(_)) && !(changing.contains(&op.result()) && needed.contains(&op.result())) {
            return 0;
        }
        op.uses(&mut |&value| _ = needed.insert(value));
        match &op.kind {
            OpKind::For(inner) => (INNER_TRIPS * (region(&inner.body, values, changing, needed) + 2)).min(1 << 32),
            _ => of_op(op, values),
        }
    };
    body.ops.iter().rev().map(cost).sum()
}

/// The regions of an `if` are taken to run seldom.
fn of_op(op: &Op, values: &Values) -> u64 {
    match op.kind {
        OpKind::Pure(pure) if values.ty(op.result()).is_vector() => vector(pure, values.ty(op.result()), values),
        OpKind::Pure(pure) => scalar(pure),
        OpKind::Variable { .. } => 0,
        _ => 1,
    }
}

fn scalar(pure: Pure) -> u64 {
    use Conversion::*;
    match pure {
        // These become part of a load or a store.
        Pure::Offset { .. } | Pure::Element { .. } => 0,
        Pure::Convert(SExtend | UExtend | Truncate | SNarrow | UNarrow, _) => 0,
        Pure::Binary(op, ..) if op.may_trap() => 5,
        Pure::Binary(BinaryOp::FDiv, ..) | Pure::Unary(UnaryOp::Sqrt, _) => 12,
        Pure::Convert(FloatToS | FloatToU, _) => 3,
        Pure::Convert(..) | Pure::ExtractLane { .. } | Pure::Select { .. } => 2,
        _ => 1,
    }
}

fn vector(pure: Pure, ty: Type, values: &Values) -> u64 {
    use BinaryOp::*;
    let (bits, by_lanes) = (ty.bits(), 6 * u64::from(ty.lanes));
    match pure {
        Pure::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount | UnaryOp::Bswap, _) => by_lanes,
        Pure::Binary(SMulHigh | UMulHigh, ..) if bits == 16 || bits == 32 => 10,
        Pure::Binary(SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem, ..) => 2 * by_lanes,
        Pure::Binary(Mul | SMul, ..) if bits == 8 => by_lanes,
        Pure::Binary(Mul | SMul, ..) if bits > 16 => u64::from(bits) / 8,
        Pure::Binary(SMin | SMax | UMin | UMax | SShr, ..) if bits == 64 => 8,
        Pure::Binary(SMin | SMax | UMin | UMax, ..) if bits == 32 => 3,
        Pure::Binary(FDiv, ..) | Pure::Unary(UnaryOp::Sqrt, _) => 12,
        Pure::Compare(op, left, _) if bits == 64 && values.ty(left).is_integer() && op != CompareOp::Eq => 8,
        Pure::Convert(Conversion::Bitcast, _) => 0,
        Pure::Convert(Conversion::Splat, _) | Pure::InsertLane { .. } | Pure::Narrow(..) => 2,
        Pure::Convert(..) if bits == 64 => by_lanes,
        Pure::Convert(Conversion::FloatToU | Conversion::UToFloat, _) => 8,
        Pure::Shuffle(Pattern::Even | Pattern::Odd | Pattern::Reverse, ..) if bits < 32 => 3,
        Pure::Select { .. } => 3,
        _ => 1,
    }
}
