//! The passes that turn directives into ordinary IR, one module each.

pub(crate) mod canonicalize;
