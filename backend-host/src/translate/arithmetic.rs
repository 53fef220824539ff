//! Pure ops. Most are one Cranelift instruction, for scalars and vectors alike.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use gantry_ir::{BinaryOp, CompareOp, Conversion, Pure, Type, UnaryOp, Value};

use super::{Translator, clif_type};
use crate::x86_64;

impl Translator<'_> {
    pub(super) fn pure(&mut self, pure: Pure, ty: Type) -> clif::Value {
        match pure {
            Pure::Unary(op, a) => {
                let a = self.value(a);
                match op {
                    UnaryOp::Not if ty == Type::BOOL => self.ins().bxor_imm_u(a, 1),
                    _ if ty.is_vector() => self.vector_unary(op, a),
                    _ => self.unary(op, a),
                }
            }
            Pure::Binary(BinaryOp::SDiv, a, b) if !ty.is_vector() => self.signed_quotient(a, b),
            Pure::Binary(op, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                if ty.is_vector() {
                    self.vector_binary(op, a, b)
                } else {
                    self.idiom(op, a, b).unwrap_or_else(|| self.binary(op, a, b))
                }
            }
            Pure::Compare(op, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                self.compare(op, a, b)
            }
            Pure::Fma(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|operand| self.value(operand));
                self.ins().fma(a, b, c)
            }
            Pure::Convert(Conversion::SExtend, a) if ty == Type::I64 => self.index(a),
            Pure::Convert(op, a) => {
                let a = self.value(a);
                if ty.is_vector() {
                    self.vector_convert(op, clif_type(ty), a)
                } else {
                    self.convert(op, clif_type(ty), a)
                }
            }
            Pure::Select { condition, then, otherwise } => {
                let (condition, then, otherwise) = (self.value(condition), self.value(then), self.value(otherwise));
                self.select(condition, then, otherwise)
            }
            Pure::Offset { base, bytes } => {
                let (base, bytes) = (self.value(base), self.value(bytes));
                self.ins().iadd(base, bytes)
            }
            Pure::Element { base, index, stride } => self.element(base, index, stride),
            Pure::ExtractLane { vector, lane } => {
                let vector = self.value(vector);
                self.ins().extractlane(vector, lane)
            }
            Pure::InsertLane { vector, lane, value } => {
                let (vector, value) = (self.value(vector), self.value(value));
                self.insert_lane(vector, value, lane)
            }
            Pure::Widen { conversion, vector, upper } => {
                let vector = self.value(vector);
                self.widen(conversion, clif_type(ty), vector, upper)
            }
            Pure::Narrow(conversion, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                self.narrow(conversion, clif_type(ty), a, b)
            }
            Pure::Shuffle(pattern, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                self.shuffle(pattern, a, b)
            }
        }
    }

    /// Cranelift's signed division stops at a zero divisor with an illegal instruction, and C programs expect
    /// `SIGFPE`. Its unsigned division leaves the fault to the processor, so a zero is sent there.
    fn signed_quotient(&mut self, dividend: Value, divisor: Value) -> clif::Value {
        let may_be_zero = self.function.values.as_constant(divisor).is_none_or(|bits| bits == 0);
        let (dividend, divisor) = (self.value(dividend), self.value(divisor));
        if may_be_zero {
            let (by_zero, by_other) = (self.builder.create_block(), self.builder.create_block());
            self.ins().brif(divisor, by_other, &[], by_zero, &[]);
            self.builder.seal_block(by_zero);
            self.builder.seal_block(by_other);
            self.builder.set_cold_block(by_zero);
            self.builder.switch_to_block(by_zero);
            self.ins().udiv(dividend, divisor);
            self.ins().trap(clif::TrapCode::INTEGER_DIVISION_BY_ZERO);
            self.builder.switch_to_block(by_other);
        }
        self.ins().sdiv(dividend, divisor)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, a: clif::Value) -> clif::Value {
        match op {
            UnaryOp::Neg => self.ins().ineg(a),
            UnaryOp::Not => self.ins().bnot(a),
            UnaryOp::Clz => self.ins().clz(a),
            UnaryOp::Ctz => self.ins().ctz(a),
            UnaryOp::Popcount => self.ins().popcnt(a),
            UnaryOp::Bswap if self.type_of(a) == types::I8 => a,
            UnaryOp::Bswap => self.ins().bswap(a),
            UnaryOp::FNeg => self.ins().fneg(a),
            UnaryOp::FAbs => self.ins().fabs(a),
            UnaryOp::Sqrt => self.ins().sqrt(a),
            UnaryOp::Floor => self.ins().floor(a),
            UnaryOp::Ceil => self.ins().ceil(a),
            UnaryOp::FTrunc => self.ins().trunc(a),
            UnaryOp::Nearest => self.ins().nearest(a),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value) -> clif::Value {
        match op {
            BinaryOp::Add | BinaryOp::SAdd => self.ins().iadd(a, b),
            BinaryOp::Sub | BinaryOp::SSub => self.ins().isub(a, b),
            BinaryOp::Mul | BinaryOp::SMul => self.ins().imul(a, b),
            BinaryOp::SMulHigh => self.ins().smulhi(a, b),
            BinaryOp::UMulHigh => self.ins().umulhi(a, b),
            BinaryOp::SDiv => self.ins().sdiv(a, b),
            BinaryOp::UDiv => self.ins().udiv(a, b),
            BinaryOp::SRem => self.ins().srem(a, b),
            BinaryOp::URem => self.ins().urem(a, b),
            BinaryOp::SMin => self.ins().smin(a, b),
            BinaryOp::UMin => self.ins().umin(a, b),
            BinaryOp::SMax => self.ins().smax(a, b),
            BinaryOp::UMax => self.ins().umax(a, b),
            BinaryOp::And => self.ins().band(a, b),
            BinaryOp::Or => self.ins().bor(a, b),
            BinaryOp::Xor => self.ins().bxor(a, b),
            BinaryOp::Shl => self.ins().ishl(a, b),
            BinaryOp::SShr => self.ins().sshr(a, b),
            BinaryOp::UShr => self.ins().ushr(a, b),
            BinaryOp::FAdd => self.ins().fadd(a, b),
            BinaryOp::FSub => self.ins().fsub(a, b),
            BinaryOp::FMul => self.ins().fmul(a, b),
            BinaryOp::FDiv => self.ins().fdiv(a, b),
            BinaryOp::FMin => {
                let b_wins = self.ins().fcmp(FloatCC::LessThan, b, a);
                self.extremum(b_wins, a, b)
            }
            BinaryOp::FMax => {
                let b_wins = self.ins().fcmp(FloatCC::LessThan, a, b);
                self.extremum(b_wins, a, b)
            }
            BinaryOp::CopySign => self.ins().fcopysign(a, b),
        }
    }

    /// Cranelift's `fmin` and `fmax` give a NaN if they get one, where C's give the other operand.
    fn extremum(&mut self, b_wins: clif::Value, a: clif::Value, b: clif::Value) -> clif::Value {
        let winner = self.select(b_wins, b, a);
        let a_is_nan = self.ins().fcmp(FloatCC::Unordered, a, a);
        self.select(a_is_nan, b, winner)
    }

    fn select(&mut self, condition: clif::Value, then: clif::Value, otherwise: clif::Value) -> clif::Value {
        if self.type_of(condition).is_vector() {
            let mask = self.bitcast(self.type_of(then), condition);
            self.ins().bitselect(mask, then, otherwise)
        } else {
            self.ins().select(condition, then, otherwise)
        }
    }

    fn compare(&mut self, op: CompareOp, a: clif::Value, b: clif::Value) -> clif::Value {
        match op {
            CompareOp::Eq => self.ins().icmp(IntCC::Equal, a, b),
            CompareOp::Ne => self.ins().icmp(IntCC::NotEqual, a, b),
            CompareOp::SLt => self.ins().icmp(IntCC::SignedLessThan, a, b),
            CompareOp::SLe => self.ins().icmp(IntCC::SignedLessThanOrEqual, a, b),
            CompareOp::ULt => self.ins().icmp(IntCC::UnsignedLessThan, a, b),
            CompareOp::ULe => self.ins().icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            CompareOp::FEq => self.ins().fcmp(FloatCC::Equal, a, b),
            CompareOp::FNe => self.ins().fcmp(FloatCC::NotEqual, a, b),
            CompareOp::FLt => self.ins().fcmp(FloatCC::LessThan, a, b),
            CompareOp::FLe => self.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
        }
    }

    pub(super) fn convert(&mut self, op: Conversion, to: clif::Type, a: clif::Value) -> clif::Value {
        match op {
            Conversion::SExtend => self.resize(to, a, true),
            Conversion::UExtend | Conversion::Truncate | Conversion::SNarrow | Conversion::UNarrow => {
                self.resize(to, a, false)
            }
            Conversion::SToFloat => self.ins().fcvt_from_sint(to, a),
            Conversion::UToFloat => self.ins().fcvt_from_uint(to, a),
            // The saturating instructions are the ones that never trap. They have no narrow forms.
            Conversion::FloatToU if to == types::I64 => self.ins().fcvt_to_uint_sat(to, a),
            Conversion::FloatToS | Conversion::FloatToU => {
                let wide = if to == types::I64 || (to == types::I32 && op == Conversion::FloatToU) {
                    self.ins().fcvt_to_sint_sat(types::I64, a)
                } else {
                    x86_64::truncate_float(self, a)
                };
                self.resize(to, wide, true)
            }
            Conversion::FPromote => self.ins().fpromote(to, a),
            Conversion::FDemote => self.ins().fdemote(to, a),
            Conversion::Bitcast => self.bitcast(to, a),
            Conversion::Signs => self.ins().vhigh_bits(to, a),
            Conversion::Splat if let Some(bits) = self.number(a) => self.constant(to, bits),
            Conversion::Splat => self.ins().splat(to, a),
        }
    }
}
