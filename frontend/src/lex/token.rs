//! Preprocessing tokens. Unlike the parser's tokens they know their spacing, and they have no keywords.

use bitflags::bitflags;

use crate::name::{Name, Names};
use crate::span::Span;
use crate::token::{Pragma, Punctuator};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    pub kind: LexemeKind,
    pub flags: Flags,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LexemeKind {
    Identifier(Name),
    Punctuator(Punctuator),
    Number(Name),
    Character(Name),
    String(Name),
    /// A stray byte, or a literal without its closing quote. It is an error only if it reaches the parser.
    Other(Name),
    /// The end of the text, or of a list that is being expanded on its own.
    End,

    // The rest are made by the preprocessor.
    PragmaStart(Pragma),
    PragmaEnd,
    /// The whole text of a pragma that is not ours, which `-E` passes on.
    ForeignPragma(Name),
    /// In a macro's body, the parameter with this index.
    Parameter(u32),
    /// Stands for an empty argument beside `##`.
    Placemarker,
    /// Follows a macro's replacement, and lets the macro be expanded again.
    EndOfMacro(Name),
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const SPACE_BEFORE = 1;
        const LINE_START = 2;
        /// A macro's name that was met inside that macro, and so is never expanded.
        const PAINTED = 4;
        const DIGRAPH = 8;
    }
}

impl Lexeme {
    pub(crate) fn new(kind: LexemeKind, span: Span) -> Lexeme {
        Lexeme { kind, flags: Flags::empty(), span }
    }

    pub(crate) fn is(self, punctuator: Punctuator) -> bool {
        self.kind == LexemeKind::Punctuator(punctuator)
    }

    pub(crate) fn identifier(self) -> Option<Name> {
        match self.kind {
            LexemeKind::Identifier(name) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn has_space(self) -> bool {
        self.flags.contains(Flags::SPACE_BEFORE)
    }

    pub(crate) fn spelling(self, names: &Names) -> &[u8] {
        use LexemeKind as Kind;
        match self.kind {
            Kind::Identifier(name)
            | Kind::Number(name)
            | Kind::Character(name)
            | Kind::String(name)
            | Kind::Other(name)
            | Kind::ForeignPragma(name) => names.bytes(name),
            Kind::Punctuator(punctuator) if self.flags.contains(Flags::DIGRAPH) => match punctuator {
                Punctuator::LeftBracket => b"<:",
                Punctuator::RightBracket => b":>",
                Punctuator::LeftBrace => b"<%",
                Punctuator::RightBrace => b"%>",
                Punctuator::Hash => b"%:",
                _ => b"%:%:",
            },
            Kind::Punctuator(punctuator) => punctuator.spelling().as_bytes(),
            Kind::PragmaStart(pragma) => pragma.spelling().as_bytes(),
            Kind::End | Kind::PragmaEnd | Kind::Parameter(_) | Kind::Placemarker | Kind::EndOfMacro(_) => b"",
        }
    }

    /// The spelling, for a message.
    pub(crate) fn text(self, names: &Names) -> String {
        String::from_utf8_lossy(self.spelling(names)).into_owned()
    }
}

/// The spellings of some tokens, with one space wherever the source had any.
pub(crate) fn spell(tokens: &[Lexeme], names: &Names) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        if token.has_space() && !text.is_empty() {
            text.push(b' ');
        }
        text.extend_from_slice(token.spelling(names));
    }
    text
}
