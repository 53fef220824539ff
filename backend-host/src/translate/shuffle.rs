//! The vector ops that move lanes or change their width.
//!
//! Cranelift calls a library for a shuffle that the processor has no instruction for. Those here all have one.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use gantry_ir::{Conversion, Pattern};

use super::Translator;
use crate::x86_64;

impl Translator<'_> {
    pub(super) fn widen(&mut self, op: Conversion, to: clif::Type, a: clif::Value, upper: bool) -> clif::Value {
        match (op, upper) {
            (Conversion::SExtend, false) => self.ins().swiden_low(a),
            (Conversion::SExtend, true) => self.ins().swiden_high(a),
            (Conversion::UExtend, false) => self.ins().uwiden_low(a),
            (Conversion::UExtend, true) => self.ins().uwiden_high(a),
            (Conversion::FPromote | Conversion::SToFloat, true) => {
                let lower = self.pick(a, a, 4, |lane| 2 + lane % 2);
                self.widen(op, to, lower, false)
            }
            (Conversion::FPromote, false) => self.ins().fvpromote_low(a),
            (Conversion::SToFloat, false) if to == types::F64X2 => {
                let wide = self.ins().swiden_low(a);
                self.ins().fcvt_from_sint(to, wide)
            }
            _ => {
                let wide = self.widen(
                    if op == Conversion::SToFloat { Conversion::SExtend } else { Conversion::UExtend },
                    to.as_int(),
                    a,
                    upper,
                );
                self.vector_convert(op, to, wide)
            }
        }
    }

    pub(super) fn narrow(&mut self, op: Conversion, to: clif::Type, a: clif::Value, b: clif::Value) -> clif::Value {
        use Conversion::*;
        match (op, to) {
            (SNarrow | UNarrow, types::I8X16 | types::I16X8) if let Some(saturated) = self.saturation(to, a, b) => {
                saturated
            }
            (FDemote, _) | (FloatToS, types::I32X4) => {
                let [a, b] = [a, b].map(|half| match op {
                    FDemote => self.ins().fvdemote(half),
                    _ => x86_64::truncate_floats(self, half),
                });
                self.pick(a, b, 8, |lane| 2 * lane)
            }
            (Truncate | SNarrow | UNarrow, types::I32X4) => {
                let even = self.pick(a, b, 4, |lane| 2 * lane);
                self.bitcast(to, even)
            }
            // The instructions saturate, so the lanes must be made to fit.
            (SNarrow, _) => self.ins().snarrow(a, b),
            (UNarrow, types::I8X16) => self.ins().unarrow(a, b),
            (Truncate, types::I8X16) => {
                let mask = self.constant(types::I16X8, 0xff);
                let [a, b] = [a, b].map(|half| self.ins().band(half, mask));
                self.ins().unarrow(a, b)
            }
            (Truncate | UNarrow, _) => {
                let [a, b] = [a, b].map(|half| self.ins().ishl_imm_u(half, 16));
                self.upper_halves(a, b)
            }
            _ => {
                let half = to.lane_count() as u8 / 2;
                (0..2 * half).fold(self.constant(to, 0), |result, lane| {
                    let wide = self.ins().extractlane(if lane < half { a } else { b }, lane % half);
                    let narrow = self.convert(op, to.lane_type(), wide);
                    self.ins().insertlane(result, narrow, lane)
                })
            }
        }
    }

    pub(super) fn shuffle(&mut self, pattern: Pattern, a: clif::Value, b: clif::Value) -> clif::Value {
        let ty = self.type_of(a);
        let (bytes, lanes) = (ty.lane_bits() as u8 / 8, ty.lane_count() as u8);
        match pattern {
            Pattern::ZipLower => self.pick(a, b, bytes, |lane| lane / 2 + lane % 2 * lanes),
            Pattern::ZipUpper => self.pick(a, b, bytes, |lane| (lanes + lane) / 2 + lane % 2 * lanes),
            Pattern::Even | Pattern::Odd if bytes < 4 => {
                let [a, b] = [a, b].map(|it| self.bitcast(if bytes == 1 { types::I16X8 } else { types::I32X4 }, it));
                if pattern == Pattern::Even {
                    self.narrow(Conversion::Truncate, ty, a, b)
                } else {
                    self.upper_halves(a, b)
                }
            }
            Pattern::Even => self.pick(a, b, bytes, |lane| 2 * lane),
            Pattern::Odd => self.pick(a, b, bytes, |lane| 2 * lane + 1),
            Pattern::Reverse if bytes < 4 => {
                // Pairs of lanes are reversed, and then the two of each pair change places.
                let pairs = self.bitcast(if bytes == 1 { types::I16X8 } else { types::I32X4 }, a);
                let (pairs, bits) = (self.shuffle(pattern, pairs, pairs), i64::from(ty.lane_bits()));
                let (up, down) = (self.ins().ishl_imm_u(pairs, bits), self.ins().ushr_imm_u(pairs, bits));
                let swapped = self.ins().bor(up, down);
                self.bitcast(ty, swapped)
            }
            Pattern::Reverse => self.pick(a, a, bytes, |lane| lanes - 1 - lane),
        }
    }

    /// The upper half of each integer lane of two vectors.
    pub(super) fn upper_halves(&mut self, a: clif::Value, b: clif::Value) -> clif::Value {
        let ty = self.type_of(a);
        if ty == types::I64X2 {
            let odd = self.pick(a, b, 4, |lane| 2 * lane + 1);
            return self.bitcast(types::I32X4, odd);
        }
        let [a, b] = [a, b].map(|it| self.ins().sshr_imm_u(it, i64::from(ty.lane_bits() / 2)));
        self.ins().snarrow(a, b)
    }

    /// A vector of `a`'s type. Taken as lanes of `bytes`, each comes from the `source` among those of both operands.
    fn pick(&mut self, a: clif::Value, b: clif::Value, bytes: u8, source: impl Fn(u8) -> u8) -> clif::Value {
        let ty = self.type_of(a);
        let mask: Vec<_> = (0..ty.bytes() as u8).map(|at| source(at / bytes) * bytes + at % bytes).collect();
        let mask = self.builder.func.dfg.immediates.push(mask.into());
        let [a, b] = [a, b].map(|it| self.bitcast(types::I8X16, it));
        let picked = self.ins().shuffle(a, b, mask);
        self.bitcast(ty, picked)
    }
}
