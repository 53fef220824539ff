//! Floating-point arithmetic.
//!
//! An `.approx` instruction gets an accurate result here, so a card may differ from it in the last bits.

use rustc_apfloat::{Float, Round};

use super::instruction::Decoder;
use super::rounding::{NEAREST, Real, rounding_mode, square_root};
use crate::error::Result;
use crate::syntax::Operand;
use crate::types::Type;

pub(super) fn arithmetic(d: &mut Decoder) -> Result<()> {
    let ty = d.ty(if matches!(d.opcode(), "sin" | "cos" | "lg2" | "ex2") { "f32" } else { "f32 f64" })?;
    if ty.bits == 32 { of_width::<f32>(d, ty) } else { of_width::<f64>(d, ty) }
}

fn of_width<R: Real>(d: &mut Decoder, ty: Type) -> Result<()> {
    let sign = 1 << (ty.bits - 1);
    match d.opcode() {
        "add" | "sub" | "mul" | "fma" | "mad" | "div" | "rcp" | "sqrt" => rounded::<R>(d, ty),
        "min" => apply(d, ty, 2, |[a, b, _]: [R; 3]| extreme(a, b, true)),
        "max" => apply(d, ty, 2, |[a, b, _]: [R; 3]| extreme(a, b, false)),
        "abs" => apply(d, ty, 1, |[a, ..]: [R; 3]| R::nearest(a.into().abs())),
        "neg" => apply(d, ty, 1, |[a, ..]: [R; 3]| R::nearest(-a.into())),
        // The sign comes from the first operand, which is the reverse of C's order.
        "copysign" => d.compute(ty, &[ty; 2], move |[a, b, ..]| a & sign | b & !sign),
        "testp" => classify::<R>(d, ty),
        opcode => {
            d.require("approx")?;
            let function = match opcode {
                "sin" => f64::sin,
                "cos" => f64::cos,
                "lg2" => f64::log2,
                "ex2" => f64::exp2,
                _ => |value: f64| value.sqrt().recip(),
            };
            apply(d, ty, 1, move |[a, ..]: [R; 3]| R::nearest(function(a.into())))
        }
    }
}

/// The instructions that take a rounding mode.
fn rounded<R: Real>(d: &mut Decoder, ty: Type) -> Result<()> {
    let round = rounding(d, ty)?;
    let opcode = d.opcode();
    let count = match opcode {
        "rcp" | "sqrt" => 1,
        "fma" | "mad" => 3,
        _ => 2,
    };
    match opcode {
        "sqrt" => apply(d, ty, count, move |[a, ..]: [R; 3]| square_root(a, round)),
        _ if round != NEAREST => {
            let operation: fn([R::Soft; 3], Round) -> R::Soft = match opcode {
                "add" => |[a, b, _], round| a.add_r(b, round).value,
                "sub" => |[a, b, _], round| a.sub_r(b, round).value,
                "mul" => |[a, b, _], round| a.mul_r(b, round).value,
                "div" => |[a, b, _], round| a.div_r(b, round).value,
                "rcp" => |[a, ..], round| R::nearest(1.0).soft().div_r(a, round).value,
                _ => |[a, b, c], round| a.mul_add_r(b, c, round).value,
            };
            apply(d, ty, count, move |values: [R; 3]| R::from_soft(operation(values.map(R::soft), round)))
        }
        "add" => apply(d, ty, count, |[a, b, _]: [R; 3]| a + b),
        "sub" => apply(d, ty, count, |[a, b, _]: [R; 3]| a - b),
        "mul" => apply(d, ty, count, |[a, b, _]: [R; 3]| a * b),
        "div" => apply(d, ty, count, |[a, b, _]: [R; 3]| a / b),
        "rcp" => apply(d, ty, count, |[a, ..]: [R; 3]| R::nearest(1.0) / a),
        _ => apply(d, ty, count, |[a, b, c]: [R; 3]| a.fused(b, c)),
    }
}

fn rounding(d: &mut Decoder, ty: Type) -> Result<Round> {
    if let Some(round) = d.take(rounding_mode) {
        return Ok(round);
    }
    refuse_contraction(d)?;
    let may_omit = match (d.opcode(), ty.bits) {
        ("add" | "sub" | "mul", _) => true,
        ("div", 32) => d.one_of("approx full").is_some(),
        ("sqrt", 32) | ("rcp", _) => d.flag("approx"),
        _ => false,
    };
    if may_omit { Ok(NEAREST) } else { d.error("needs a rounding mode") }
}

/// A card may or may not fuse a product and a sum that both lack a rounding mode, so no result would be right.
fn refuse_contraction(d: &mut Decoder) -> Result<()> {
    let name = |operand: &Operand<'_>| if let Operand::Name(name) = operand { Some(name.to_string()) } else { None };
    let Some((result, sources)) = d.all_operands().split_first() else { return Ok(()) };
    match d.opcode() {
        "mul" => d.builder.unrounded_products.extend(name(result)),
        "add" | "sub" if sources.iter().filter_map(name).any(|it| d.builder.unrounded_products.contains(&it)) => {
            return d.error("a card may fuse this with an earlier `mul`; write `.rn` on either, or use `fma`");
        }
        _ => {}
    }
    Ok(())
}

/// Decodes an instruction with `count` sources, and wraps `.ftz` and `.sat` around its `function`.
fn apply<R: Real>(
    d: &mut Decoder,
    ty: Type,
    count: usize,
    function: impl Fn([R; 3]) -> R + Send + Sync + 'static,
) -> Result<()> {
    let flushes = (ty.bits == 32 || matches!(d.opcode(), "rcp" | "rsqrt")) && d.flag("ftz");
    let saturates = ty.bits == 32 && matches!(d.opcode(), "add" | "sub" | "mul" | "fma" | "mad") && d.flag("sat");
    let inputs = &[ty; 3][..count];
    if !flushes && !saturates {
        return d.compute(ty, inputs, move |[a, b, c, _]| function([a, b, c].map(R::from_row)).to_row());
    }
    let function: Box<dyn Fn([R; 3]) -> R + Send + Sync> = Box::new(function);
    apply_modified(d, inputs, function, flushes, saturates)
}

fn apply_modified<R: Real>(
    d: &mut Decoder,
    inputs: &[Type],
    function: Box<dyn Fn([R; 3]) -> R + Send + Sync>,
    flushes: bool,
    saturates: bool,
) -> Result<()> {
    d.compute(inputs[0], inputs, move |[a, b, c, _]| {
        let result = function([a, b, c].map(|bits| R::from_row(bits).flushed_if(flushes)));
        result.flushed_if(flushes).saturated_if(saturates).to_row()
    })
}

/// A number wins over a NaN, and -0 is less than +0.
fn extreme<R: Real>(a: R, b: R, wants_least: bool) -> R {
    let (x, y): (f64, f64) = (a.into(), b.into());
    if y.is_nan() || (!x.is_nan() && x.total_cmp(&y).is_lt() == wants_least) { a } else { b }
}

/// `testp`
fn classify<R: Real>(d: &mut Decoder, ty: Type) -> Result<()> {
    let test: fn(R::Soft) -> bool = match d.require("finite infinite number notanumber normal subnormal")? {
        "finite" => |value| value.is_finite(),
        "infinite" => |value| value.is_infinite(),
        "number" => |value| !value.is_nan(),
        "notanumber" => |value| value.is_nan(),
        // The ISA counts the zeros as normal.
        "normal" => |value| value.is_finite() && !value.is_denormal(),
        _ => |value| value.is_denormal(),
    };
    d.compute(Type::PREDICATE, &[ty], move |[a, ..]| test(R::from_row(a).soft()).into())
}
