//! Builds every atomic from those that PTX has: 32 or 64 bits wide, on global or shared memory.

use gantry_ir::{
    AtomicOp, BinaryOp, Builder, Carried, CompareOp, Conversion, MemoryOrder, Op, OpKind, Primitive, Type, UnaryOp,
    Value,
};

use super::memory::word;
use crate::space::{Space, Spaces};

/// `atom.add.f32` flushes subnormals to zero. Beside an operand as large as this one, 2^-100, a subnormal
/// is lost in the rounding anyway, and no sum is subnormal.
const EXACT_FLOAT_ADDEND: u64 = (127 - 100) << 23;

pub(super) fn legalize(b: &mut Builder, op: Op, spaces: &Spaces) {
    let (OpKind::AtomicLoad { address, .. }
    | OpKind::AtomicStore { address, .. }
    | OpKind::AtomicUpdate { address, .. }
    | OpKind::CompareExchange { address, .. }) = op.kind
    else {
        return b.push(op);
    };
    let ty = op.results.first().map(|&result| b.ty(result));
    let result = match spaces.of(address) {
        Space::Local => plain(b, &op.kind, address, ty),
        Space::Global | Space::Shared => contended(b, &op.kind, address, ty),
        Space::Generic => {
            let condition = b.gpu(Primitive::IsLocal, &[address]);
            let [then, otherwise] = [plain, contended].map(|build| {
                b.open();
                let result = build(b, &op.kind, address, ty);
                b.close(&[], result.as_slice())
            });
            return b.define(OpKind::conditional(condition, then, otherwise), &op.results);
        }
    };
    if let Some(result) = result {
        b.replace(op.result(), result);
    }
}

/// No other thread can reach local memory, so ordinary accesses will do.
fn plain(b: &mut Builder, kind: &OpKind, address: Value, ty: Option<Type>) -> Option<Value> {
    let old = ty.map(|ty| b.load(ty, address));
    let new = match *kind {
        OpKind::AtomicLoad { .. } => return old,
        OpKind::AtomicStore { value, .. } => value,
        _ => updated(b, kind, old.expect("an update gives the old value")),
    };
    b.store(address, new);
    old
}

fn contended(b: &mut Builder, kind: &OpKind, address: Value, ty: Option<Type>) -> Option<Value> {
    let Some(ty) = ty else {
        b.effect(kind.clone());
        return None;
    };
    Some(match *kind {
        OpKind::AtomicUpdate { order, .. } | OpKind::CompareExchange { order, .. } if ty.bits() < 32 => {
            exchange_loop(b, kind, address, ty, order)
        }
        OpKind::AtomicUpdate { op: AtomicOp::Nand, order, .. } => exchange_loop(b, kind, address, ty, order),
        OpKind::AtomicUpdate { op: AtomicOp::Sub, value, order, .. } => {
            let value = b.unary(UnaryOp::Neg, value);
            b.value(OpKind::AtomicUpdate { op: AtomicOp::Add, address, value, order }, ty)
        }
        OpKind::AtomicUpdate { op: AtomicOp::FAdd, value, order, .. } if ty == Type::F32 => {
            let (least, magnitude) = (b.constant(ty, EXACT_FLOAT_ADDEND), b.unary(UnaryOp::FAbs, value));
            let exact = b.compare(CompareOp::FLe, least, magnitude);
            b.choose(exact, |b| b.value(kind.clone(), ty), |b| exchange_loop(b, kind, address, ty, order))
        }
        _ => b.value(kind.clone(), ty),
    })
}

/// Computes the new value and swaps it in, until no other thread comes between. A value narrower than
/// 32 bits is swapped together with its neighbours in the aligned word.
fn exchange_loop(b: &mut Builder, kind: &OpKind, address: Value, ty: Type, order: MemoryOrder) -> Value {
    let (own, whole) = (word(ty.bytes()), word(ty.bytes().max(4)));
    let (address, shift) = if own == whole { (address, b.constant(whole, 0)) } else { enclosing_word(b, address) };
    // The neighbours may lie outside the object, so only the swap touches them, starting from a guess.
    let load = OpKind::AtomicLoad { address, order: MemoryOrder::Relaxed };
    let initial = if own == whole { b.value(load, whole) } else { b.constant(whole, 0) };
    let (exit, seen) = (b.values.label(Some("swapped")), b.values.named(whole, "seen"));

    b.open();
    let old_bits = b.binary(BinaryOp::UShr, seen, shift);
    let old_bits = b.resize(old_bits, false, own);
    let old = b.convert(Conversion::Bitcast, old_bits, ty);
    let new = updated(b, kind, old);
    let new_bits = b.convert(Conversion::Bitcast, new, own);
    let changed = b.binary(BinaryOp::Xor, old_bits, new_bits);
    let changed = b.resize(changed, false, whole);
    let changed = b.binary(BinaryOp::Shl, changed, shift);
    let desired = b.binary(BinaryOp::Xor, seen, changed);
    let found = b.value(OpKind::CompareExchange { address, expected: seen, desired, order }, whole);
    let swapped = b.compare(CompareOp::Eq, found, seen);
    b.jump_if(swapped, exit, &[old]);
    let body = b.close(&[seen], &[found]);

    b.value(OpKind::endless_loop(exit, vec![Carried { initial, reduction: false }], body), ty)
}

/// The address of the 32-bit word around a byte, and the position of the byte's lowest bit in it.
fn enclosing_word(b: &mut Builder, address: Value) -> (Value, Value) {
    let number = b.convert(Conversion::Bitcast, address, Type::I64);
    let bytes = b.binary_with(BinaryOp::And, number, 3);
    let back = b.unary(UnaryOp::Neg, bytes);
    let bytes = b.resize(bytes, false, Type::I32);
    (b.offset(address, back), b.binary_with(BinaryOp::Mul, bytes, 8))
}

/// What an update or a compare-and-swap leaves in memory that held `old`.
fn updated(b: &mut Builder, kind: &OpKind, old: Value) -> Value {
    let (op, value) = match *kind {
        OpKind::AtomicUpdate { op, value, .. } => (op, value),
        OpKind::CompareExchange { expected, desired, .. } => {
            let equal = b.compare(CompareOp::Eq, old, expected);
            return b.select(equal, desired, old);
        }
        _ => unreachable!("only these two read and write"),
    };
    let operator = match op {
        AtomicOp::Exchange => return value,
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Sub => BinaryOp::Sub,
        AtomicOp::And | AtomicOp::Nand => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        AtomicOp::SMin => BinaryOp::SMin,
        AtomicOp::UMin => BinaryOp::UMin,
        AtomicOp::SMax => BinaryOp::SMax,
        AtomicOp::UMax => BinaryOp::UMax,
        AtomicOp::FAdd => BinaryOp::FAdd,
    };
    let result = b.binary(operator, old, value);
    if op == AtomicOp::Nand { b.unary(UnaryOp::Not, result) } else { result }
}
