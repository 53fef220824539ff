//! Positions in the source.

/// A run of bytes. Every file and every macro expansion of a unit has its own range of offsets, so two
/// numbers are enough to find the text, and the source map tells which file or expansion they fall in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}
