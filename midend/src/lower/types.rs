//! What C's types become: IR types, sizes, and the descriptions that calling conventions need.

use gantry_frontend::types::{Extent, FloatKind, SignatureId, TypeId, TypeKind, Types};
use gantry_ir::{Aggregate, Extension, Passing, Scalar, Signature, Type, Value};

use super::function::FunctionLowering;

/// No larger aggregate is passed in registers.
const LARGEST_IN_REGISTERS: u64 = 16;

impl FunctionLowering<'_, '_> {
    /// The IR type of an integer, a real floating type or a pointer.
    pub(super) fn scalar_type(&self, ty: TypeId) -> Option<Type> {
        scalar_type(self.types, ty)
    }

    /// The IR type of something that has to be a scalar.
    pub(super) fn value_type(&mut self, ty: TypeId) -> Type {
        self.scalar_type(ty).unwrap_or_else(|| {
            self.not_implemented("computing with a value of this type");
            Type::I64
        })
    }

    pub(super) fn is_signed(&self, ty: TypeId) -> bool {
        self.types.as_integer(ty).is_some_and(|kind| kind.is_signed())
    }

    /// Whether values of the type stay in memory.
    pub(super) fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self.types.kind(ty), TypeKind::Record(_) | TypeKind::Array { .. } | TypeKind::Vector { .. })
    }

    pub(super) fn alignment(&self, ty: TypeId) -> u32 {
        self.types.alignment_of(ty) as u32
    }

    /// The size in bytes, as an `i64`. That of a variable-length array is computed from its extents.
    pub(super) fn size(&mut self, ty: TypeId) -> Value {
        let Some(size) = self.types.run_time_size_of(ty) else { return self.b.i64(0) };
        let constant = self.b.i64(size.constant);
        size.extents.into_iter().fold(constant, |size, extent| {
            let address = self.variable_address(extent);
            let count = self.b.load(Type::I64, address);
            self.b.mul(count, size)
        })
    }

    /// The signature for a function, or for a call that passes values of these types.
    pub(super) fn signature(&mut self, id: SignatureId, arguments: impl Iterator<Item = TypeId>) -> Signature {
        let signature = &self.types[id];
        Signature {
            parameters: arguments.map(|ty| self.passing(ty)).collect(),
            result: (!self.types.is_void(signature.result)).then(|| self.passing(signature.result)),
            fixed: signature.variadic.then_some(signature.parameters.len() as u32),
        }
    }

    pub(super) fn passing(&mut self, ty: TypeId) -> Passing {
        if self.is_aggregate(ty) || self.types.as_complex(ty).is_some() {
            let aligned = |&(offset, scalar): &(u32, Scalar)| offset % Type::of(scalar).bytes() == 0;
            let fields = self.scalars_in(ty).filter(|fields| fields.iter().all(aligned));
            let size = self.types.size_of(ty).unwrap_or(0);
            return Passing::Aggregate(Aggregate { size, align: self.alignment(ty), fields });
        }
        let scalar = self.value_type(ty);
        let extension = match scalar.bits() {
            32.. => Extension::None,
            _ if self.is_signed(ty) => Extension::Signed,
            _ => Extension::Unsigned,
        };
        Passing::Scalar(scalar, extension)
    }

    /// The scalars in a small type, with their offsets. Nested unions would take exponential time without the cache.
    fn scalars_in(&mut self, ty: TypeId) -> Option<Vec<(u32, Scalar)>> {
        if let Some(known) = self.module.scalars.get(&ty) {
            return known.clone();
        }
        let scalars = self.find_scalars_in(ty);
        self.module.scalars.insert(ty, scalars.clone());
        scalars
    }

    fn find_scalars_in(&mut self, ty: TypeId) -> Option<Vec<(u32, Scalar)>> {
        let types = self.types;
        let size = types.size_of(ty).unwrap_or(0);
        let parts: Vec<(u64, TypeId)> = match types.kind(ty) {
            _ if size > LARGEST_IN_REGISTERS => return None,
            _ if size == 0 => Vec::new(),
            TypeKind::Complex(part) => vec![(0, part), (size / 2, part)],
            TypeKind::Array { element, extent: Extent::Fixed(count) } => {
                (0..count).map(|index| (index * (size / count), element)).collect()
            }
            TypeKind::Record(record) => {
                let fields = types[record].fields.iter().map(|&field| &types[field]);
                let parts = fields.flat_map(|field| {
                    let (count, ty) = field.bit_field.map_or((1, field.ty), |bits| (bits.bytes(), TypeId::CHAR));
                    (0..count).map(move |byte| (field.offset + byte, ty))
                });
                parts.collect()
            }
            _ => return Some(vec![(0, self.scalar_type(ty)?.scalar)]),
        };
        let mut scalars = Vec::new();
        for (start, part) in parts {
            for (offset, scalar) in self.scalars_in(part)? {
                let entry = (start as u32 + offset, scalar);
                if !scalars.contains(&entry) {
                    scalars.push(entry);
                }
            }
        }
        Some(scalars)
    }
}

fn scalar_type(types: &Types, ty: TypeId) -> Option<Type> {
    match types.kind(ty) {
        TypeKind::Pointer(_) => Some(Type::PTR),
        TypeKind::Float(FloatKind::Float) => Some(Type::F32),
        TypeKind::Float(FloatKind::Double) => Some(Type::F64),
        _ => Type::integer(types.as_integer(ty)?.bits()),
    }
}
