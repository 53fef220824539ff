//! Every kind of diagnostic, in one table for each part of the frontend.

/// Declares a table: one constant for each row, and `ALL` for listing them.
macro_rules! kinds {
    ($($(#[$attribute:meta])* $constant:ident = $constructor:ident($($argument:expr),*);)*) => {
        $($(#[$attribute])*
        pub const $constant: &$crate::diagnostic::Kind = &$crate::diagnostic::Kind::$constructor($($argument),*);)*

        pub const ALL: &[&$crate::diagnostic::Kind] = &[$($constant),*];
    };
}

pub mod directives;
pub mod language;
pub mod preprocess;
