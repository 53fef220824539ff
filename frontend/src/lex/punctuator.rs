//! Reads the longest punctuator that fits.

use super::{Flags, Lexer};
use crate::token::Punctuator;

impl Lexer {
    /// Takes a punctuator, or else one stray character.
    pub(super) fn punctuator(&mut self) -> Option<Punctuator> {
        use Punctuator::*;
        Some(match self.take() {
            b'(' => LeftParen,
            b')' => RightParen,
            b'[' => LeftBracket,
            b']' => RightBracket,
            b'{' => LeftBrace,
            b'}' => RightBrace,
            b',' => Comma,
            b';' => Semicolon,
            b'?' => Question,
            b'~' => Tilde,
            b'.' if self.eat_pair(b'.', b'.') => Ellipsis,
            b'.' => Dot,
            b':' if self.eat(b'>') => self.digraph(RightBracket),
            b':' => Colon,
            b'#' if self.eat(b'#') => HashHash,
            b'#' => Hash,
            b'+' if self.eat(b'+') => PlusPlus,
            b'+' => self.with_equal(Plus, PlusEqual),
            b'-' if self.eat(b'-') => MinusMinus,
            b'-' if self.eat(b'>') => Arrow,
            b'-' => self.with_equal(Minus, MinusEqual),
            b'*' => self.with_equal(Star, StarEqual),
            b'/' => self.with_equal(Slash, SlashEqual),
            b'%' if self.eat(b'>') => self.digraph(RightBrace),
            b'%' if self.eat(b':') => {
                let is_doubled = self.eat_pair(b'%', b':');
                self.digraph(if is_doubled { HashHash } else { Hash })
            }
            b'%' => self.with_equal(Percent, PercentEqual),
            b'&' if self.eat(b'&') => AmpersandAmpersand,
            b'&' => self.with_equal(Ampersand, AmpersandEqual),
            b'|' if self.eat(b'|') => PipePipe,
            b'|' => self.with_equal(Pipe, PipeEqual),
            b'^' => self.with_equal(Caret, CaretEqual),
            b'!' => self.with_equal(Bang, BangEqual),
            b'=' => self.with_equal(Equal, EqualEqual),
            b'<' if self.eat(b'<') => self.with_equal(ShiftLeft, ShiftLeftEqual),
            b'<' if self.eat(b':') => self.digraph(LeftBracket),
            b'<' if self.eat(b'%') => self.digraph(LeftBrace),
            b'<' => self.with_equal(Less, LessEqual),
            b'>' if self.eat(b'>') => self.with_equal(ShiftRight, ShiftRightEqual),
            b'>' => self.with_equal(Greater, GreaterEqual),
            0x80.. => {
                // The continuation bytes of UTF-8 belong to the same stray character.
                self.take_while(|byte| (0x80..0xC0).contains(&byte));
                return None;
            }
            _ => return None,
        })
    }

    fn with_equal(&mut self, without: Punctuator, with: Punctuator) -> Punctuator {
        if self.eat(b'=') { with } else { without }
    }

    fn digraph(&mut self, meaning: Punctuator) -> Punctuator {
        self.flags |= Flags::DIGRAPH;
        meaning
    }

    fn eat_pair(&mut self, first: u8, second: u8) -> bool {
        self.peek() == first && self.peek_second() == second && self.eat(first) && self.eat(second)
    }
}
