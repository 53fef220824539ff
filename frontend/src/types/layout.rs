//! Sizes and alignments.

use smallvec::SmallVec;

use super::{Extent, Qualifiers, TypeId, TypeKind, Types};
use crate::ast::VariableId;

/// A size in bytes that may be known only at run time: `constant` times the value of each variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    pub constant: u64,
    pub extents: SmallVec<[VariableId; 2]>,
}

impl Types {
    /// The size in bytes, unless the type is incomplete or has a variable length.
    pub fn size_of(&self, ty: TypeId) -> Option<u64> {
        self.run_time_size_of(ty).filter(|size| size.extents.is_empty()).map(|size| size.constant)
    }

    /// The size of any complete type. As in GNU C, `void` and functions have size 1, for pointer arithmetic.
    pub fn run_time_size_of(&self, ty: TypeId) -> Option<Size> {
        let constant = match self.kind(ty) {
            TypeKind::Error | TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::Integer(kind) => kind.size(),
            TypeKind::Float(kind) => kind.size(),
            TypeKind::Complex(part) => 2 * self.size_of(part)?,
            TypeKind::Enum(id) => self[id].complete.then(|| self[id].underlying.size())?,
            TypeKind::Pointer(_) => 8,
            TypeKind::Record(id) => self[id].complete.then_some(self[id].size)?,
            TypeKind::Vector { size, .. } => size.into(),
            TypeKind::Array { element, extent } => {
                let mut size = self.run_time_size_of(element)?;
                match extent {
                    Extent::Fixed(count) => size.constant = size.constant.saturating_mul(count),
                    Extent::Variable(variable) => size.extents.push(variable),
                    Extent::Unknown | Extent::Unspecified => return None,
                }
                return Some(size);
            }
        };
        Some(Size { constant, extents: SmallVec::new() })
    }

    pub fn alignment_of(&self, ty: TypeId) -> u64 {
        if let Some(alignment) = self[ty].alignment {
            return alignment.into();
        }
        let natural = match self.kind(ty) {
            TypeKind::Array { element, .. } => return self.alignment_of(element),
            TypeKind::Complex(part) => self.alignment_of(part),
            TypeKind::Record(id) => self[id].alignment,
            _ => self.size_of(ty).unwrap_or(1),
        };
        // An atomic object that one instruction can access is aligned to its size.
        match self.size_of(ty) {
            Some(size @ (2 | 4 | 8 | 16)) if self[ty].qualifiers.contains(Qualifiers::ATOMIC) => natural.max(size),
            _ => natural,
        }
    }
}
