//! Interned spellings, so that comparing two names compares two integers.

/// An identifier or other spelling of one translation unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);
cranelift_entity::entity_impl!(Name, "name");
