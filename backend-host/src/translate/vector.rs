//! The vector ops for which Cranelift has no instruction. Most are done one lane at a time.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};
use gantry_ir::{BinaryOp, Conversion, UnaryOp};

use super::Translator;

impl Translator<'_> {
    pub(super) fn vector_unary(&mut self, op: UnaryOp, a: clif::Value) -> clif::Value {
        match op {
            UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount | UnaryOp::Bswap => {
                self.by_lanes(self.type_of(a), [a], |this, [a]| this.unary(op, a))
            }
            _ => self.unary(op, a),
        }
    }

    pub(super) fn vector_binary(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value) -> clif::Value {
        use BinaryOp::*;
        let ty = self.type_of(a);
        let lane_by_lane = |this: &mut Self| this.by_lanes(ty, [a, b], |this, [a, b]| this.binary(op, a, b));
        match op {
            // Cranelift shifts every lane by the same count.
            Shl | SShr | UShr => match self.splat_source(b) {
                Some(count) => self.binary(op, a, count),
                None => lane_by_lane(self),
            },
            SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem => lane_by_lane(self),
            Mul | SMul if ty == types::I8X16 => lane_by_lane(self),
            CopySign => {
                let sign = self.constant(ty, 1 << (ty.lane_bits() - 1));
                self.ins().bitselect(sign, b, a)
            }
            _ => self.binary(op, a, b),
        }
    }

    pub(super) fn vector_convert(&mut self, op: Conversion, to: clif::Type, a: clif::Value) -> clif::Value {
        match op {
            Conversion::Bitcast | Conversion::Splat | Conversion::SToFloat | Conversion::UToFloat => {
                self.convert(op, to, a)
            }
            Conversion::FloatToS if to == types::I32X4 => self.ins().fcvt_to_sint_sat(to, a),
            Conversion::FloatToU if to == types::I32X4 => self.ins().fcvt_to_uint_sat(to, a),
            _ => self.by_lanes(to, [a], |this, [a]| this.convert(op, to.lane_type(), a)),
        }
    }

    /// The scalar in every lane, if the vector is plainly a splat.
    fn splat_source(&self, vector: clif::Value) -> Option<clif::Value> {
        let graph = &self.builder.func.dfg;
        match graph.insts[graph.value_def(vector).inst()?] {
            InstructionData::Unary { opcode: Opcode::Splat, arg } => Some(arg),
            _ => None,
        }
    }

    fn by_lanes<const N: usize>(
        &mut self,
        ty: clif::Type,
        operands: [clif::Value; N],
        scalar: impl Fn(&mut Self, [clif::Value; N]) -> clif::Value,
    ) -> clif::Value {
        let mut result = self.constant(ty, 0);
        for lane in 0..ty.lane_count() as u8 {
            let lanes = operands.map(|operand| self.ins().extractlane(operand, lane));
            let value = scalar(self, lanes);
            result = self.ins().insertlane(result, value, lane);
        }
        result
    }
}
