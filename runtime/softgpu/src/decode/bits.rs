//! Logic, shifts and bit fields.

use super::instruction::Decoder;
use crate::error::Result;
use crate::syntax::Operand;
use crate::types::Type;

/// `and`, `or`, `xor`, `not` and `cnot`.
pub(super) fn logic(d: &mut Decoder) -> Result<()> {
    let ty = d.ty(if d.opcode() == "cnot" { "b16 b32 b64" } else { "pred b16 b32 b64" })?;
    match d.opcode() {
        "and" => d.compute(ty, &[ty; 2], |[a, b, ..]| a & b),
        "or" => d.compute(ty, &[ty; 2], |[a, b, ..]| a | b),
        "xor" => d.compute(ty, &[ty; 2], |[a, b, ..]| a ^ b),
        "not" => d.compute(ty, &[ty], |[a, ..]| !a),
        _ => d.compute(ty, &[ty], move |[a, ..]| (ty.extend(a) == 0).into()),
    }
}

/// `shl` and `shr`. A count past the width shifts everything out; it does not wrap around.
pub(super) fn shift(d: &mut Decoder) -> Result<()> {
    if d.opcode() == "shl" {
        let ty = d.ty("b16 b32 b64")?;
        return d.compute(ty, &[ty, Type::U32], |[a, b, ..]| a.unbounded_shl(b as u32));
    }
    let ty = d.ty("b16 b32 b64 u16 u32 u64 s16 s32 s64")?;
    if ty.is_signed() {
        d.compute(ty, &[ty, Type::U32], move |[a, b, ..]| (ty.extend(a) as i64).unbounded_shr(b as u32) as u64)
    } else {
        d.compute(ty, &[ty, Type::U32], move |[a, b, ..]| ty.extend(a).unbounded_shr(b as u32))
    }
}

/// `shf` shifts the 64 bits `b:a`, and keeps the half that they move towards.
pub(super) fn funnel_shift(d: &mut Decoder) -> Result<()> {
    let (is_left, clamps, ty) = (d.require("l r")? == "l", d.require("clamp wrap")? == "clamp", d.ty("b32")?);
    d.compute(ty, &[ty, ty, Type::U32], move |[a, b, c, _]| {
        let count = if clamps { (c as u32).min(32) } else { c as u32 % 32 };
        let both = b << 32 | ty.extend(a);
        if is_left { both << count >> 32 } else { both >> count }
    })
}

/// `popc`, `clz` and `brev`.
pub(super) fn count_or_reverse(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("b32 b64")?;
    let spare = 64 - ty.bits;
    match d.opcode() {
        "popc" => d.compute(Type::U32, &[ty], move |[a, ..]| ty.extend(a).count_ones().into()),
        "clz" => d.compute(Type::U32, &[ty], move |[a, ..]| (ty.extend(a).leading_zeros() - spare).into()),
        _ => d.compute(ty, &[ty], move |[a, ..]| a.reverse_bits() >> spare),
    }
}

/// `bfind` finds the highest bit that is not a sign bit.
pub(super) fn find(d: &mut Decoder) -> Result<()> {
    let (as_shift, ty) = (d.flag("shiftamt"), d.ty("u32 u64 s32 s64")?);
    d.compute(Type::U32, &[ty], move |[a, ..]| {
        let magnitude = if ty.integer(a) < 0 { !ty.extend(a) } else { ty.extend(a) };
        magnitude.checked_ilog2().map_or(u32::MAX, |bit| if as_shift { ty.bits - 1 - bit } else { bit }).into()
    })
}

/// `bfe`
pub(super) fn extract(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("u32 u64 s32 s64")?;
    d.compute(ty, &[ty, Type::U32, Type::U32], move |[a, start, length, _]| match length as u8 {
        0 => 0,
        length => {
            let field = ty.integer(a).unbounded_shr((start as u8).into()) as u64;
            ty.with_bits(u32::from(length).min(64)).extend(field)
        }
    })
}

/// `bfi`
pub(super) fn insert(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("b32 b64")?;
    d.compute(ty, &[ty, ty, Type::U32, Type::U32], |[field, base, start, length]| {
        let start = u32::from(start as u8);
        let mask = (!u64::MAX.unbounded_shl((length as u8).into())).unbounded_shl(start);
        base & !mask | field.unbounded_shl(start) & mask
    })
}

/// `bmsk` makes a run of ones, and `szext` widens a value's low bits.
pub(super) fn mask_or_extend(d: &mut Decoder) -> Result<()> {
    let clamps = d.require("clamp wrap")? == "clamp";
    let count = move |bits: u64| if clamps { (bits as u32).min(32) } else { bits as u32 % 32 };
    if d.opcode() == "bmsk" {
        let ty = d.ty("b32")?;
        return d.compute(ty, &[ty; 2], move |[start, length, ..]| ((1 << count(length)) - 1) << count(start));
    }
    let ty = d.ty("u32 s32")?;
    d.compute(ty, &[ty, Type::U32], move |[a, length, ..]| match count(length) {
        0 => 0,
        length => ty.with_bits(length).extend(a),
    })
}

/// `prmt` picks four of the eight bytes `b:a`, each by a hexadecimal digit of the selector.
/// A mode is a table of four selectors.
pub(super) fn permute(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("b32")?;
    let table: Option<[u64; 4]> = d.take(|mode| match mode {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    d.compute(ty, &[ty; 3], move |[a, b, c, _]| {
        let bytes = (b << 32 | ty.extend(a)).to_le_bytes();
        let selector = table.map_or(c, |table| table[c as usize % 4]);
        let pick = |index: usize| {
            let digit = (selector >> (4 * index)) as usize;
            let byte = bytes[digit % 8];
            if digit & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
        };
        u32::from_le_bytes(std::array::from_fn(pick)).into()
    })
}

/// `lop3` applies any function of three bits, given by its truth table.
pub(super) fn lookup_table(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("b32")?;
    if !matches!(d.operands::<5>()?[4], Operand::Literal(_)) {
        return d.error("the truth table must be a number");
    }
    d.compute(ty, &[ty; 4], |[a, b, c, table]| {
        let term = |row: u64| {
            let literal = |value: u64, bit: u64| if row & bit != 0 { value } else { !value };
            literal(a, 4) & literal(b, 2) & literal(c, 1)
        };
        (0..8).filter(|row| table >> row & 1 != 0).fold(0, |result, row| result | term(row))
    })
}
