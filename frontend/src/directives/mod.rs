//! Directives: their table, grammar and rules, and the checked form that lowering reads.

mod construct;

pub use construct::*;
