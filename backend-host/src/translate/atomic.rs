//! Atomic operations. Cranelift's are all sequentially consistent, and take only integers.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData};
use gantry_ir::{AtomicOp, MemoryOrder, Value};

use super::Translator;
use crate::x86_64;

const FLAGS: MemFlagsData = MemFlagsData::new();

impl Translator<'_> {
    pub(super) fn atomic_load(&mut self, ty: clif::Type, address: Value) -> clif::Value {
        let address = self.value(address);
        let bits = self.ins().atomic_load(ty.as_int(), FLAGS, address);
        self.bitcast(ty, bits)
    }

    pub(super) fn atomic_store(&mut self, address: Value, value: Value, order: MemoryOrder) {
        let (address, value) = (self.value(address), self.value(value));
        let bits = self.bitcast(self.type_of(value).as_int(), value);
        if x86_64::needs_barrier(order) {
            self.ins().atomic_store(FLAGS, bits, address);
        } else {
            self.ins().sequence_point();
            self.ins().store(FLAGS, bits, address, 0);
            self.ins().sequence_point();
        }
    }

    pub(super) fn atomic_update(&mut self, op: AtomicOp, address: Value, value: Value) -> clif::Value {
        let (address, value) = (self.value(address), self.value(value));
        let op = match op {
            AtomicOp::Exchange => AtomicRmwOp::Xchg,
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::Sub => AtomicRmwOp::Sub,
            AtomicOp::And => AtomicRmwOp::And,
            AtomicOp::Nand => AtomicRmwOp::Nand,
            AtomicOp::Or => AtomicRmwOp::Or,
            AtomicOp::Xor => AtomicRmwOp::Xor,
            AtomicOp::SMin => AtomicRmwOp::Smin,
            AtomicOp::UMin => AtomicRmwOp::Umin,
            AtomicOp::SMax => AtomicRmwOp::Smax,
            AtomicOp::UMax => AtomicRmwOp::Umax,
            AtomicOp::FAdd => return self.atomic_float_add(address, value),
        };
        let ty = self.type_of(value);
        let bits = self.bitcast(ty.as_int(), value);
        let before = self.ins().atomic_rmw(ty.as_int(), FLAGS, op, address, bits);
        self.bitcast(ty, before)
    }

    /// Adds to the value last seen, and tries again if another thread has changed it since.
    fn atomic_float_add(&mut self, address: clif::Value, value: clif::Value) -> clif::Value {
        let ty = self.type_of(value);
        let (attempt, done) = (self.builder.create_block(), self.builder.create_block());
        let expected = self.builder.append_block_param(attempt, ty.as_int());
        let first = self.ins().atomic_load(ty.as_int(), FLAGS, address);
        self.ins().jump(attempt, &[first.into()]);

        self.builder.switch_to_block(attempt);
        let before = self.bitcast(ty, expected);
        let sum = self.ins().fadd(before, value);
        let desired = self.bitcast(ty.as_int(), sum);
        let seen = self.ins().atomic_cas(FLAGS, address, expected, desired);
        let stored = self.ins().icmp(IntCC::Equal, seen, expected);
        self.ins().brif(stored, done, &[], attempt, &[seen.into()]);
        self.builder.seal_block(attempt);
        self.open(done);
        before
    }

    pub(super) fn compare_exchange(&mut self, address: Value, expected: Value, desired: Value) -> clif::Value {
        let (address, expected, desired) = (self.value(address), self.value(expected), self.value(desired));
        self.ins().atomic_cas(FLAGS, address, expected, desired)
    }

    pub(super) fn fence(&mut self, order: MemoryOrder) {
        if x86_64::needs_barrier(order) {
            self.ins().fence();
        } else {
            self.ins().sequence_point();
        }
    }
}
