//! Lowering to gantry's IR, and the passes over it.
