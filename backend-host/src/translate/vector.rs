//! The vector ops for which Cranelift has no instruction. Most are done one lane at a time.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};
use gantry_ir::{BinaryOp, Conversion, UnaryOp};

use super::Translator;
use crate::x86_64;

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
            SMulHigh | UMulHigh if matches!(ty, types::I16X8 | types::I32X4) => self.high_product(op == SMulHigh, a, b),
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
            Conversion::FloatToS if to == types::I32X4 => x86_64::truncate_floats(self, a),
            Conversion::FloatToU if to == types::I32X4 => self.ins().fcvt_to_uint_sat(to, a),
            _ => self.by_lanes(to, [a], |this, [a]| this.convert(op, to.lane_type(), a)),
        }
    }

    fn high_product(&mut self, is_signed: bool, a: clif::Value, b: clif::Value) -> clif::Value {
        let ty = self.type_of(a);
        // The plainest processors multiply these only as unsigned. A negative factor then counts the other one too often.
        if is_signed && ty == types::I32X4 {
            return [(a, b), (b, a)].into_iter().fold(self.high_product(false, a, b), |product, (factor, other)| {
                let is_negative = self.ins().sshr_imm_u(factor, 31);
                let excess = self.ins().band(is_negative, other);
                self.ins().isub(product, excess)
            });
        }
        let conversion = if is_signed { Conversion::SExtend } else { Conversion::UExtend };
        let wide = ty.merge_lanes().expect("there is a wider lane");
        let [lower, upper] = [false, true].map(|upper| {
            let [a, b] = [a, b].map(|factor| self.widen(conversion, wide, factor, upper));
            self.ins().imul(a, b)
        });
        self.upper_halves(lower, upper)
    }

    pub(super) fn insert_lane(&mut self, vector: clif::Value, value: clif::Value, lane: u8) -> clif::Value {
        let Some((mut bytes, bits)) = self.constant_bytes(vector).zip(self.number(value)) else {
            return self.ins().insertlane(vector, value, lane);
        };
        let size = self.type_of(value).bytes() as usize;
        bytes[usize::from(lane) * size..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        self.vector_constant(self.type_of(vector), bytes)
    }

    pub(super) fn vector_constant(&mut self, ty: clif::Type, bytes: Vec<u8>) -> clif::Value {
        let constant = self.builder.func.dfg.constants.insert(bytes.into());
        self.ins().vconst(ty, constant)
    }

    pub(super) fn constant_bytes(&self, vector: clif::Value) -> Option<Vec<u8>> {
        let InstructionData::UnaryConst { constant_handle, .. } = self.instruction(vector)? else { return None };
        Some(self.builder.func.dfg.constants.get(constant_handle).as_slice().to_vec())
    }

    /// The scalar in every lane, if the vector is plainly a splat of a small count.
    fn splat_source(&mut self, vector: clif::Value) -> Option<clif::Value> {
        if let InstructionData::Unary { opcode: Opcode::Splat, arg } = self.instruction(vector)? {
            return Some(arg);
        }
        let (bytes, lane) = (self.constant_bytes(vector)?, self.type_of(vector).lane_type());
        let size = lane.bytes() as usize;
        (bytes[size..] == bytes[..bytes.len() - size]).then(|| self.constant(lane, bytes[0].into()))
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
