//! From lowered IR to PTX text.
