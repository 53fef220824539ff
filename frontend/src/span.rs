//! Positions in the source.

/// A run of bytes. Every file and every macro expansion of a unit has its own range of offsets, so two
/// numbers are enough to find the text, and the source map tells which file or expansion they fall in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Points nowhere: no file starts at offset zero.
    pub const NONE: Span = Span { start: 0, end: 0 };

    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of `self` to the end of `last`.
    ///
    /// The two ends may lie in different macro expansions, so `start` may exceed `end`. The source map follows
    /// each end outwards until they meet in one text.
    pub const fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// The last byte alone, for pointing at the place where something is missing.
    pub const fn last_byte(self) -> Span {
        Span { start: self.end.saturating_sub(1), end: self.end }
    }
}
