//! Describes private variables to the passes, which know no C types.

use gantry_frontend::ast::{ExprKind, VariableId};
use gantry_frontend::directives::{self, Base, Designator};
use gantry_frontend::types::TypeId;
use gantry_ir::{Allocation, BinaryOp, Element, Object, Private, Reduction, Section, Sharing, Value};

use crate::lower::function::FunctionLowering;

impl FunctionLowering<'_, '_> {
    pub(super) fn privates<'p>(&mut self, privates: impl IntoIterator<Item = &'p directives::Private>) -> Vec<Private> {
        privates.into_iter().map(|private| self.private(private)).collect()
    }

    fn private(&mut self, private: &directives::Private) -> Private {
        let variable = &self.unit[private.variable];
        let mut object = self.whole_object(private.variable);
        let mut section = None;
        let sharing = match private.sharing {
            directives::Sharing::Copy { first, last } => {
                let (size, align) = (object.element.size(), variable.alignment as u32);
                if align > object.element.align() {
                    object.element = Element::Aggregate { size, align };
                }
                Sharing::Copy { first, last }
            }
            directives::Sharing::Conditional { first } => Sharing::Conditional { first },
            directives::Sharing::Linear { step } => {
                let elements = step.map(|step| self.index(step)).unwrap_or_else(|| self.b.i64(1));
                Sharing::Linear { step: self.in_bytes_for_pointer(variable.ty, elements) }
            }
            directives::Sharing::Reduction { ref operator, section: item, inscan, task } => {
                let mut ty = variable.ty;
                if let Some(item) = item {
                    ty = self.unit[item.first].ty;
                    let (address, count) = (self.address(item.first), self.count(item));
                    object = self.object(address, ty, count);
                    section = Some(self.section(item.base));
                }
                Sharing::Reduction(Reduction { task, ..self.reduction(operator, self.innermost_element(ty), inscan) })
            }
        };
        let allocation = private.allocation.map(|allocation| Allocation {
            allocator: self.scalar(allocation.allocator),
            align: allocation.alignment.max(object.element.align()).max(variable.alignment as u32),
        });
        Private { object, section, sharing, allocation }
    }

    fn section(&mut self, base: Base) -> Section {
        match base {
            Base::Variable(array) => Section::OfArray(self.variable_address(array)),
            Base::Pointer(pointer) => {
                if !matches!(self.unit[pointer].kind, ExprKind::Variable(_)) {
                    self.not_implemented("a reduction over a section whose base pointer is not a variable");
                }
                Section::OfPointer(self.address(pointer))
            }
        }
    }

    /// How many objects of its first element's type an item has.
    pub(super) fn count(&mut self, item: Designator) -> Value {
        item.count.map(|count| self.index(count)).unwrap_or_else(|| self.b.i64(1))
    }

    fn whole_object(&mut self, variable: VariableId) -> Object {
        let (address, one) = (self.variable_address(variable), self.b.i64(1));
        self.object(address, self.unit[variable].ty, one)
    }

    /// `count` objects of type `ty`, seen as a row of what is left when all array levels are taken off.
    fn object(&mut self, address: Value, ty: TypeId, count: Value) -> Object {
        let inner = self.innermost_element(ty);
        let element = match self.scalar_type(inner) {
            Some(scalar) => Element::Scalar(scalar),
            None => Element::Aggregate { size: self.types.size_of(inner).unwrap_or(0), align: self.alignment(inner) },
        };
        let size = self.size(ty);
        let each = self.b.binary_with(BinaryOp::UDiv, size, element.size().max(1));
        Object { address, element, count: self.b.mul(count, each) }
    }

    fn innermost_element(&self, mut ty: TypeId) -> TypeId {
        while let Some((element, _)) = self.types.as_array(ty) {
            ty = element;
        }
        ty
    }

    /// Scales an `i64` step if it belongs to a pointer.
    pub(super) fn in_bytes_for_pointer(&mut self, ty: TypeId, elements: Value) -> Value {
        let Some(pointee) = self.types.pointee(ty) else { return elements };
        let size = self.size(pointee);
        self.b.mul(elements, size)
    }
}
