//! PTX's fundamental types and state spaces.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Bits,
    Unsigned,
    Signed,
    Float,
    Predicate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type {
    pub class: Class,
    pub bits: u32,
}

impl Type {
    pub(crate) const PREDICATE: Self = Self { class: Class::Predicate, bits: 1 };
    pub(crate) const B32: Self = Self { class: Class::Bits, bits: 32 };
    pub(crate) const B64: Self = Self { class: Class::Bits, bits: 64 };
    pub(crate) const U32: Self = Self { class: Class::Unsigned, bits: 32 };
    pub(crate) const U64: Self = Self { class: Class::Unsigned, bits: 64 };

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let (class, bits) = match name.split_at_checked(1)? {
            ("p", "red") => return Some(Self::PREDICATE),
            ("f", bits @ ("32" | "64")) => (Class::Float, bits),
            ("b", bits) => (Class::Bits, bits),
            ("u", bits) => (Class::Unsigned, bits),
            ("s", bits) => (Class::Signed, bits),
            _ => return None,
        };
        let bits = ["8", "16", "32", "64"].iter().position(|&width| width == bits)?;
        Some(Self { class, bits: 8 << bits })
    }

    pub(crate) fn size(self) -> u32 {
        self.bits / 8
    }

    pub(crate) fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    pub(crate) fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub(crate) fn with_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    /// A one in every bit that the type has.
    pub(crate) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// Widens the low bits of `value` to 64, with the sign if the type has one.
    pub(crate) fn extend(self, value: u64) -> u64 {
        let spare = 64 - self.bits;
        if self.is_signed() { ((value << spare) as i64 >> spare) as u64 } else { value & self.mask() }
    }

    /// The integer that the low bits of `value` stand for.
    pub(crate) fn integer(self, value: u64) -> i128 {
        let value = self.extend(value);
        if self.is_signed() { (value as i64).into() } else { value.into() }
    }

    /// The bits of the type's integer that is nearest to `value`.
    pub(crate) fn saturate(self, value: i128) -> u64 {
        let greatest = i128::from(self.mask() >> u32::from(self.is_signed()));
        value.clamp(if self.is_signed() { -greatest - 1 } else { 0 }, greatest) as u64
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.class {
            Class::Bits => 'b',
            Class::Unsigned => 'u',
            Class::Signed => 's',
            Class::Float => 'f',
            Class::Predicate => return f.write_str("pred"),
        };
        write!(f, "{letter}{}", self.bits)
    }
}

/// A state space that has addresses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Constant,
    Shared,
    Local,
    Parameter,
}

impl Space {
    const ALL: [Self; 5] = [Self::Global, Self::Constant, Self::Shared, Self::Local, Self::Parameter];

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|space| space.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Constant => "const",
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Parameter => "param",
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
