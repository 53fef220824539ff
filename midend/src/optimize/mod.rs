//! The optimiser. Each pass is one module, and `pipeline` gives their order.
//!
//! `promote`, `simplify`, `inline` and `scalarize` turn variables and small calls into plain SSA values.
//! The other passes work on loops. `alias`, `definitions` and `effects` answer the questions that passes share.

mod alias;
mod definitions;
mod effects;
pub(crate) mod hoist;
pub(crate) mod inline;
pub(crate) mod promote;
pub(crate) mod raise;
pub(crate) mod reassociate;
pub(crate) mod rotate;
pub(crate) mod scalarize;
pub(crate) mod simplify;
pub(crate) mod vectorize;
pub(crate) mod widen;
