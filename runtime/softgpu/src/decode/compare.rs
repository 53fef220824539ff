//! Comparison and selection.

use std::cmp::Ordering;

use super::instruction::Decoder;
use super::rounding::Real;
use crate::error::Result;
use crate::program::{Destination, Guard, Source};
use crate::types::{Class, Type};

const VALUES: &str = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64";

// A comparison is the set of outcomes for which it holds.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// `setp.comparison[.logic].type p[|q], a, b[, c]`
pub(super) fn set_predicate(d: &mut Decoder) -> Result<()> {
    let Some(first) = d.all_operands().first() else { return d.error("takes 3 operands") };
    let (result, complement) = d.destination_pair(first, Type::PREDICATE)?;
    let logic = d.one_of("and or xor");
    if logic.is_none() && complement.is_none() {
        return compare(d, result, 3);
    }
    let holds = d.builder.temporary(Type::PREDICATE);
    compare(d, holds, 3 + usize::from(logic.is_some()))?;
    let (other, combine) = combiner(d, logic)?;
    if let Some(complement) = complement {
        // The first result must not disturb the guard or the operand that the second one reads.
        let saved = d.builder.temporary(Type::PREDICATE);
        d.emit_formula(saved, &[holds.source(), other], move |[a, b, ..]| combine(!a, b));
        if let Some(guard) = d.guard.take() {
            let copy = d.builder.temporary(Type::PREDICATE);
            d.emit_copy(copy, Source::Register(guard.row));
            d.guard = Some(Guard { row: copy.row, ..guard });
        }
        d.emit_formula(result, &[holds.source(), other], move |[a, b, ..]| combine(a, b));
        d.emit_copy(complement, saved.source());
    } else {
        d.emit_formula(result, &[holds.source(), other], move |[a, b, ..]| combine(a, b));
    }
    Ok(())
}

/// `set` is `setp` with a number for its result.
pub(super) fn set(d: &mut Decoder) -> Result<()> {
    let (ty, logic) = (d.ty("u32 s32 f32")?, d.one_of("and or xor"));
    let holds = d.builder.temporary(Type::PREDICATE);
    compare(d, holds, 3 + usize::from(logic.is_some()))?;
    let (other, combine) = combiner(d, logic)?;
    let truth = if ty.is_float() { 1_f32.to_bits().into() } else { u64::MAX };
    let destination = d.destination(&d.all_operands()[0], ty)?;
    d.emit_formula(destination, &[holds.source(), other], move |[a, b, ..]| (combine(a, b) & 1) * truth);
    Ok(())
}

type Logic = fn(u64, u64) -> u64;

/// The optional last predicate of a comparison, and how it joins the outcome.
fn combiner(d: &mut Decoder, logic: Option<&str>) -> Result<(Source, Logic)> {
    let combine: Logic = match logic {
        None => return Ok((d.constant(0), |a, _| a)),
        Some("and") => |a, b| a & b,
        Some("or") => |a, b| a | b,
        Some(_) => |a, b| a ^ b,
    };
    Ok((d.source(&d.all_operands()[3], Type::PREDICATE)?, combine))
}

/// Compares the second and third of `count` operands.
fn compare(d: &mut Decoder, result: Destination, count: usize) -> Result<()> {
    let (ty, operands) = (d.ty(VALUES)?, d.all_operands());
    if operands.len() != count {
        return d.error(format!("takes {count} operands"));
    }
    let outcomes = outcomes(d, ty)?;
    let holds = move |order: Option<Ordering>| u64::from(outcomes >> order.map_or(3, |order| order as i8 + 1) & 1);
    let sources = [d.source(&operands[1], ty)?, d.source(&operands[2], ty)?];
    match (ty.class, ty.bits) {
        (Class::Float, 32) => {
            let flushes = d.flag("ftz");
            let value = move |bits| f32::from_row(bits).flushed_if(flushes);
            d.emit_formula(result, &sources, move |[a, b, ..]| holds(value(a).partial_cmp(&value(b))));
        }
        (Class::Float, _) => {
            d.emit_formula(result, &sources, move |[a, b, ..]| {
                holds(f64::from_bits(a).partial_cmp(&f64::from_bits(b)))
            });
        }
        _ => {
            // Moving the value to the top and flipping its sign bit makes any integer order an unsigned one.
            let (spare, flip) = (64 - ty.bits, u64::from(ty.is_signed()) << 63);
            let key = move |value: u64| value << spare ^ flip;
            d.emit_formula(result, &sources, move |[a, b, ..]| holds(Some(key(a).cmp(&key(b)))));
        }
    }
    Ok(())
}

fn outcomes(d: &mut Decoder, ty: Type) -> Result<u8> {
    let name = d.require(match ty.class {
        Class::Float => "eq ne lt le gt ge equ neu ltu leu gtu geu num nan",
        Class::Unsigned => "eq ne lt le gt ge lo ls hi hs",
        Class::Signed => "eq ne lt le gt ge",
        Class::Bits | Class::Predicate => "eq ne",
    })?;
    let ordered = match name.trim_end_matches('u') {
        "eq" => EQUAL,
        "ne" => LESS | GREATER,
        "lt" | "lo" => LESS,
        "le" | "ls" => LESS | EQUAL,
        "gt" | "hi" => GREATER,
        "ge" | "hs" => GREATER | EQUAL,
        "num" => LESS | EQUAL | GREATER,
        _ => UNORDERED,
    };
    Ok(if name.ends_with('u') { ordered | UNORDERED } else { ordered })
}

/// `selp`
pub(super) fn select(d: &mut Decoder) -> Result<()> {
    let ty = d.ty(VALUES)?;
    d.compute(ty, &[ty, ty, Type::PREDICATE], |[a, b, c, _]| if c & 1 != 0 { a } else { b })
}

/// `slct`
pub(super) fn select_by_sign(d: &mut Decoder) -> Result<()> {
    let (ty, selector) = (d.ty(VALUES)?, d.ty("s32 f32")?);
    let flushes = selector.is_float() && d.flag("ftz");
    d.compute(ty, &[ty, ty, selector], move |[a, b, c, _]| {
        let first = if selector.is_float() { f32::from_row(c).flushed_if(flushes) >= 0.0 } else { c as i32 >= 0 };
        if first { a } else { b }
    })
}
