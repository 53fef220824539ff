//! Shorter instructions for a few scalar ops, which Cranelift would find only with its own optimiser.

use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, types};
use gantry_ir::BinaryOp;

use super::Translator;

impl Translator<'_> {
    pub(super) fn idiom(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value) -> Option<clif::Value> {
        match op {
            BinaryOp::Mul | BinaryOp::SMul => self.product_by_shift(a, self.number(b)?),
            BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add => self.rotation(a, b).or_else(|| self.rotation(b, a)),
            // The instruction for the upper half ties up two particular registers.
            BinaryOp::SMulHigh | BinaryOp::UMulHigh if self.type_of(a) != types::I64 => {
                let ty = self.type_of(a);
                let [a, b] = [a, b].map(|it| self.resize(types::I64, it, op == BinaryOp::SMulHigh));
                let product = self.ins().imul(a, b);
                let upper = self.ins().ushr_imm_u(product, i64::from(ty.bits()));
                Some(self.ins().ireduce(ty, upper))
            }
            _ => None,
        }
    }

    pub(super) fn product_by_shift(&mut self, x: clif::Value, factor: u64) -> Option<clif::Value> {
        let is_sum = matches!(factor, 3 | 5 | 9);
        let shifted =
            (is_sum || factor.is_power_of_two()).then(|| self.ins().ishl_imm_u(x, i64::from(factor.ilog2())))?;
        Some(if is_sum { self.ins().iadd(x, shifted) } else { shifted })
    }

    /// `x << n | x >> (width - n)`
    fn rotation(&mut self, up: clif::Value, down: clif::Value) -> Option<clif::Value> {
        let ([x, left], [same, right]) = (self.operands_of(Opcode::Ishl, up)?, self.operands_of(Opcode::Ushr, down)?);
        let (width, count) = (u64::from(self.type_of(x).bits()), self.number(left)?);
        let is_rotation = x == same && (1..width).contains(&count) && self.number(right)? == width - count;
        is_rotation.then(|| self.ins().rotl(x, left))
    }

    /// The wide value that a narrow one was cut from, if that was loaded with zeros above it.
    pub(super) fn zero_extended(&self, narrow: clif::Value) -> Option<clif::Value> {
        let InstructionData::Unary { opcode: Opcode::Ireduce, arg } = self.instruction(narrow)? else { return None };
        let bits = match self.instruction(arg)?.opcode() {
            Opcode::Uload8 => 8,
            Opcode::Uload16 => 16,
            _ => return None,
        };
        (bits <= self.type_of(narrow).bits()).then_some(arg)
    }

    pub(super) fn operands_of(&self, wanted: Opcode, value: clif::Value) -> Option<[clif::Value; 2]> {
        match self.instruction(value)? {
            InstructionData::Binary { opcode, args } if opcode == wanted => Some(args),
            _ => None,
        }
    }

    /// The bits of a scalar constant.
    pub(super) fn number(&self, value: clif::Value) -> Option<u64> {
        match self.instruction(value)? {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u64),
            InstructionData::UnaryIeee32 { imm, .. } => Some(imm.bits().into()),
            InstructionData::UnaryIeee64 { imm, .. } => Some(imm.bits()),
            _ => None,
        }
    }

    pub(super) fn instruction(&self, value: clif::Value) -> Option<InstructionData> {
        let graph = &self.builder.func.dfg;
        Some(graph.insts[graph.value_def(value).inst()?])
    }
}
