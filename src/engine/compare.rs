//! Checks a Rust type against a C type, and says where they first differ.
//!
//! Qualifiers do not count. A pointer to `void` on either side matches any pointer, and plain `char` has either sign.

use gantry_frontend::types::{Extent, IntegerKind, RecordId, Signature, TypeId, TypeKind};
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::types::{Kind, Type};

/// The error is a phrase, such as "in parameter 2, C has `int` where Rust has `f32`".
pub(super) fn compare(rust: &Type, unit: &Declarations, c: TypeId) -> Result<(), String> {
    Comparison { unit, assumed: FxHashSet::default() }.types(rust, c, Use::InMemory)
}

/// An argument or a result travels in registers that depend on every member's type, so more has to agree.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    InMemory,
    ByValue,
}

struct Comparison<'a> {
    unit: &'a Declarations,
    /// The pairs that have been compared, or are being compared further out.
    assumed: FxHashSet<(&'static str, TypeId)>,
}

impl Comparison<'_> {
    fn types(&mut self, rust: &Type, c: TypeId, usage: Use) -> Result<(), String> {
        let types = &self.unit.types;
        let same_size = types.size_of(c) == Some(rust.size);
        let agree = match (&rust.kind, types.kind(c)) {
            (Kind::Void, TypeKind::Void) | (Kind::Bool, TypeKind::Integer(IntegerKind::Bool)) => true,
            (Kind::Integer { .. }, TypeKind::Enum(_) | TypeKind::Integer(IntegerKind::Char)) => same_size,
            (&Kind::Integer { is_signed }, TypeKind::Integer(kind)) => {
                same_size && kind != IntegerKind::Bool && kind.is_signed() == is_signed
            }
            (Kind::Float, TypeKind::Float(_)) => same_size,
            (Kind::Pointer(pointee), TypeKind::Pointer(c)) => return self.pointees(&pointee(), c),
            (Kind::Array(rust, count), TypeKind::Array { element, extent }) => {
                self.types(rust, element, usage)?;
                extent == Extent::Fixed(*count) || !matches!(extent, Extent::Fixed(_))
            }
            (Kind::Function { parameters, result }, TypeKind::Function(id)) => {
                return self.signatures(parameters, result, &types[id]);
            }
            (_, TypeKind::Record(id)) if types[id].is_union => {
                if usage == Use::ByValue {
                    return Err(format!("`{}` can only be passed by pointer", self.unit.spell(c)));
                }
                same_size
            }
            (Kind::Struct { align, fields }, TypeKind::Record(id)) => {
                self.fields(fields, id, usage).map_err(|reason| format!("in `{}`, {reason}", self.unit.spell(c)))?;
                let (size, c_align) = (types[id].size, types[id].alignment);
                if (size, c_align) != (rust.size, *align) {
                    let (c, Type { name, size: rust_size, .. }) = (self.unit.spell(c), rust);
                    return Err(format!(
                        "`{c}` has size {size} and alignment {c_align}, but `{name}` has {rust_size} and {align}"
                    ));
                }
                true
            }
            _ => false,
        };
        if agree { Ok(()) } else { Err(format!("C has `{}` where Rust has `{}`", self.unit.spell(c), rust.name)) }
    }

    fn pointees(&mut self, rust: &Type, c: TypeId) -> Result<(), String> {
        let types = &self.unit.types;
        let is_opaque = types.is_void(c) || types.as_record(c).is_some_and(|id| !types[id].complete);
        if is_opaque || matches!(rust.kind, Kind::Void) || !self.assumed.insert((rust.name, c)) {
            return Ok(());
        }
        // The rows of a matrix may be passed as its elements.
        let c = if matches!(rust.kind, Kind::Array(..)) { c } else { types.innermost_element(c) };
        self.types(rust, c, Use::InMemory)
    }

    fn signatures(&mut self, parameters: &[Type], result: &Type, c: &Signature) -> Result<(), String> {
        if c.variadic {
            return Err("a variadic function cannot be called from the host".to_owned());
        }
        if c.parameters.len() != parameters.len() {
            return Err(format!(
                "the number of parameters is {} in C and {} in Rust",
                c.parameters.len(),
                parameters.len()
            ));
        }
        for (number, (rust, &c)) in (1..).zip(parameters.iter().zip(&c.parameters)) {
            self.types(rust, c, Use::ByValue).map_err(|reason| format!("in parameter {number}, {reason}"))?;
        }
        self.types(result, c.result, Use::ByValue).map_err(|reason| format!("in the result, {reason}"))
    }

    /// Rust may have more fields, for padding and for bit-fields. Names may differ, but one that both use must agree.
    fn fields(&mut self, rust: &[(&str, usize, Type)], record: RecordId, usage: Use) -> Result<(), String> {
        let Declarations { types, names, .. } = self.unit;
        let fields = || types[record].fields.iter().map(|&id| &types[id]);
        for field in fields().filter(|field| field.bit_field.is_none()) {
            let name = field.name.map_or("<anonymous>".into(), |name| names.text(name));
            let at_offset = || rust.iter().rfind(|(_, offset, _)| *offset as u64 == field.offset);
            match rust.iter().find(|(other, ..)| other.trim_start_matches("r#") == name).or_else(at_offset) {
                Some((_, offset, rust)) if *offset as u64 == field.offset => {
                    self.types(rust, field.ty, usage).map_err(|reason| format!("in field `{name}`, {reason}"))?;
                }
                Some((_, offset, _)) => {
                    return Err(format!("field `{name}` is at offset {} in C and {offset} in Rust", field.offset));
                }
                None if types.size_of(field.ty).is_none() => {}
                None => return Err(format!("Rust has no field at offset {} for `{name}`", field.offset)),
            }
        }
        if usage == Use::ByValue && (fields().count() != rust.len() || fields().any(|it| it.bit_field.is_some())) {
            return Err("passing by value needs the same fields on both sides, and no bit-fields".to_owned());
        }
        Ok(())
    }
}
