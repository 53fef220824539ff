//! Instructions for loads, stores and atomics. Every atomic is visible to the whole card: its scope is `.gpu`.

use gantry_ir::{Access, AtomicOp, MemoryOrder, Type, Value};

use super::Emitter;
use crate::builder::{Operand, instruction};
use crate::space::Space;

/// The type suffix of a load or store. An unsigned load fills the rest of its register with zeros.
fn stored_type(ty: Type) -> String {
    format!("{}{}", if ty.is_float() { 'f' } else { 'u' }, ty.bits().max(8))
}

impl Emitter<'_> {
    pub(super) fn variable(&mut self, address: Value, size: u64, align: u32) {
        let storage = self.ptx.local(self.values.name(address).unwrap_or("variable"), size, align);
        let address = self.register(address);
        self.copy(&address, storage);
    }

    pub(super) fn stack_allocate(&mut self, address: Value, size: Value, align: u32) {
        self.summary.grows_stack = true;
        let (size, align) = (self.in_register(size), u64::from(align.max(8)));
        instruction!(self.ptx, "alloca.u64", self.register(address), size, align);
    }

    /// A mark is only ever handed back, so it needs no address space.
    pub(super) fn stack_mark(&mut self, opcode: &str, mark: Value) {
        self.summary.grows_stack = true;
        instruction!(self.ptx, "{opcode}.u64", self.in_register(mark));
    }

    pub(super) fn load(&mut self, result: Value, address: Value, access: Access) {
        self.load_as(self.volatility(address, access), result, address);
    }

    pub(super) fn store(&mut self, address: Value, value: Value, access: Access) {
        self.store_as(self.volatility(address, access), address, value);
    }

    pub(super) fn atomic_load(&mut self, result: Value, address: Value, order: MemoryOrder) {
        self.fence_if_sequential(order);
        self.load_as(if order == MemoryOrder::Relaxed { ".relaxed.gpu" } else { ".acquire.gpu" }, result, address);
    }

    pub(super) fn atomic_store(&mut self, address: Value, value: Value, order: MemoryOrder) {
        self.fence_if_sequential(order);
        self.store_as(if order == MemoryOrder::Relaxed { ".relaxed.gpu" } else { ".release.gpu" }, address, value);
    }

    pub(super) fn atomic_update(&mut self, old: Value, op: AtomicOp, address: Value, value: Value, order: MemoryOrder) {
        let opcode = match op {
            AtomicOp::Exchange => "exch.b",
            AtomicOp::Add => "add.u",
            AtomicOp::And => "and.b",
            AtomicOp::Or => "or.b",
            AtomicOp::Xor => "xor.b",
            AtomicOp::SMin => "min.s",
            AtomicOp::UMin => "min.u",
            AtomicOp::SMax => "max.s",
            AtomicOp::UMax => "max.u",
            AtomicOp::FAdd => "add.f",
            AtomicOp::Sub | AtomicOp::Nand => unreachable!("these were legalised"),
        };
        self.atom(old, opcode, address, &[value], order);
    }

    pub(super) fn compare_exchange(&mut self, old: Value, address: Value, values: [Value; 2], order: MemoryOrder) {
        self.atom(old, "cas.b", address, &values, order);
    }

    pub(super) fn fence(&mut self, order: MemoryOrder) {
        match order {
            MemoryOrder::Relaxed => {}
            MemoryOrder::SeqCst => instruction!(self.ptx, "fence.sc.gpu"),
            _ => instruction!(self.ptx, "fence.acq_rel.gpu"),
        }
    }

    /// No access is sequentially consistent by itself: a fence before it makes it so.
    fn fence_if_sequential(&mut self, order: MemoryOrder) {
        if order == MemoryOrder::SeqCst {
            self.fence(order);
        }
    }

    fn atom(&mut self, old: Value, opcode: &str, address: Value, values: &[Value], order: MemoryOrder) {
        self.fence_if_sequential(order);
        let order = if order == MemoryOrder::SeqCst { MemoryOrder::AcqRel } else { order };
        let (bits, (space, place)) = (self.values.ty(old).bits(), self.place(address));
        let mut operands = vec![self.register(old).into(), place];
        operands.extend(values.iter().map(|&value| Operand::from(self.in_register(value))));
        self.ptx.instruction(format_args!("atom.{order}.gpu{space}.{opcode}{bits}"), &operands);
    }

    fn load_as(&mut self, semantics: &str, result: Value, address: Value) {
        let (ty, (space, place)) = (stored_type(self.values.ty(result)), self.place(address));
        let caching = if space == Space::Global && self.read_only.contains(&address) { ".nc" } else { "" };
        instruction!(self.ptx, "ld{semantics}{space}{caching}.{ty}", self.register(result), place);
    }

    fn store_as(&mut self, semantics: &str, address: Value, value: Value) {
        let (ty, (space, place)) = (stored_type(self.values.ty(value)), self.place(address));
        instruction!(self.ptx, "st{semantics}{space}.{ty}", place, self.in_register(value));
    }

    /// Nothing else can see local memory, so PTX has no volatile access to it.
    fn volatility(&self, address: Value, access: Access) -> &'static str {
        if access.volatile && self.spaces.of(address) != Space::Local { ".volatile" } else { "" }
    }

    fn place(&mut self, address: Value) -> (Space, Operand) {
        (self.spaces.of(address), Operand::at(self.in_own_space(address)))
    }
}
