//! Describes where the pointers in mapped data are, so that a fault can name the one that was never attached.
//!
//! ~~~text
//! struct Mesh { int n; float *heights; } *meshes;    =>    16 meshes[]
//! copy(meshes[0:count])                                    8 .heights
//! ~~~

use gantry_frontend::directives::Base;
use gantry_frontend::types::{Extent, TypeId, TypeKind};

use crate::lower::function::FunctionLowering;

/// No more parts of one type are looked at, and no more elements of an array in it. Other pointers go unnamed.
const MOST_PARTS: usize = 256;
const MOST_ELEMENTS: u64 = 8;

impl FunctionLowering<'_, '_> {
    /// The text of [`gantry_abi::MapEntry::layout`], which is empty if there are no pointers.
    pub(super) fn layout(&self, base: Base) -> String {
        let (name, element) = match base {
            Base::Variable(variable) => match (self.variable_name(variable), self.unit[variable].ty) {
                (name, ty) if let Some((element, _)) = self.types.as_array(ty) => (format!("{name}[]"), Some(element)),
                (name, ty) => (name.into_owned(), Some(ty)),
            },
            Base::Pointer(pointer) => {
                let name = String::from_utf8_lossy(self.module.sources.snippet(self.unit[pointer].span));
                (name.split_whitespace().chain(["[]"]).collect(), self.types.pointee(self.unit[pointer].ty))
            }
        };
        let Some((element, size)) = element.and_then(|ty| Some((ty, self.types.size_of(ty)?))) else {
            return String::new();
        };
        let pointers = self.pointers_in(element);
        if pointers.is_empty() { pointers } else { format!("{size} {name}{pointers}") }
    }

    /// One line for each, the outermost first.
    fn pointers_in(&self, ty: TypeId) -> String {
        let (mut parts, mut lines) = (vec![(ty, 0, String::new())], String::new());
        let may_hold_pointer = |ty| !self.types.is_arithmetic(self.types.innermost_element(ty));
        for index in 0..MOST_PARTS {
            let Some((ty, offset, path)) = parts.get(index).cloned() else { break };
            match self.types.kind(ty) {
                TypeKind::Pointer(_) => lines += &format!("\n{offset} {path}"),
                TypeKind::Array { element, extent: Extent::Fixed(length) } if may_hold_pointer(element) => {
                    let size = self.types.size_of(element).unwrap_or(0);
                    parts.extend(
                        (0..length.min(MOST_ELEMENTS)).map(|at| (element, offset + at * size, format!("{path}[{at}]"))),
                    );
                }
                TypeKind::Record(record) => {
                    let fields = self.types[record].fields.iter().map(|&field| &self.types[field]);
                    parts.extend(fields.filter(|field| may_hold_pointer(field.ty)).take(MOST_PARTS).map(|field| {
                        let member = field.name.map(|name| format!(".{}", self.unit.names.text(name)));
                        (field.ty, offset + field.offset, path.clone() + &member.unwrap_or_default())
                    }));
                }
                _ => {}
            }
        }
        lines
    }
}
