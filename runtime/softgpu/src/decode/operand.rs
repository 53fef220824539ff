//! Resolves operands, and checks their types against the instruction's (PTX ISA, "Type Information for
//! Instructions and Operands").

use super::Symbol;
use super::function::Binding;
use super::instruction::Decoder;
use crate::Space;
use crate::error::{Result, invalid};
use crate::program::{Destination, Operation, Source, Special, WARP_SIZE};
use crate::syntax::{Literal, Operand};
use crate::types::{Class, Type};

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn source(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Source> {
        match *operand {
            Operand::Literal(literal) => Ok(self.constant(literal_bits(literal, ty, self.builder.position.ptx_line)?)),
            Operand::Name("WARP_SZ") => Ok(self.constant(WARP_SIZE as u64)),
            Operand::Name(name) => Ok(self.register(name, ty)?.source()),
            Operand::Not(name) if ty == Type::PREDICATE => {
                let (predicate, negated) = (self.register(name, ty)?, self.builder.temporary(ty));
                self.emit_formula(negated, &[predicate.source()], |[a, ..]| !a);
                Ok(negated.source())
            }
            _ => self.error("expected a register or a number"),
        }
    }

    pub(super) fn destination(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Destination> {
        match *operand {
            Operand::Name(name) => self.register(name, ty),
            _ => self.error("the destination must be a register"),
        }
    }

    /// Like [`Self::destination`], but `_` discards the value.
    pub(super) fn destination_or_sink(&mut self, operand: &Operand<'a>, ty: Type) -> Result<Destination> {
        if matches!(operand, Operand::Name("_")) {
            Ok(self.builder.temporary(ty))
        } else {
            self.destination(operand, ty)
        }
    }

    /// `d` or `d|p`.
    pub(super) fn destination_pair(
        &mut self,
        operand: &Operand<'a>,
        ty: Type,
    ) -> Result<(Destination, Option<Destination>)> {
        let Operand::Pair(first, second) = *operand else { return Ok((self.destination(operand, ty)?, None)) };
        let first = self.destination_or_sink(&Operand::Name(first), ty)?;
        Ok((first, Some(self.destination_or_sink(&Operand::Name(second), Type::PREDICATE)?)))
    }

    pub(super) fn register(&mut self, name: &'a str, ty: Type) -> Result<Destination> {
        match self.builder.lookup(name)? {
            Binding::Register { row, ty: declared } if declared.bits == ty.bits && classes_agree(declared, ty) => {
                Ok(Destination { row, mask: declared.mask() })
            }
            Binding::Register { ty: declared, .. } => self.error(format!("`{name}` is `.{declared}`, not `.{ty}`")),
            _ => self.error(format!("`{name}` is not a register")),
        }
    }

    /// The type to ask of an operand of `ld`, `st` or `cvt`, which may be a register wider than `ty`.
    pub(super) fn widened(&mut self, operand: &Operand<'a>, ty: Type) -> Type {
        let Operand::Name(name) = *operand else { return ty };
        match self.builder.lookup(name) {
            Ok(Binding::Register { ty: declared, .. }) if !(declared.is_float() && ty.is_float()) => {
                ty.with_bits(declared.bits.max(ty.bits))
            }
            _ => ty,
        }
    }

    pub(super) fn constant(&mut self, value: u64) -> Source {
        self.builder.linker.constant(value)
    }

    /// Reads `special` into a new register.
    pub(super) fn special(&mut self, special: Special) -> Source {
        let destination = self.builder.temporary(Type::B64);
        self.emit(Operation::ReadSpecial { special, destination });
        destination.source()
    }

    /// The special register that `operand` names, if it names one. Only `mov` and `cvt` may read them.
    pub(super) fn special_register(&self, operand: &Operand<'a>, ty: Type) -> Result<Option<Special>> {
        let Some((special, bits)) = special_register(operand) else { return Ok(None) };
        let is_legacy_width = ty.bits == 16 && matches!(operand, Operand::Component(..));
        if ty.is_float() || (ty.bits != bits && !is_legacy_width) {
            return self.error(format!("the special register is `.u{bits}`, not `.{ty}`"));
        }
        Ok(Some(special))
    }

    /// The address that `operand` stands for and its space, if it names a variable or a function.
    pub(super) fn symbol_address(&mut self, operand: &Operand<'a>) -> Result<Option<(Source, Option<Space>)>> {
        let (name, offset) = match *operand {
            Operand::Name(name) if name != "WARP_SZ" => (name, 0),
            Operand::Offset(name, offset) => (name, offset),
            _ => return Ok(None),
        };
        Ok(match self.builder.lookup(name)? {
            Binding::Symbol(Symbol::Variable { space, address }) => {
                Some((self.constant(address.wrapping_add(offset)), Some(space)))
            }
            Binding::Symbol(Symbol::Function(index)) => {
                let address = self.builder.linker.function_address(index, self.builder.position.ptx_line);
                Some((self.constant(address), None))
            }
            Binding::Frame { offset: start, .. } => {
                Some((self.special(Special::FrameAddress(offset.wrapping_add(start.into()))), Some(Space::Local)))
            }
            _ => None,
        })
    }
}

/// Bit types go with anything, and integers with each other.
fn classes_agree(a: Type, b: Type) -> bool {
    a.class == Class::Bits || b.class == Class::Bits || a.is_float() == b.is_float()
}

pub(super) fn literal_bits(literal: Literal, ty: Type, line: u32) -> Result<u64> {
    match (literal, ty.class, ty.bits) {
        (Literal::Integer(_), Class::Float, _) => invalid(line, format!("an integer cannot be a `.{ty}` operand")),
        (Literal::Integer(value), Class::Predicate, _) => Ok((value != 0).into()),
        (Literal::Integer(value), ..) => Ok(value & ty.mask()),
        // Like ptxas, this keeps the bits and not the value when the type is `.f64`.
        (Literal::Single(bits), Class::Float, _) | (Literal::Single(bits), Class::Bits, 32) => Ok(bits.into()),
        (Literal::Double(value), Class::Float, 32) => Ok((value as f32).to_bits().into()),
        (Literal::Double(value), Class::Float | Class::Bits, 64) => Ok(value.to_bits()),
        _ => invalid(line, format!("this floating-point number cannot be a `.{ty}` operand")),
    }
}

/// A special register and its width.
fn special_register(operand: &Operand<'_>) -> Option<(Special, u32)> {
    let special = match *operand {
        Operand::Component(name, axis) => {
            let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
            match name {
                "%tid" => Special::Thread(axis),
                "%ntid" => Special::BlockSize(axis),
                "%ctaid" => Special::Block(axis),
                "%nctaid" => Special::GridSize(axis),
                _ => return None,
            }
        }
        Operand::Name("%clock64" | "%globaltimer") => return Some((Special::Clock, 64)),
        Operand::Name("%gridid") => return Some((Special::Fixed(1), 64)),
        Operand::Name("%clock") => Special::Clock,
        Operand::Name("%laneid") => Special::Lane,
        Operand::Name("%warpid") => Special::Warp,
        Operand::Name("%nwarpid") => Special::Fixed(64),
        Operand::Name("%smid") => Special::Fixed(0),
        Operand::Name("%nsmid") => Special::Fixed(1),
        Operand::Name("%dynamic_smem_size") => Special::DynamicSharedSize,
        Operand::Name("%lanemask_eq") => Special::LaneMask(usize::eq),
        Operand::Name("%lanemask_lt") => Special::LaneMask(usize::lt),
        Operand::Name("%lanemask_le") => Special::LaneMask(usize::le),
        Operand::Name("%lanemask_gt") => Special::LaneMask(usize::gt),
        Operand::Name("%lanemask_ge") => Special::LaneMask(usize::ge),
        _ => return None,
    };
    Some((special, 32))
}
