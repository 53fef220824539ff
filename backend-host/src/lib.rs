//! From lowered IR to host machine code, through Cranelift.
