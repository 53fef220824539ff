//! A switch, as a binary search whose dense parts are jump tables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, Block, InstBuilder, JumpTableData, types};
use gantry_ir::{Arm, Region, Value};

use super::Translator;

/// This many cases or fewer are tested one by one.
const FEW: usize = 3;
/// A table may have this many entries for each case that it replaces.
const ENTRIES_PER_CASE: u64 = 8;

#[derive(Clone, Copy)]
struct Case {
    low: u64,
    high: u64,
    block: Block,
}

impl Translator<'_> {
    pub(super) fn switch(&mut self, value: Value, arms: &[Arm], otherwise: &Region, results: &[Value]) {
        let blocks: Vec<_> = arms.iter().map(|_| self.builder.create_block()).collect();
        let default = self.builder.create_block();
        let mut cases = Vec::new();
        for (arm, &block) in arms.iter().zip(&blocks) {
            cases.extend(arm.cases.iter().map(|&(low, high)| Case { low, high, block }));
        }
        cases.sort_unstable_by_key(|case| case.low);

        let value = self.value(value);
        let wide = if self.type_of(value) == types::I64 { types::I64 } else { types::I32 };
        let value = self.resize(wide, value, false);
        self.search(value, &cases, default);

        let mut join = self.join(results);
        for (body, block) in arms.iter().map(|arm| &arm.body).zip(blocks).chain([(otherwise, default)]) {
            self.open(block);
            self.region_into(body, &mut join);
        }
        self.continue_at(join, results);
    }

    fn search(&mut self, value: clif::Value, cases: &[Case], default: Block) {
        if cases.len() <= FEW {
            for case in cases {
                self.test_range(value, case.low, case.high, |next| (case.block, next));
            }
            self.ins().jump(default, &[]);
        } else if cases[cases.len() - 1].high - cases[0].low < ENTRIES_PER_CASE * cases.len() as u64 {
            self.jump_table(value, cases, default);
        } else {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let (below, above) = (self.builder.create_block(), self.builder.create_block());
            let is_below = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, value, upper[0].low as i64);
            self.ins().brif(is_below, below, &[], above, &[]);
            for (block, half) in [(below, lower), (above, upper)] {
                self.open(block);
                self.search(value, half, default);
            }
        }
    }

    fn jump_table(&mut self, value: clif::Value, cases: &[Case], default: Block) {
        let (low, high) = (cases[0].low, cases[cases.len() - 1].high);
        // The instruction checks the bounds itself, but sees only 32 bits.
        if self.type_of(value) == types::I64 {
            self.test_range(value, low, high, |next| (next, default));
        }
        let index = self.minus(value, low);
        let index = self.resize(types::I32, index, false);
        let mut blocks = vec![default; (high - low) as usize + 1];
        for case in cases {
            blocks[(case.low - low) as usize..=(case.high - low) as usize].fill(case.block);
        }
        let graph = &mut self.builder.func.dfg;
        let entries: Vec<_> = blocks.into_iter().map(|block| graph.block_call(block, &[])).collect();
        let table = JumpTableData::new(graph.block_call(default, &[]), &entries);
        let table = self.builder.create_jump_table(table);
        self.ins().br_table(index, table);
    }

    /// Branches on whether the value is in a range, and goes on in a new block.
    /// `targets` gets that block, and gives the ones for inside and outside the range.
    fn test_range(&mut self, value: clif::Value, low: u64, high: u64, targets: impl Fn(Block) -> (Block, Block)) {
        let within = if low == high {
            self.ins().icmp_imm_u(IntCC::Equal, value, low as i64)
        } else {
            let distance = self.minus(value, low);
            self.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, distance, (high - low) as i64)
        };
        let next = self.builder.create_block();
        let (inside, outside) = targets(next);
        self.ins().brif(within, inside, &[], outside, &[]);
        self.open(next);
    }

    fn minus(&mut self, value: clif::Value, amount: u64) -> clif::Value {
        let amount = self.constant(self.type_of(value), amount);
        self.ins().isub(value, amount)
    }
}
