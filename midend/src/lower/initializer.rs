//! Gives automatic objects their first values.

use gantry_frontend::ast::{ExprId, ExprKind, Initializer, InitializerElement, UnaryOperator};
use gantry_ir::OpKind;

use super::function::FunctionLowering;
use super::place::{Place, align_at};

/// From this many constants on, one copy from read-only data is shorter than their stores.
const MANY_CONSTANTS: usize = 16;

/// Data with more bytes than this for each constant would be mostly zeros.
const SPARSE: u64 = 32;

impl FunctionLowering<'_, '_> {
    pub(super) fn initialize(&mut self, place: Place, initializer: &Initializer) {
        let (image, copied) = self.constant_image(&initializer.elements).unwrap_or_default();
        let covered = image.len() as u64;
        if covered > 0 {
            let symbol = self.module.constant("initializer", image, place.align);
            let (from, size) = (self.b.values.symbol(symbol), self.b.i64(covered));
            self.b.effect(OpKind::Copy { to: place.address, from, size, align: place.align });
        }
        if initializer.zero_first {
            let (size, covered_size) = (self.size(place.ty), self.b.i64(covered));
            let size = self.b.sub(size, covered_size);
            if self.b.values.as_constant(size) != Some(0) {
                let to = self.b.offset(place.address, covered_size);
                self.b.effect(OpKind::Zero { to, size, align: align_at(place.align, covered) });
            }
        }
        for element in &initializer.elements[copied..] {
            let value = self.expression(element.value);
            // The place of a whole scalar keeps its own type, which may be volatile.
            let ty = if self.types.is_scalar(place.ty) && initializer.elements.len() == 1 && !initializer.zero_first {
                place.ty
            } else {
                self.unit[element.value].ty
            };
            let part = self.part(place, element.offset, ty);
            self.initialize_place(Place { bit_field: element.bit_field, in_union: true, ..part }, value);
        }
    }

    /// The bytes that the leading constant elements make, and how many those are, if they are worth a copy.
    fn constant_image(&mut self, elements: &[InitializerElement]) -> Option<(Vec<u8>, usize)> {
        let is_constant = |element: &&InitializerElement| element.bit_field.is_none() && self.is_literal(element.value);
        let count = elements.iter().take_while(is_constant).count();
        let constants = &elements[..count];
        if count < MANY_CONSTANTS || constants.iter().any(|element| element.offset > count as u64 * SPARSE) {
            return None;
        }
        let mut image = Vec::new();
        for element in constants {
            let value = self.scalar(element.value);
            let bits = self.b.values.as_constant(value)?.to_le_bytes();
            let (start, size) = (element.offset as usize, self.b.ty(value).bytes() as usize);
            image.resize(image.len().max(start + size), 0);
            image[start..start + size].copy_from_slice(&bits[..size]);
        }
        Some((image, count))
    }

    /// Whether the expression is a number, perhaps negated and converted.
    fn is_literal(&self, id: ExprId) -> bool {
        self.scalar_type(self.unit[id].ty).is_some()
            && match self.unit[id].kind {
                ExprKind::Integer(_) | ExprKind::Float(_) => true,
                ExprKind::Convert(operand) | ExprKind::Unary { operator: UnaryOperator::Negate, operand } => {
                    self.is_literal(operand)
                }
                _ => false,
            }
    }
}
