//! From C text to a checked syntax tree.
#![forbid(unsafe_code)]

mod arena;
pub mod ast;
pub mod diagnostic;
pub mod directives;
mod lex;
pub mod name;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod span;
pub mod token;
pub mod types;
