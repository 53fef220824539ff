//! Loads, stores, atomics, fences and address conversion.

use super::Symbol;
use super::function::Binding;
use super::instruction::Decoder;
use super::operand::literal_bits;
use super::rounding::Real;
use crate::Space;
use crate::address::{generic_space, window};
use crate::error::Result;
use crate::program::{Access, AtomicUpdate, Operation, Ordering, Scope, Special, StackChange};
use crate::syntax::Operand;
use crate::types::Type;

const STORABLE: &str = "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";

/// `ld` and `ldu`
pub(super) fn load(d: &mut Decoder) -> Result<()> {
    let [destination, address] = d.operands()?;
    let (space, element) = (d.take(Space::from_name), d.ty(STORABLE)?);
    let mut ordering = transfer_ordering(d, space, "acquire", "ca cg cs lu cv")?;
    ordering.non_coherent = space == Some(Space::Global) && ordering.scope.is_none() && d.flag("nc");
    let access = access(d, address, space, element, ordering)?;
    let destinations = elements(d, destination, element)?.iter().map(|operand| {
        let ty = d.widened(operand, element);
        d.destination_or_sink(operand, ty)
    });
    let destinations = destinations.collect::<Result<_>>()?;
    d.emit(Operation::Load { access, destinations });
    Ok(())
}

/// `st`
pub(super) fn store(d: &mut Decoder) -> Result<()> {
    let [address, value] = d.operands()?;
    let (space, element) = (d.take(Space::from_name), d.ty(STORABLE)?);
    let ordering = transfer_ordering(d, space, "release", "wb cg cs wt")?;
    let access = access(d, address, space, element, ordering)?;
    if matches!(access.space, Some(Space::Constant | Space::Parameter)) {
        return d.error("constants and kernel parameters are read-only");
    }
    let is_named_parameter = space == Some(Space::Parameter) && access.base.is_none();
    if is_named_parameter && d.builder.inputs.contains(&(access.offset as u32)) {
        return d.error("a function's own parameters are read-only");
    }
    let values = elements(d, value, element)?.iter().map(|operand| {
        let ty = d.widened(operand, element);
        d.source(operand, ty)
    });
    let values = values.collect::<Result<_>>()?;
    d.emit(Operation::Store { access, values });
    Ok(())
}

/// The one, two or four registers that a load or store moves.
fn elements<'a>(d: &mut Decoder, operand: &'a Operand<'a>, element: Type) -> Result<&'a [Operand<'a>]> {
    match (d.one_of("v2 v4"), operand) {
        (Some("v4"), _) if element.bits == 64 => d.error("a vector has at most 128 bits"),
        (None, Operand::Vector(parts)) if parts.len() == 1 => Ok(parts),
        (None, _) => Ok(std::slice::from_ref(operand)),
        (Some("v2"), Operand::Vector(parts)) if parts.len() == 2 => Ok(parts),
        (Some("v4"), Operand::Vector(parts)) if parts.len() == 4 => Ok(parts),
        _ => d.error("the operand is not a vector of that length"),
    }
}

/// `strongest` is `acquire` or `release`. Cache operators are hints, which only a weak access may have.
fn transfer_ordering(
    d: &mut Decoder,
    space: Option<Space>,
    strongest: &str,
    cache_operators: &str,
) -> Result<Ordering> {
    let Some(semantics) = d.one_of("volatile relaxed").or_else(|| d.one_of(strongest)) else {
        d.flag("weak");
        d.one_of(cache_operators);
        return Ok(Ordering::default());
    };
    if !matches!(space, None | Some(Space::Global | Space::Shared)) {
        return d.error(format!("`.{semantics}` applies only to global and shared memory"));
    }
    let scope = if semantics == "volatile" { Scope::Device } else { scope(d.require("cta gpu sys")?) };
    Ok(ordering(semantics, scope))
}

fn ordering(semantics: &str, scope: Scope) -> Ordering {
    Ordering {
        scope: Some(scope),
        acquire: matches!(semantics, "acquire" | "acq_rel"),
        release: matches!(semantics, "release" | "acq_rel"),
        ..Ordering::default()
    }
}

fn scope(name: &str) -> Scope {
    if name == "cta" { Scope::Block } else { Scope::Device }
}

/// Resolves `[base+offset]`.
fn access<'a>(
    d: &mut Decoder<'a, '_, '_>,
    address: &Operand<'a>,
    space: Option<Space>,
    element: Type,
    ordering: Ordering,
) -> Result<Access> {
    let Operand::Address(name, offset) = *address else { return d.error("expected an address in brackets") };
    let access =
        |space, base, start: u64| Access { space, base, offset: offset.wrapping_add(start), element, ordering };
    let Some(name) = name else { return Ok(access(space, Some(d.constant(0)), 0)) };
    // A generic access may name a variable directly, and then means that variable's own space.
    let fits = |declared| space.map_or(declared != Space::Parameter, |space| space == declared);
    match d.builder.lookup(name)? {
        Binding::Frame { space: declared, offset: start, .. } if fits(declared) => {
            Ok(access(Some(Space::Local), None, start.into()))
        }
        Binding::Symbol(Symbol::Variable { space: declared, address }) if fits(declared) => {
            Ok(access(Some(declared), Some(d.constant(0)), address))
        }
        Binding::Register { ty, .. } => {
            let is_short = ty.bits == 32 && matches!(space, Some(Space::Shared | Space::Local | Space::Parameter));
            let base = d.register(name, if is_short { Type::U32 } else { Type::U64 })?.source();
            // The address of a device function's parameter is one in its frame.
            let in_frame = space == Some(Space::Parameter) && !d.builder.is_kernel;
            Ok(access(if in_frame { Some(Space::Local) } else { space }, Some(base), 0))
        }
        _ => d.error(format!("`{name}` is not a variable in that space")),
    }
}

/// `atom`, and `red`, which has no result.
pub(super) fn atomic(d: &mut Decoder) -> Result<()> {
    let has_result = d.opcode() == "atom";
    let space = d.one_of("global shared").and_then(Space::from_name);
    let semantics = d.one_of(if has_result { "relaxed acquire release acq_rel" } else { "relaxed release" });
    let ordering = ordering(semantics.unwrap_or("relaxed"), d.one_of("cta gpu sys").map_or(Scope::Device, scope));
    let name = d.require(if has_result {
        "add inc dec min max and or xor exch cas"
    } else {
        "add inc dec min max and or xor"
    })?;
    let ty = d.ty(match name {
        "add" => "u32 s32 u64 f32 f64",
        "inc" | "dec" => "u32",
        "min" | "max" => "u32 s32 u64 s64",
        "cas" => "b16 b32 b64",
        _ => "b32 b64",
    })?;
    let (destination, address, first, second) = match (d.all_operands(), has_result, name == "cas") {
        ([address, value], false, _) => (None, address, value, value),
        ([destination, address, value], true, false) => (Some(destination), address, value, value),
        ([destination, address, expected, value], true, true) => (Some(destination), address, expected, value),
        _ => return d.error("has the wrong number of operands"),
    };
    let operation = Operation::Atomic {
        access: access(d, address, space, ty, Ordering { is_swap: name == "cas", ..ordering })?,
        update: atomic_update(name, ty),
        destination: destination.map(|operand| d.destination_or_sink(operand, ty)).transpose()?,
        operands: [d.source(first, ty)?, d.source(second, ty)?],
    };
    d.emit(operation);
    Ok(())
}

fn atomic_update(name: &str, ty: Type) -> AtomicUpdate {
    match name {
        "add" if ty.is_float() && ty.bits == 32 => Box::new(|old, [b, _], space| {
            // Only the adder in front of global memory flushes subnormal numbers.
            let flush = |value: f32| value.flushed_if(space == Space::Global);
            flush(flush(f32::from_row(old)) + flush(f32::from_row(b))).to_row()
        }),
        "add" if ty.is_float() => Box::new(|old, [b, _], _| (f64::from_bits(old) + f64::from_bits(b)).to_bits()),
        "add" => Box::new(|old, [b, _], _| old.wrapping_add(b)),
        "inc" => Box::new(move |old, [b, _], _| if old >= ty.extend(b) { 0 } else { old + 1 }),
        "dec" => Box::new(move |old, [b, _], _| if old == 0 || old > ty.extend(b) { b } else { old - 1 }),
        "min" => Box::new(move |old, [b, _], _| ty.integer(old).min(ty.integer(b)) as u64),
        "max" => Box::new(move |old, [b, _], _| ty.integer(old).max(ty.integer(b)) as u64),
        "and" => Box::new(|old, [b, _], _| old & b),
        "or" => Box::new(|old, [b, _], _| old | b),
        "xor" => Box::new(|old, [b, _], _| old ^ b),
        "exch" => Box::new(|_, [b, _], _| b),
        _ => Box::new(move |old, [expected, new], _| if old == ty.extend(expected) { new } else { old }),
    }
}

/// `fence` and `membar`
pub(super) fn fence(d: &mut Decoder) -> Result<()> {
    let [] = d.operands()?;
    let level = if d.opcode() == "fence" {
        d.one_of("sc acq_rel");
        d.require("cta gpu sys")?
    } else {
        d.require("cta gl sys")?
    };
    d.emit(Operation::Fence(scope(level)));
    Ok(())
}

pub(super) fn stack(d: &mut Decoder) -> Result<()> {
    const LARGEST_ALIGNMENT: u64 = 1 << 23;
    let ty = d.ty("u32 u64")?;
    let change = match (d.opcode(), d.all_operands()) {
        ("stacksave", [mark]) => StackChange::Save(d.destination(mark, ty)?),
        ("stackrestore", [mark]) => StackChange::Restore(d.source(mark, ty)?),
        ("alloca", [address, size, rest @ ..]) => {
            let alignment = match rest {
                [] => 8,
                &[Operand::Literal(literal)] => literal_bits(literal, Type::U64, d.builder.position.ptx_line)?,
                _ => return d.error("the alignment must be one constant"),
            };
            if !alignment.is_power_of_two() || alignment > LARGEST_ALIGNMENT {
                return d.error(format!("the alignment must be a power of two up to {LARGEST_ALIGNMENT}"));
            }
            StackChange::Allocate { address: d.destination(address, ty)?, size: d.source(size, ty)?, alignment }
        }
        _ => return d.error("has the wrong number of operands"),
    };
    d.emit(Operation::Stack(change));
    Ok(())
}

fn windowed_space(d: &mut Decoder) -> Result<Space> {
    let names = if d.builder.linker.version >= (7, 7) {
        "global const shared local param"
    } else {
        "global const shared local"
    };
    Ok(Space::from_name(d.require(names)?).expect("each of the names is a space"))
}

/// `cvta` adds a space's window, and `cvta.to` takes it away. A mistake shows when the address is used.
pub(super) fn convert_address(d: &mut Decoder) -> Result<()> {
    let (leaves_generic, space, ty) = (d.flag("to"), windowed_space(d)?, d.ty("u64")?);
    let [destination, source] = d.operands()?;
    let destination = d.destination(destination, ty)?;
    let source = match d.symbol_address(source)? {
        Some((address, declared)) if declared == Some(space) && !leaves_generic => address,
        Some(_) => return d.error("the variable is not in that space"),
        None => d.source(source, ty)?,
    };
    let window = if space == Space::Local { d.special(Special::LocalWindow) } else { d.constant(window(space)) };
    if leaves_generic {
        d.emit_formula(destination, &[source, window], |[a, b, ..]| a.wrapping_sub(b));
    } else {
        d.emit_formula(destination, &[source, window], |[a, b, ..]| a.wrapping_add(b));
    }
    Ok(())
}

/// `isspacep`
pub(super) fn is_space(d: &mut Decoder) -> Result<()> {
    let space = windowed_space(d)?;
    d.compute(Type::PREDICATE, &[Type::U64], move |[a, ..]| (generic_space(a) == Some(space)).into())
}
