//! Cuts block copies and under-aligned accesses into aligned pieces, since a card faults on any other.

use gantry_ir::{Access, BinaryOp, Builder, Conversion, Op, OpKind, Type, Value};

/// A block with more pieces than this is moved by a loop.
const UNROLLED_PIECES: u64 = 16;

pub(super) fn legalize(b: &mut Builder, op: Op) {
    match op.kind {
        OpKind::Load { address, access } if access.align < b.ty(op.result()).bytes() => {
            let value = load_pieces(b, b.ty(op.result()), address, access);
            b.replace(op.result(), value);
        }
        OpKind::Store { address, value, access } if access.align < b.ty(value).bytes() => {
            store_pieces(b, address, value, access)
        }
        OpKind::Copy { to, from, size, align } => for_each_piece(b, size, align, |b, ty, offset| {
            let [to, from] = [to, from].map(|base| b.offset(base, offset));
            let piece = b.load(ty, from);
            b.store(to, piece);
        }),
        OpKind::Zero { to, size, align } => for_each_piece(b, size, align, |b, ty, offset| {
            let (to, zero) = (b.offset(to, offset), b.constant(ty, 0));
            b.store(to, zero);
        }),
        _ => b.push(op),
    }
}

/// The integer type with this many bytes.
pub(super) fn word(bytes: u32) -> Type {
    Type::integer(8 * bytes).expect("sizes and alignments of scalars are powers of two up to eight")
}

fn load_pieces(b: &mut Builder, ty: Type, address: Value, access: Access) -> Value {
    let mut whole = b.constant(word(ty.bytes()), 0);
    for offset in (0..ty.bytes().into()).step_by(access.align as usize) {
        let address = b.offset_by(address, offset);
        let piece = b.value(OpKind::Load { address, access }, word(access.align));
        let piece = b.resize(piece, false, word(ty.bytes()));
        let piece = b.binary_with(BinaryOp::Shl, piece, 8 * offset);
        whole = b.binary(BinaryOp::Or, whole, piece);
    }
    b.convert(Conversion::Bitcast, whole, ty)
}

fn store_pieces(b: &mut Builder, address: Value, value: Value, access: Access) {
    let bytes = b.ty(value).bytes();
    let whole = b.convert(Conversion::Bitcast, value, word(bytes));
    for offset in (0..bytes.into()).step_by(access.align as usize) {
        let address = b.offset_by(address, offset);
        let piece = b.binary_with(BinaryOp::UShr, whole, 8 * offset);
        let value = b.resize(piece, false, word(access.align));
        b.effect(OpKind::Store { address, value, access });
    }
}

/// Covers a block with the widest pieces that its alignment allows, and what is left with single bytes.
/// `visit` gets each piece's type and offset.
fn for_each_piece(b: &mut Builder, size: Value, align: u32, visit: impl Fn(&mut Builder, Type, Value)) {
    let mut start = b.i64(0);
    for width in if align > 1 { vec![align.min(8), 1] } else { vec![1] } {
        let left = b.sub(size, start);
        let count = b.binary_with(BinaryOp::UShr, left, width.ilog2().into());
        let offset = |b: &mut Builder, index| {
            let bytes = b.binary_with(BinaryOp::Mul, index, width.into());
            b.add(start, bytes)
        };
        let piece = |b: &mut Builder, index| {
            let offset = offset(b, index);
            visit(b, word(width), offset);
        };
        match b.values.as_constant(count) {
            Some(count) if count <= UNROLLED_PIECES => (0..count).for_each(|index| {
                let index = b.i64(index);
                piece(b, index);
            }),
            _ => b.for_each("piece", count, piece),
        }
        start = offset(b, count);
    }
}
