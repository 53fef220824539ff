//! Integer arithmetic. Results are cut to the destination's width when they are written.

use super::instruction::Decoder;
use crate::error::Result;
use crate::types::Type;

const INTEGERS: &str = "u16 u32 u64 s16 s32 s64";

/// `add`, `sub`, `addc` and `subc`.
pub(super) fn add(d: &mut Decoder) -> Result<()> {
    let ty = d.ty(INTEGERS)?;
    let subtracts = d.opcode().starts_with("sub");
    let sign = if subtracts { -1 } else { 1 };
    if let Some(carries) = carries(d, ty) {
        return with_carry(d, &[ty; 2], carries, move |[a, b, _, carry]| {
            i128::from(a & ty.mask()) + sign * (i128::from(b & ty.mask()) + i128::from(carry & 1))
        });
    }
    if ty.is_signed() && ty.bits == 32 && d.flag("sat") {
        d.compute(ty, &[ty; 2], move |[a, b, ..]| ty.saturate(ty.integer(a) + sign * ty.integer(b)))
    } else if subtracts {
        d.compute(ty, &[ty; 2], |[a, b, ..]| a.wrapping_sub(b))
    } else {
        d.compute(ty, &[ty; 2], |[a, b, ..]| a.wrapping_add(b))
    }
}

/// `mul`, `mad`, `madc`, `mul24` and `mad24`.
pub(super) fn multiply(d: &mut Decoder) -> Result<()> {
    let is_24_bit = d.opcode().ends_with("24");
    let ty = d.ty(if is_24_bit { "u32 s32" } else { INTEGERS })?;
    let half = d.require(if ty.bits == 64 || is_24_bit || d.opcode() == "madc" { "lo hi" } else { "lo hi wide" })?;
    let result = if half == "wide" { ty.with_bits(2 * ty.bits) } else { ty };
    let (factor, high_shift) = if is_24_bit { (ty.with_bits(24), 16) } else { (ty, ty.bits) };
    let shift = if half == "hi" { high_shift } else { 0 };
    let product = move |a, b| (factor.integer(a).wrapping_mul(factor.integer(b)) >> shift) as u64;

    let adds = d.opcode().starts_with("mad");
    if adds
        && !is_24_bit
        && half != "wide"
        && let Some(carries) = carries(d, ty)
    {
        return with_carry(d, &[ty; 3], carries, move |[a, b, c, carry]| {
            i128::from(product(a, b) & ty.mask()) + i128::from(c & ty.mask()) + i128::from(carry & 1)
        });
    }
    let inputs = &[ty, ty, result][..2 + usize::from(adds)];
    let addend_mask = if adds { u64::MAX } else { 0 };
    match half {
        "lo" if !is_24_bit => {
            d.compute(result, inputs, move |[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c & addend_mask))
        }
        "wide" => d.compute(result, inputs, move |[a, b, c, _]| {
            ty.extend(a).wrapping_mul(ty.extend(b)).wrapping_add(c & addend_mask)
        }),
        _ => d.compute(result, inputs, move |[a, b, c, _]| product(a, b).wrapping_add(c & addend_mask)),
    }
}

#[derive(Clone, Copy)]
struct Carries {
    reads: bool,
    writes: bool,
}

/// How the instruction uses the carry flag, if it does.
fn carries(d: &mut Decoder, ty: Type) -> Option<Carries> {
    let carries = Carries { reads: d.opcode().ends_with('c'), writes: ty.bits >= 32 && d.flag("cc") };
    (carries.reads || carries.writes).then_some(carries)
}

/// `exact` gets the incoming carry as its fourth value. The bit above its result is the outgoing one.
fn with_carry(
    d: &mut Decoder,
    inputs: &[Type],
    carries: Carries,
    exact: impl Fn([u64; 4]) -> i128 + Copy + Send + Sync + 'static,
) -> Result<()> {
    let ty = inputs[0];
    let (destination, mut sources) = d.signature(ty, inputs)?;
    let (carry, zero, result) = (d.builder.carry(), d.constant(0), d.builder.temporary(ty));
    sources.resize(3, zero);
    sources.push(if carries.reads { carry.source() } else { zero });
    d.emit_formula(result, &sources, move |values| exact(values) as u64);
    if carries.writes {
        d.emit_formula(carry, &sources, move |values| (exact(values) >> ty.bits) as u64);
    }
    d.emit_copy(destination, result.source());
    Ok(())
}

/// `div`, `rem`, `min`, `max` and `sad`.
pub(super) fn divide_or_order(d: &mut Decoder) -> Result<()> {
    let ty = d.ty(INTEGERS)?;
    match d.opcode() {
        "div" => d.compute(ty, &[ty; 2], move |[a, b, ..]| divide(ty, a, b).0),
        "rem" => d.compute(ty, &[ty; 2], move |[a, b, ..]| divide(ty, a, b).1),
        "min" => d.compute(ty, &[ty; 2], move |[a, b, ..]| ty.integer(a).min(ty.integer(b)) as u64),
        "max" => d.compute(ty, &[ty; 2], move |[a, b, ..]| ty.integer(a).max(ty.integer(b)) as u64),
        _ => d.compute(ty, &[ty; 3], move |[a, b, c, _]| c.wrapping_add(ty.integer(a).abs_diff(ty.integer(b)) as u64)),
    }
}

/// The quotient and the remainder. Division by zero does not trap, and its result is unspecified.
fn divide(ty: Type, a: u64, b: u64) -> (u64, u64) {
    match (ty.extend(a), ty.extend(b)) {
        (_, 0) => (u64::MAX, u64::MAX),
        (a, b) if ty.is_signed() => {
            ((a as i64).wrapping_div(b as i64) as u64, (a as i64).wrapping_rem(b as i64) as u64)
        }
        (a, b) => (a / b, a % b),
    }
}

/// `abs` and `neg`.
pub(super) fn sign(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("s16 s32 s64")?;
    match d.opcode() {
        "abs" => d.compute(ty, &[ty], move |[a, ..]| (ty.extend(a) as i64).unsigned_abs()),
        _ => d.compute(ty, &[ty], |[a, ..]| a.wrapping_neg()),
    }
}
