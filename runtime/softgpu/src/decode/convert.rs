//! `mov` and `cvt`.

use rustc_apfloat::ieee::Single;
use rustc_apfloat::{Float, FloatConvert, Round};

use super::instruction::Decoder;
use super::rounding::{NEAREST, Real, rounding_mode, whole};
use crate::Space;
use crate::error::Result;
use crate::program::{Destination, Operation, Source};
use crate::syntax::Operand;
use crate::types::{Class, Type};

/// `mov`
pub(super) fn copy(d: &mut Decoder) -> Result<()> {
    let ty = d.ty("pred b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64")?;
    let (destination, source) = match d.operands()? {
        [Operand::Vector(parts), source] => return unpack(d, ty, parts, source),
        [destination, source] => (d.destination(destination, ty)?, source),
    };
    if let Operand::Vector(parts) = source {
        return pack(d, ty, destination, parts);
    }
    if let Some(special) = d.special_register(source, ty)? {
        d.emit(Operation::ReadSpecial { special, destination });
        return Ok(());
    }
    let source = match d.symbol_address(source)? {
        Some((address, space)) => {
            let is_short = matches!(space, Some(Space::Shared | Space::Local | Space::Parameter));
            if ty.is_float() || ty.bits < if is_short { 32 } else { 64 } {
                return d.error("the address does not fit the type");
            }
            address
        }
        None => d.source(source, ty)?,
    };
    d.emit_copy(destination, source);
    Ok(())
}

fn part_type(d: &Decoder, ty: Type, count: usize) -> Result<Type> {
    if ty.class != Class::Bits || !matches!(count, 2 | 4) || (ty.size() as usize) < count {
        return d.error("only a bit type splits, into two or four whole bytes or more");
    }
    Ok(ty.with_bits(ty.bits / count as u32))
}

fn pack<'a>(d: &mut Decoder<'a, '_, '_>, ty: Type, destination: Destination, parts: &[Operand<'a>]) -> Result<()> {
    let (part, count) = (part_type(d, ty, parts.len())?, parts.len());
    let sources = parts.iter().map(|operand| d.source(operand, part)).collect::<Result<Vec<_>>>()?;
    d.emit_formula(destination, &sources, move |values| {
        values[..count].iter().rev().fold(0, |packed, &value| packed << part.bits | part.extend(value))
    });
    Ok(())
}

fn unpack<'a>(d: &mut Decoder<'a, '_, '_>, ty: Type, parts: &[Operand<'a>], source: &Operand<'a>) -> Result<()> {
    let (part, source) = (part_type(d, ty, parts.len())?, d.source(source, ty)?);
    for (index, operand) in (0..).zip(parts) {
        let destination = d.destination_or_sink(operand, part)?;
        d.emit_formula(destination, &[source], move |[a, ..]| a >> (index * part.bits));
    }
    Ok(())
}

/// `cvt`
pub(super) fn convert(d: &mut Decoder) -> Result<()> {
    const NUMBERS: &str = "u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";
    let (to, from) = (d.ty(NUMBERS)?, d.ty(NUMBERS)?);
    let [destination, source] = d.operands()?;
    let (wide_to, wide_from) = (d.widened(destination, to), d.widened(source, from));
    let source = match d.special_register(source, from)? {
        Some(special) => d.special(special),
        None => d.source(source, wide_from)?,
    };
    let conversion = Conversion {
        to,
        from,
        destination: d.destination(destination, wide_to)?,
        source,
        saturates: may_overflow(from, to) && d.flag("sat"),
        flushes: [to, from].iter().any(|ty| ty.is_float() && ty.bits == 32) && d.flag("ftz"),
    };
    match (from.is_float(), to.is_float()) {
        (false, false) => conversion.between_integers(d),
        (false, true) if to.bits == 32 => conversion.integer_to_float::<f32>(d)?,
        (false, true) => conversion.integer_to_float::<f64>(d)?,
        (true, false) => conversion.float_to_integer(d)?,
        (true, true) => conversion.between_floats(d)?,
    }
    Ok(())
}

/// `.sat` is an error where it could make no difference.
fn may_overflow(from: Type, to: Type) -> bool {
    let fits = |extreme: i128| {
        let value = from.integer(from.saturate(extreme));
        to.integer(value as u64) == value
    };
    from.is_float() || to.is_float() || !fits(i128::MIN) || !fits(i128::MAX)
}

#[derive(Clone, Copy)]
struct Conversion {
    to: Type,
    from: Type,
    destination: Destination,
    source: Source,
    saturates: bool,
    flushes: bool,
}

impl Conversion {
    fn emit(self, d: &mut Decoder, function: impl Fn(u64) -> u64 + Send + Sync + 'static) {
        d.emit_formula(self.destination, &[self.source], move |[a, ..]| function(a));
    }

    /// A floating-point source, widened without loss.
    fn float(self, bits: u64) -> f64 {
        if self.from.bits == 32 { f32::from_row(bits).flushed_if(self.flushes).into() } else { f64::from_bits(bits) }
    }

    fn between_integers(self, d: &mut Decoder) {
        let Self { to, from, .. } = self;
        if self.saturates {
            self.emit(d, move |a| to.saturate(from.integer(a)));
        } else {
            self.emit(d, move |a| to.extend(from.extend(a)));
        }
    }

    fn integer_to_float<R: Real>(self, d: &mut Decoder) -> Result<()> {
        let Some(round) = d.take(rounding_mode) else { return d.error("needs a rounding mode") };
        self.emit(d, move |a| {
            let value = self.from.integer(a);
            // Small integers are exact in double precision, so the host rounds them only once.
            let result = if round == NEAREST && value.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 {
                R::nearest(value as i64 as f64)
            } else {
                R::from_soft(R::Soft::from_i128_r(value, round).value)
            };
            result.saturated_if(self.saturates).to_row()
        });
        Ok(())
    }

    /// Always saturates. NaN gives zero, or only the top bit when either side has 64 bits.
    fn float_to_integer(self, d: &mut Decoder) -> Result<()> {
        let Self { to, from, .. } = self;
        let Some(round) = d.take(integer_rounding_mode) else { return d.error("needs an integer rounding mode") };
        let from_nan = if from.bits == 64 || to.bits == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
        self.emit(d, move |a| match self.float(a) {
            value if value.is_nan() => from_nan,
            value => to.saturate(whole(value, round) as i128),
        });
        Ok(())
    }

    fn between_floats(self, d: &mut Decoder) -> Result<()> {
        let Self { to, from, saturates, flushes, .. } = self;
        let to_whole = if to == from { d.take(integer_rounding_mode) } else { None };
        let narrowing = if to.bits < from.bits { d.take(rounding_mode) } else { Some(NEAREST) };
        let Some(round) = narrowing else { return d.error("needs a rounding mode") };
        self.emit(d, move |a| {
            let value = to_whole.map_or(self.float(a), |round| whole(self.float(a), round));
            if to.bits == 64 {
                return value.saturated_if(saturates).to_row();
            }
            let narrow = match round {
                NEAREST => value as f32,
                _ => f32::from_soft(FloatConvert::<Single>::convert_r(value.soft(), round, &mut false).value),
            };
            narrow.flushed_if(flushes).saturated_if(saturates).to_row()
        });
        Ok(())
    }
}

/// Reads `.rni`, `.rzi`, `.rmi` or `.rpi`.
fn integer_rounding_mode(name: &str) -> Option<Round> {
    rounding_mode(name.strip_suffix('i')?)
}
