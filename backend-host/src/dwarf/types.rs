//! An entry for each of the source's types.

use cranelift_entity::EntityRef;
use gantry_ir::debug::{Kind, Member, Type, TypeId, VariableId};
use gimli::write::AttributeValue::{self, FlagPresent, Udata};
use gimli::write::{Expression, UnitEntryId};

use super::Writer;

/// Gives what computes the value of a variable in the current frame.
pub(super) type Extents<'a> = &'a dyn Fn(VariableId) -> Option<Expression>;

/// A type with more pointers and arrays than this around a variable length is shown without that length.
const MOST_DERIVATIONS: usize = 32;

impl Writer<'_> {
    pub(super) fn types(&mut self) {
        let (table, root) = (self.table, self.dwarf.unit.root());
        self.types = table.types.values().map(|ty| self.add(root, tag(ty.kind), ty.name.as_deref())).collect();
        for (id, ty) in &table.types {
            self.set_type(self.types[id.index()], ty.of);
            self.fill(self.types[id.index()], ty, &|_| None);
        }
    }

    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: Option<TypeId>) {
        if let Some(&ty) = ty.and_then(|ty| self.types.get(ty.index())) {
            self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    /// A variable length is at another place in each frame, so a type that has one is described again for each variable.
    pub(super) fn set_local_type(&mut self, mut entry: UnitEntryId, mut ty: Option<TypeId>, extents: Extents) {
        let types = &self.table.types;
        let chain: Vec<_> = std::iter::successors(ty.and_then(|it| types.get(it)), |it| types.get(it.of?))
            .take(MOST_DERIVATIONS)
            .collect();
        let varying = chain.iter().rposition(|it| it.extent.is_some()).map_or(0, |last| last + 1);
        for link in &chain[..varying] {
            // Only the shared entry has a typedef's name, so that the name means one type.
            if link.kind != Kind::Typedef {
                let own = self.add(self.dwarf.unit.root(), tag(link.kind), None);
                self.fill(own, link, extents);
                self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(own));
                entry = own;
            }
            ty = link.of;
        }
        self.set_type(entry, ty);
    }

    fn fill(&mut self, entry: UnitEntryId, ty: &Type, extents: Extents) {
        ty.size.into_iter().for_each(|size| self.set(entry, gimli::DW_AT_byte_size, Udata(size)));
        encoding(ty.kind)
            .into_iter()
            .for_each(|it| self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(it)));
        match ty.kind {
            Kind::Array => {
                let range = self.add(entry, gimli::DW_TAG_subrange_type, None);
                let count = ty.length.map(Udata).or_else(|| extents(ty.extent?).map(AttributeValue::Exprloc));
                count.into_iter().for_each(|count| self.set(range, gimli::DW_AT_count, count));
            }
            Kind::Struct | Kind::Union | Kind::Enum if ty.size.is_none() => {
                self.set(entry, gimli::DW_AT_declaration, FlagPresent)
            }
            Kind::Function => self.set(entry, gimli::DW_AT_prototyped, FlagPresent),
            _ => {}
        }
        ty.members.iter().for_each(|member| self.member(entry, ty.kind, member));
    }

    fn member(&mut self, parent: UnitEntryId, kind: Kind, member: &Member) {
        let tag = match (kind, member.ty) {
            (Kind::Enum, _) => gimli::DW_TAG_enumerator,
            (Kind::Function, None) => gimli::DW_TAG_unspecified_parameters,
            (Kind::Function, Some(_)) => gimli::DW_TAG_formal_parameter,
            _ => gimli::DW_TAG_member,
        };
        let entry = self.add(parent, tag, member.name.as_deref());
        self.set_type(entry, member.ty);
        match (kind, member.width) {
            (Kind::Function, _) => {}
            (Kind::Enum, _) => {
                let value = i64::try_from(member.value).map_or(Udata(member.value as u64), AttributeValue::Sdata);
                self.set(entry, gimli::DW_AT_const_value, value);
            }
            (_, Some(width)) => {
                self.set(entry, gimli::DW_AT_bit_size, Udata(width.into()));
                self.set(entry, gimli::DW_AT_data_bit_offset, Udata(member.value as u64));
            }
            (_, None) => self.set(entry, gimli::DW_AT_data_member_location, Udata((member.value / 8) as u64)),
        }
    }
}

fn tag(kind: Kind) -> gimli::DwTag {
    match kind {
        Kind::Pointer => gimli::DW_TAG_pointer_type,
        Kind::Array => gimli::DW_TAG_array_type,
        Kind::Struct => gimli::DW_TAG_structure_type,
        Kind::Union => gimli::DW_TAG_union_type,
        Kind::Enum => gimli::DW_TAG_enumeration_type,
        Kind::Function => gimli::DW_TAG_subroutine_type,
        Kind::Typedef => gimli::DW_TAG_typedef,
        Kind::Const => gimli::DW_TAG_const_type,
        Kind::Volatile => gimli::DW_TAG_volatile_type,
        Kind::Restrict => gimli::DW_TAG_restrict_type,
        Kind::Atomic => gimli::DW_TAG_atomic_type,
        _ => gimli::DW_TAG_base_type,
    }
}

fn encoding(kind: Kind) -> Option<gimli::DwAte> {
    Some(match kind {
        Kind::Boolean => gimli::DW_ATE_boolean,
        Kind::Signed => gimli::DW_ATE_signed,
        Kind::Unsigned => gimli::DW_ATE_unsigned,
        Kind::SignedCharacter => gimli::DW_ATE_signed_char,
        Kind::UnsignedCharacter => gimli::DW_ATE_unsigned_char,
        Kind::Float => gimli::DW_ATE_float,
        Kind::Complex => gimli::DW_ATE_complex_float,
        _ => return None,
    })
}
