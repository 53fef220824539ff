//! Directives and clauses as data. The grammar, the checker and the manual's support table all read it.

mod clauses;
mod directives;
mod markdown;

pub(crate) use clauses::{Argument, CLAUSES, ClauseKind, ClauseRow, Modifiers};
pub(crate) use directives::{AppliesTo, Directive, Leaf};
pub use markdown::support_table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Dialect {
    #[strum(to_string = "OpenMP")]
    OpenMp,
    #[strum(to_string = "OpenACC")]
    OpenAcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    Implemented,
    /// It only permits or advises something, so it is checked and then has no effect.
    Hint,
    /// Using it is an error that names it.
    NotImplemented,
}
