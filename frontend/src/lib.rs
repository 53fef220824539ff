//! From C text to a checked syntax tree.
#![forbid(unsafe_code)]

pub mod name;
pub mod span;
