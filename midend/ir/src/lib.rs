//! gantry's intermediate representation, its text form and its verifier.
