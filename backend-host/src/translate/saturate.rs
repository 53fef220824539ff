//! Finds arithmetic that C spells with a wider type and a clamp, and that vectors do in one instruction.
//!
//! ~~~text
//! before                                              after
//! narrow(clamp(%a), clamp(%b))                        the same without the clamps, since narrowing saturates
//! narrow(clamp(widen(%x) + widen(%y)), the upper)     sadd_sat %x, %y
//! ~~~
//!
//! Cranelift drops the instructions that are then unused.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};

use super::Translator;

impl Translator<'_> {
    /// Narrows two vectors whose lanes fit the type `to`, if both were clamped to its limits.
    pub(super) fn saturation(&mut self, to: clif::Type, a: clif::Value, b: clif::Value) -> Option<clif::Value> {
        let half = 1i64 << (to.lane_bits() - 1);
        [(true, -half, half - 1), (false, 0, 2 * half - 1)].into_iter().find_map(|(is_signed, low, high)| {
            let ((a, bounds), (b, same)) = (self.unclamped(a, low, high), self.unclamped(b, low, high));
            if bounds != same || bounds == [false; 2] {
                return None;
            }
            self.saturating_sum(a, b, is_signed, bounds).or_else(|| match (bounds, is_signed) {
                ([true, true], true) => Some(self.ins().snarrow(a, b)),
                ([true, true], false) if to == types::I8X16 => Some(self.ins().unarrow(a, b)),
                _ => None,
            })
        })
    }

    /// The value before its clamp, and whether that held it from below and from above.
    fn unclamped(&self, mut value: clif::Value, low: i64, high: i64) -> (clif::Value, [bool; 2]) {
        let mut bounds = [false; 2];
        for side in [0, 1, 0] {
            let (opcode, limit) = [(Opcode::Smax, low), (Opcode::Smin, high)][side];
            let Some([left, right]) = self.operands_of(opcode, value) else { continue };
            if let Some((inner, _)) = [(left, right), (right, left)].into_iter().find(|it| self.is_all(it.1, limit)) {
                (value, bounds[side]) = (inner, true);
            }
        }
        (value, bounds)
    }

    fn is_all(&self, vector: clif::Value, number: i64) -> bool {
        let lane = &number.to_le_bytes()[..self.type_of(vector).lane_type().bytes() as usize];
        self.constant_bytes(vector).is_some_and(|bytes| bytes.chunks(lane.len()).all(|each| each == lane))
    }

    /// The sum or difference whose widened halves are `lower` and `upper`.
    fn saturating_sum(
        &mut self,
        lower: clif::Value,
        upper: clif::Value,
        is_signed: bool,
        bounds: [bool; 2],
    ) -> Option<clif::Value> {
        let widenings =
            if is_signed { [Opcode::SwidenLow, Opcode::SwidenHigh] } else { [Opcode::UwidenLow, Opcode::UwidenHigh] };
        let source = |value, widening| match self.instruction(value)? {
            InstructionData::Unary { opcode, arg } if opcode == widening => Some(arg),
            _ => None,
        };
        let sources = |opcode, value, widening| {
            let [left, right] = self.operands_of(opcode, value)?;
            source(left, widening).zip(source(right, widening))
        };
        let opcode = self.instruction(lower)?.opcode();
        let (x, y) =
            sources(opcode, lower, widenings[0]).filter(|&it| Some(it) == sources(opcode, upper, widenings[1]))?;
        // An unsigned sum can only be too large, and a difference only too small.
        match (opcode, is_signed, bounds) {
            (Opcode::Iadd, true, [true, true]) => Some(self.ins().sadd_sat(x, y)),
            (Opcode::Isub, true, [true, true]) => Some(self.ins().ssub_sat(x, y)),
            (Opcode::Iadd, false, [_, true]) => Some(self.ins().uadd_sat(x, y)),
            (Opcode::Isub, false, [true, _]) => Some(self.ins().usub_sat(x, y)),
            _ => None,
        }
    }
}
