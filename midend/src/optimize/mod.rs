//! The optimiser. Each pass is one module, and `pipeline` gives their order.
//!
//! `promote`, `simplify`, `inline` and `scalarize` turn variables and small calls into plain SSA values.
//! The rest work on loops. `definitions`, `effects` and `alias` answer the questions that passes share.

mod definitions;
mod effects;
pub(crate) mod inline;
pub(crate) mod promote;
pub(crate) mod scalarize;
pub(crate) mod simplify;
