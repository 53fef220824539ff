//! C's arithmetic operators and conversions, on values that are already computed.

use gantry_frontend::ast::BinaryOperator;
use gantry_frontend::types::{IntegerKind, TypeId};
use gantry_ir::{BinaryOp, Conversion, Type, UnaryOp, Value};

use super::expression::Operand;
use super::function::FunctionLowering;

/// Operators.
impl FunctionLowering<'_, '_> {
    /// Applies an operator to two values of an arithmetic type.
    pub(super) fn binary(&mut self, operator: BinaryOperator, ty: TypeId, left: Operand, right: Operand) -> Operand {
        match self.types.as_complex(ty) {
            Some(part) => Operand::Complex(self.complex_binary(operator, part, left, right)),
            None => Operand::Scalar(self.scalar_binary(operator, ty, left.scalar(), right.scalar())),
        }
    }

    /// Applies an operator to two values of a real type.
    pub(super) fn scalar_binary(&mut self, operator: BinaryOperator, ty: TypeId, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        let (value_type, signed) = (self.b.ty(left), self.is_signed(ty));
        // In C a narrower type is promoted first, so its results wrap and never overflow.
        let never_wraps = signed && value_type.bits() >= 32 && !self.unit.signed_overflow_wraps;
        let op = match operator {
            BinaryOperator::Add if value_type.is_float() => FAdd,
            BinaryOperator::Subtract if value_type.is_float() => FSub,
            BinaryOperator::Multiply if value_type.is_float() => FMul,
            BinaryOperator::Divide if value_type.is_float() => FDiv,
            BinaryOperator::Add if never_wraps => SAdd,
            BinaryOperator::Subtract if never_wraps => SSub,
            BinaryOperator::Multiply if never_wraps => SMul,
            BinaryOperator::Divide if signed => SDiv,
            BinaryOperator::Remainder if signed => SRem,
            BinaryOperator::ShiftRight if signed => SShr,
            BinaryOperator::Add => Add,
            BinaryOperator::Subtract => Sub,
            BinaryOperator::Multiply => Mul,
            BinaryOperator::Divide => UDiv,
            BinaryOperator::Remainder => URem,
            BinaryOperator::ShiftLeft => Shl,
            BinaryOperator::ShiftRight => UShr,
            BinaryOperator::And => And,
            BinaryOperator::Or => Or,
            BinaryOperator::Xor => Xor,
        };
        self.b.binary(op, left, right)
    }

    pub(super) fn negate(&mut self, value: Value) -> Value {
        self.b.unary(if self.b.ty(value).is_float() { UnaryOp::FNeg } else { UnaryOp::Neg }, value)
    }

    pub(super) fn float(&mut self, ty: Type, number: f64) -> Value {
        self.b.constant(ty, if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() })
    }
}

/// Conversions.
impl FunctionLowering<'_, '_> {
    /// Converts as a cast does.
    pub(super) fn convert(&mut self, value: Operand, from: TypeId, to: TypeId) -> Operand {
        let (source, target) = (self.types.kind(from), self.types.kind(to));
        let from = self.types.as_complex(from).unwrap_or(from);
        match (value, self.types.as_complex(to)) {
            _ if self.types.is_void(to) => Operand::Void,
            _ if source == target => value,
            (Operand::Void | Operand::Aggregate(_), _) => value,
            (_, None) if self.types.as_integer(to) == Some(IntegerKind::Bool) => {
                let truth = self.is_nonzero(value);
                Operand::Scalar(self.b.convert(Conversion::UExtend, truth, Type::I8))
            }
            (Operand::Scalar(real) | Operand::Complex([real, _]), None) => {
                Operand::Scalar(self.change_representation(real, from, to))
            }
            (Operand::Scalar(real), Some(to)) => {
                let real = self.change_representation(real, from, to);
                Operand::Complex([real, self.b.constant(self.b.ty(real), 0)])
            }
            (Operand::Complex(parts), Some(to)) => {
                Operand::Complex(parts.map(|part| self.change_representation(part, from, to)))
            }
        }
    }

    /// Converts between real types and pointers, as a cast does.
    pub(super) fn convert_scalar(&mut self, value: Value, from: TypeId, to: TypeId) -> Value {
        self.convert(Operand::Scalar(value), from, to).scalar()
    }

    /// Conversions to and from floats go through 32 or 64 bits, which every target has instructions for.
    fn change_representation(&mut self, value: Value, from: TypeId, to: TypeId) -> Value {
        use Conversion::*;
        let (source, target) = (self.b.ty(value), self.value_type(to));
        let (from_signed, to_signed) = (self.is_signed(from), self.is_signed(to));
        let b = &mut self.b;
        match (source.is_float(), target.is_float()) {
            _ if source == target => value,
            (true, true) => b.convert(if target == Type::F64 { FPromote } else { FDemote }, value, target),
            (false, true) if source.bits() < 32 => {
                let int = b.resize(value, from_signed, Type::I32);
                b.convert(SToFloat, int, target)
            }
            (false, true) => b.convert(if from_signed { SToFloat } else { UToFloat }, value, target),
            (true, false) if to_signed && target.bits() >= 32 => b.convert(FloatToS, value, target),
            (true, false) if target == Type::I64 => b.convert(FloatToU, value, target),
            (true, false) => {
                let wide = b.convert(FloatToS, value, if target == Type::I32 { Type::I64 } else { Type::I32 });
                b.convert(Truncate, wide, target)
            }
            (false, false) if target == Type::PTR => {
                let wide = b.resize(value, from_signed, Type::I64);
                b.convert(Bitcast, wide, target)
            }
            (false, false) => {
                let integer = if source == Type::PTR { b.convert(Bitcast, value, Type::I64) } else { value };
                b.resize(integer, from_signed, target)
            }
        }
    }
}
