//! A software GPU that parses and runs PTX text.
