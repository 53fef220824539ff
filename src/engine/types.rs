//! Describes Rust types, so that they can be compared with C's.

use std::any::type_name;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

/// A Rust type that C has too. [`c_struct!`](crate::c_struct) implements this for a struct.
///
/// # Safety
/// The description must be true to the type's layout, and to how `extern "C"` functions pass it.
pub unsafe trait CType {
    /// The description.
    fn c_type() -> Type;
}

/// The type of a C function, written `fn(A, B) -> R` with up to twelve parameters.
pub trait Signature: sealed::Described {}

pub(super) mod sealed {
    pub trait Described {
        fn describe() -> super::Type;
    }
}

/// The description of a [`CType`].
#[derive(Clone, Debug)]
pub struct Type {
    pub(super) name: &'static str,
    pub(super) size: u64,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Void,
    Bool,
    Integer {
        is_signed: bool,
    },
    Float,
    /// The pointee is described on demand, because a struct may point to itself.
    Pointer(fn() -> Type),
    Array(Box<Type>, u64),
    Struct {
        align: u64,
        fields: Vec<(&'static str, usize, Type)>,
    },
    Function {
        parameters: Vec<Type>,
        result: Box<Type>,
    },
}

impl Type {
    /// Describes the `#[repr(C)]` struct `T` by the name, offset and type of each field.
    pub fn of_struct<T>(fields: impl IntoIterator<Item = (&'static str, usize, Type)>) -> Type {
        Type::new::<T>(Kind::Struct { align: align_of::<T>() as u64, fields: fields.into_iter().collect() })
    }

    fn new<T>(kind: Kind) -> Type {
        Type { name: type_name::<T>(), size: size_of::<T>() as u64, kind }
    }
}

/// Declares a `#[repr(C)]` struct that can be checked against C's.
///
/// ```
/// gantry::c_struct! {
///     #[derive(Clone, Copy)]
///     pub struct Particle { pub position: [f32; 2], pub next: *mut Particle }
/// }
/// ```
#[macro_export]
macro_rules! c_struct {
    ($($(#[$attribute:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),* $(,)?
    })*) => {$(
        #[repr(C)]
        $(#[$attribute])*
        $visibility struct $name { $($(#[$field_attribute])* $field_visibility $field: $type),* }

        // SAFETY: the description is made from the declaration.
        unsafe impl $crate::CType for $name {
            fn c_type() -> $crate::Type {
                $crate::Type::of_struct::<Self>([$((
                    ::core::stringify!($field),
                    ::core::mem::offset_of!(Self, $field),
                    <$type as $crate::CType>::c_type(),
                )),*])
            }
        }
    )*};
}

macro_rules! describe {
    ($kind:expr => $($(for<$parameter:ident>)? [$type:ty]),*) => {$(
        // SAFETY: the language guarantees that these have the layouts of C's types.
        unsafe impl$(<$parameter: CType>)? CType for $type {
            fn c_type() -> Type {
                Type::new::<Self>($kind)
            }
        }
    )*};
}

describe!(Kind::Void => [()]);
describe!(Kind::Bool => [bool], [AtomicBool]);
describe!(Kind::Integer { is_signed: true } => [i8], [i16], [i32], [i64], [isize], [AtomicI32], [AtomicI64], [AtomicIsize]);
describe!(Kind::Integer { is_signed: false } => [u8], [u16], [u32], [u64], [usize], [AtomicU32], [AtomicU64], [AtomicUsize]);
describe!(Kind::Float => [f32], [f64]);
describe!(Kind::Void => [c_void]);
describe!(Kind::Pointer(T::c_type) => for<T> [*const T], for<T> [*mut T], for<T> [NonNull<T>], for<T> [Option<NonNull<T>>]);

// SAFETY: both languages put an array's elements one after another.
unsafe impl<T: CType, const N: usize> CType for [T; N] {
    fn c_type() -> Type {
        Type::new::<Self>(Kind::Array(Box::new(T::c_type()), N as u64))
    }
}

/// Expands a macro for each number of parameters that a [`Signature`] can have.
macro_rules! for_each_arity {
    ($define:ident) => {
        for_each_arity!($define: a A, b B, c C, d D, e E, f F, g G, h H, i I, j J, k K, l L);
    };
    ($define:ident: $($first:ident $First:ident $(, $rest:ident $Rest:ident)*)?) => {
        $define!($($first $First $(, $rest $Rest)*)?);
        $(for_each_arity!($define: $($rest $Rest),*);)?
    };
}
pub(super) use for_each_arity;

macro_rules! describe_functions {
    ($($name:ident $Type:ident),*) => {
        impl<R: CType, $($Type: CType),*> Signature for fn($($Type),*) -> R {}

        impl<R: CType, $($Type: CType),*> sealed::Described for fn($($Type),*) -> R {
            fn describe() -> Type {
                Type::new::<Self>(Kind::Function { parameters: vec![$($Type::c_type()),*], result: Box::new(R::c_type()) })
            }
        }

        describe_functions!([$($Type)*] extern "C" fn($($Type),*) -> R);
        describe_functions!([$($Type)*] unsafe extern "C" fn($($Type),*) -> R);
        describe_functions!([$($Type)*] Option<extern "C" fn($($Type),*) -> R>);
        describe_functions!([$($Type)*] Option<unsafe extern "C" fn($($Type),*) -> R>);
    };
    ([$($Type:ident)*] $pointer:ty) => {
        // SAFETY: this is a C function pointer, and `None` is the null one.
        unsafe impl<R: CType, $($Type: CType),*> CType for $pointer {
            fn c_type() -> Type {
                Type::new::<Self>(Kind::Pointer(<fn($($Type),*) -> R as sealed::Described>::describe))
            }
        }
    };
}
for_each_arity!(describe_functions);
