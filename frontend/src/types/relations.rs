//! How types relate: compatibility and composite types (C17 6.2.7), and the arithmetic conversions (6.3.1).

use rustc_hash::FxHashSet;

use super::{Extent, IntegerKind, Signature, SignatureId, Type, TypeId, TypeKind, Types};

impl Types {
    pub(crate) fn compatible(&self, a: TypeId, b: TypeId) -> bool {
        self[a].qualifiers == self[b].qualifiers && self.compatible_unqualified(a, b)
    }

    /// Ignores the outermost qualifiers, which for an array are those of its elements.
    pub(crate) fn compatible_unqualified(&self, a: TypeId, b: TypeId) -> bool {
        Comparison { types: self, seen: FxHashSet::default() }.unqualified(a, b)
    }

    /// Merges what two compatible types say. The qualifiers are those of `a`.
    pub(crate) fn composite(&mut self, a: TypeId, b: TypeId) -> TypeId {
        let kind = match (self.kind(a), self.kind(b)) {
            _ if a == b => return a,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => TypeKind::Pointer(self.composite(a, b)),
            (TypeKind::Array { element: a, extent: m }, TypeKind::Array { element: b, extent: n }) => {
                let known = matches!(m, Extent::Unknown | Extent::Unspecified) || matches!(n, Extent::Fixed(_));
                TypeKind::Array { element: self.composite(a, b), extent: if known { n } else { m } }
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                let says_more = |signature: &Signature| (signature.prototyped, signature.parameters.len());
                return if says_more(&self[second]) > says_more(&self[first]) { b } else { a };
            }
            _ => return a,
        };
        self.intern(Type { kind, ..self[a] })
    }

    /// The integer promotions. Other types stay as they are.
    pub(crate) fn promoted(&self, ty: TypeId) -> TypeId {
        self.as_integer(ty).map_or(ty, |kind| TypeId::integer(kind.max(IntegerKind::Int)))
    }

    /// The default argument promotions.
    pub(crate) fn promoted_argument(&self, ty: TypeId) -> TypeId {
        if self.kind(ty) == self.kind(TypeId::FLOAT) { TypeId::DOUBLE } else { self.promoted(ty) }
    }

    /// The usual arithmetic conversions: the type in which two promoted operands are combined.
    pub(crate) fn common(&mut self, a: TypeId, b: TypeId) -> TypeId {
        let (a_part, b_part) = (self.as_complex(a), self.as_complex(b));
        let real = self.common_real(a_part.unwrap_or(a), b_part.unwrap_or(b));
        if a_part.or(b_part).is_some() { self.plain(TypeKind::Complex(real)) } else { real }
    }

    fn common_real(&self, a: TypeId, b: TypeId) -> TypeId {
        let (Some(a), Some(b)) = (self.as_integer(a), self.as_integer(b)) else {
            return self.as_float(a).max(self.as_float(b)).map_or(TypeId::ERROR, TypeId::float);
        };
        let (low, high) = (a.min(b), a.max(b));
        TypeId::integer(if !low.is_signed() && low.size() == high.size() { high.to_unsigned() } else { high })
    }

    /// Replaces each variable extent with `[*]`, for a type that outlives the variables.
    pub(crate) fn without_extent_variables(&mut self, ty: TypeId) -> TypeId {
        let kind = match self.kind(ty) {
            TypeKind::Pointer(pointee) => TypeKind::Pointer(self.without_extent_variables(pointee)),
            TypeKind::Array { element, extent } => TypeKind::Array {
                element: self.without_extent_variables(element),
                extent: if let Extent::Variable(_) = extent { Extent::Unspecified } else { extent },
            },
            _ => return ty,
        };
        if kind == self.kind(ty) { ty } else { self.intern(Type { kind, ..self[ty] }) }
    }
}

/// Decides whether two types are compatible.
struct Comparison<'a> {
    types: &'a Types,
    /// Typedefs can make one pair of function types come up exponentially often. Any difference ends the
    /// comparison, so a pair that has been seen is compatible.
    seen: FxHashSet<(SignatureId, SignatureId)>,
}

impl Comparison<'_> {
    fn qualified(&mut self, a: TypeId, b: TypeId) -> bool {
        self.types[a].qualifiers == self.types[b].qualifiers && self.unqualified(a, b)
    }

    fn unqualified(&mut self, a: TypeId, b: TypeId) -> bool {
        let types = self.types;
        match (types.kind(a), types.kind(b)) {
            (a, b) if a == b => true,
            (TypeKind::Error, _) | (_, TypeKind::Error) => true,
            (TypeKind::Enum(id), TypeKind::Integer(kind)) | (TypeKind::Integer(kind), TypeKind::Enum(id)) => {
                types[id].underlying == kind
            }
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => self.qualified(a, b),
            (TypeKind::Array { element: a, extent: m }, TypeKind::Array { element: b, extent: n }) => {
                !matches!((m, n), (Extent::Fixed(m), Extent::Fixed(n)) if m != n) && self.unqualified(a, b)
            }
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                !self.seen.insert((a, b)) || self.signatures(&types[a], &types[b])
            }
            _ => false,
        }
    }

    fn signatures(&mut self, a: &Signature, b: &Signature) -> bool {
        let types = self.types;
        let (a, b) = if a.prototyped { (a, b) } else { (b, a) };
        let same_count = a.parameters.len() == b.parameters.len();
        let mut pairs = a.parameters.iter().zip(&b.parameters);
        let parameters = match (a.prototyped, b.prototyped) {
            (false, _) => true,
            (true, true) => a.variadic == b.variadic && same_count && pairs.all(|(&a, &b)| self.qualified(a, b)),
            (true, false) if b.parameters.is_empty() => {
                !a.variadic && a.parameters.iter().all(|&ty| self.qualified(ty, types.promoted_argument(ty)))
            }
            // GNU C lets a prototype override the promotions of an old-style definition.
            (true, false) => same_count && pairs.all(|(&a, &b)| self.qualified(types.promoted_argument(a), b)),
        };
        parameters && self.qualified(a.result, b.result)
    }
}
