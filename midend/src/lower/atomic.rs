//! Accesses `_Atomic` objects. Whatever its type, an object of 1, 2, 4 or 8 bytes is accessed as one integer.

use gantry_frontend::ast::BinaryOperator;
use gantry_frontend::types::{IntegerKind, TypeId};
use gantry_ir::{AtomicOp, Carried, CompareOp, Conversion, MemoryOrder, OpKind, Type, Value};

use super::expression::{Operand, Update};
use super::function::FunctionLowering;
use super::place::Place;

/// The order of every access that C's operators make.
const ORDER: MemoryOrder = MemoryOrder::SeqCst;

impl FunctionLowering<'_, '_> {
    /// Replaces the scalar at `address` with what `compute` makes of it, trying again while other threads get there
    /// first. Returns the old value and the new one.
    pub(super) fn atomic_update(
        &mut self,
        address: Value,
        ty: Type,
        order: MemoryOrder,
        compute: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        // Bits are compared and not numbers, since a NaN equals nothing.
        let bits = ty.as_bits();
        let initial = self.b.value(OpKind::AtomicLoad { address, order: MemoryOrder::Relaxed }, bits);
        let (exit, expected) = (self.b.values.label(Some("updated")), self.b.values.named(bits, "expected"));
        self.open_region();
        let old = self.b.convert(Conversion::Bitcast, expected, ty);
        let new = compute(self, old);
        let desired = self.b.convert(Conversion::Bitcast, new, bits);
        let found = self.b.value(OpKind::CompareExchange { address, expected, desired, order }, bits);
        let succeeded = self.b.compare(CompareOp::Eq, found, expected);
        self.b.jump_if(succeeded, exit, &[old, new]);
        let body = self.close_region(&[expected], &[found]);
        let results = ["old", "new"].map(|name| self.b.values.named(ty, name));
        self.b.define(OpKind::endless_loop(exit, vec![Carried { initial, reduction: false }], body), &results);
        results.into()
    }

    pub(super) fn atomic_load(&mut self, place: Place) -> Operand {
        if self.needs_libatomic(place.ty) {
            return self.wide_load(place);
        }
        let ty = self.atomic_bits(place.ty);
        let bits = self.b.value(OpKind::AtomicLoad { address: place.address, order: ORDER }, ty);
        self.unpack(bits, place.ty)
    }

    pub(super) fn atomic_store(&mut self, place: Place, value: Operand) {
        if self.needs_libatomic(place.ty) {
            return self.wide_store(place, value);
        }
        let value = self.pack(value, place.ty);
        self.b.effect(OpKind::AtomicStore { address: place.address, value, order: ORDER });
    }

    /// Returns the old value and the new one.
    pub(super) fn atomic_compound_assign(&mut self, place: Place, update: Update) -> (Operand, Operand) {
        let Place { address, ty, .. } = place;
        if self.needs_libatomic(ty) {
            return self.wide_compound_assign(place, update);
        }
        if let Some((old, new)) = self.update_in_one_instruction(address, ty, update, ORDER) {
            return (Operand::Scalar(old), Operand::Scalar(new));
        }
        let bits = self.atomic_bits(ty);
        let (old, new) = self.atomic_update(address, bits, ORDER, |this, old| {
            let old = this.unpack(old, ty);
            let new = this.updated(old, ty, update);
            this.pack(new, ty)
        });
        (self.unpack(old, ty), self.unpack(new, ty))
    }

    /// Returns the old value and the new one, unless the update needs a compare-and-swap loop.
    pub(super) fn update_in_one_instruction(
        &mut self,
        address: Value,
        ty: TypeId,
        update: Update,
        order: MemoryOrder,
    ) -> Option<(Value, Value)> {
        let op = self.single_instruction(ty, update)?;
        let operand = self.convert_scalar(update.value.scalar(), update.computation, ty);
        let subtracts_float = op == AtomicOp::FAdd && update.operator == BinaryOperator::Subtract;
        let value = if subtracts_float { self.negate(operand) } else { operand };
        let old = self.b.value(OpKind::AtomicUpdate { op, address, value, order }, self.b.ty(value));
        // Atomic arithmetic wraps, even when it is signed.
        let unsigned = self.types.as_integer(ty).map_or(ty, |kind| TypeId::integer(kind.to_unsigned()));
        Some((old, self.scalar_binary(update.operator, unsigned, old, operand)))
    }

    /// The low bits of these integer operators' results depend only on the low bits of their operands,
    /// so they may be done in the object's own width.
    fn single_instruction(&self, ty: TypeId, update: Update) -> Option<AtomicOp> {
        if let Some(kind) = self.types.as_float(ty) {
            let adds = matches!(update.operator, BinaryOperator::Add | BinaryOperator::Subtract);
            return (adds && self.types.as_float(update.computation) == Some(kind)).then_some(AtomicOp::FAdd);
        }
        if self.types.as_integer(ty)? == IntegerKind::Bool || !self.types.is_integer(update.computation) {
            return None;
        }
        match update.operator {
            BinaryOperator::Add => Some(AtomicOp::Add),
            BinaryOperator::Subtract => Some(AtomicOp::Sub),
            BinaryOperator::And => Some(AtomicOp::And),
            BinaryOperator::Or => Some(AtomicOp::Or),
            BinaryOperator::Xor => Some(AtomicOp::Xor),
            _ => None,
        }
    }

    fn atomic_bits(&mut self, ty: TypeId) -> Type {
        let size = self.types.size_of(ty).unwrap_or(0);
        Type::integer(8 * size.min(16) as u32).unwrap_or_else(|| {
            self.not_implemented(&format!("access to an `_Atomic` object of {size} bytes"));
            Type::I64
        })
    }

    fn pack(&mut self, value: Operand, ty: TypeId) -> Value {
        let bits = self.atomic_bits(ty);
        if let Operand::Scalar(value) = value {
            return self.b.convert(Conversion::Bitcast, value, bits);
        }
        let place = self.in_memory(value, ty);
        self.load_scalar(place, 0, bits)
    }

    fn unpack(&mut self, bits: Value, ty: TypeId) -> Operand {
        if let Some(scalar) = self.scalar_type(ty) {
            return Operand::Scalar(self.b.convert(Conversion::Bitcast, bits, scalar));
        }
        let place = self.temporary(ty);
        self.store_scalar(place, 0, bits);
        self.plain_load(place)
    }
}
