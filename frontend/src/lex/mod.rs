//! Cuts bytes into preprocessing tokens: translation phases 2 and 3 of C17 5.1.1.2.
//!
//! The lexer reports nothing. What is wrong here may be harmless, inside `#if 0` or a macro that is never used.

mod punctuator;
mod token;

use std::sync::Arc;

pub(crate) use token::{Flags, Lexeme, LexemeKind, spell};

use crate::name::{Name, Names};
use crate::source::Text;
use crate::span::Span;

pub(crate) struct Lexer {
    text: Arc<Text>,
    /// The offset of the text's first byte in the source map.
    base: u32,
    position: usize,
    /// The end of the last byte taken. `position` may be further on, past a line splice.
    taken: usize,
    /// What the next token will be told about the blanks before it.
    flags: Flags,
    /// Whether the token being read has a line splice in it.
    spliced: bool,
    pub unterminated_comment: Option<Span>,
}

impl Lexer {
    pub(crate) fn new(text: Arc<Text>, base: u32) -> Lexer {
        Lexer {
            text,
            base,
            position: 0,
            taken: 0,
            flags: Flags::LINE_START,
            spliced: false,
            unterminated_comment: None,
        }
    }

    /// The next token on any line.
    pub(crate) fn next(&mut self, names: &mut Names) -> Lexeme {
        if self.skip_to_token() {
            return self.token(names);
        }
        let last = self.base + self.text.bytes().len() as u32 - 1;
        Lexeme::new(LexemeKind::End, Span::new(last, last + 1))
    }

    /// The next token, unless the line ends first.
    pub(crate) fn next_in_line(&mut self, names: &mut Names) -> Option<Lexeme> {
        (self.skip_blanks() != b'\n').then(|| self.token(names))
    }

    pub(crate) fn next_is_left_parenthesis(&mut self) -> bool {
        self.skip_to_token() && self.peek() == b'('
    }

    /// Reads `<name>` or `"name"`, delimiters included. Inside them a backslash or `//` means nothing special.
    pub(crate) fn header_name(&mut self) -> Option<(Vec<u8>, Span)> {
        let close = match self.skip_blanks() {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let start = self.position;
        let mut name = vec![self.take()];
        while self.peek() != b'\n' {
            name.push(self.take());
            if name.last() == Some(&close) {
                return Some((name, self.span_from(start)));
            }
        }
        self.position = start;
        None
    }

    /// Passes over a group that a condition has turned off, as far as the next line that starts with `#`.
    pub(crate) fn skip_to_directive(&mut self, names: &mut Names) -> Option<Lexeme> {
        loop {
            self.skip_line();
            if !self.skip_to_token() {
                return None;
            }
            if matches!(self.peek(), b'#' | b'%') {
                let token = self.token(names);
                if token.is(crate::token::Punctuator::Hash) {
                    return Some(token);
                }
            }
        }
    }

    /// Moves to the end of the line without making tokens.
    pub(crate) fn skip_line(&mut self) {
        loop {
            self.take_while(|byte| !matches!(byte, b'\n' | b'/' | b'\\' | b'"' | b'\''));
            match self.skip_blanks() {
                b'\n' => return,
                quote @ (b'"' | b'\'') => _ = self.quoted(quote),
                _ => _ = self.take(),
            }
        }
    }

    /// Where the lexer stands in the source map.
    pub(crate) fn offset(&self) -> u32 {
        self.base + self.position.min(self.text.bytes().len() - 1) as u32
    }

    fn token(&mut self, names: &mut Names) -> Lexeme {
        let start = self.position;
        self.spliced = false;
        let kind = match self.peek() {
            b'0'..=b'9' => self.number(start, names),
            b'.' if self.peek_second().is_ascii_digit() => self.number(start, names),
            quote @ (b'"' | b'\'') => self.literal(start, quote, names),
            byte if is_identifier_byte(byte) => self.word(start, names),
            b'\\' | 0x80.. if self.extended_character().is_some() => self.word(start, names),
            _ => match self.punctuator() {
                Some(punctuator) => LexemeKind::Punctuator(punctuator),
                None => LexemeKind::Other(self.intern(start, names)),
            },
        };
        Lexeme { kind, flags: std::mem::replace(&mut self.flags, Flags::empty()), span: self.span_from(start) }
    }

    /// An identifier, or a literal with a prefix.
    fn word(&mut self, start: usize, names: &mut Names) -> LexemeKind {
        self.take_while(is_identifier_byte);
        let name = match self.peek() {
            b'\\' | 0x80.. => self.unusual_word(start, names),
            _ if self.spliced => self.unusual_word(start, names),
            _ => names.intern(&self.text.bytes()[start..self.taken]),
        };
        match self.peek() {
            quote @ (b'"' | b'\'') if matches!(names.bytes(name), b"L" | b"u" | b"U") => {
                self.literal(start, quote, names)
            }
            quote @ b'"' if names.bytes(name) == b"u8" => self.literal(start, quote, names),
            _ => LexemeKind::Identifier(name),
        }
    }

    /// Reads a word again, slowly. `\u00e9` becomes UTF-8, so that both ways to write `é` give one name.
    #[cold]
    fn unusual_word(&mut self, start: usize, names: &mut Names) -> Name {
        self.position = start;
        let mut word = String::new();
        loop {
            if is_identifier_byte(self.peek()) {
                word.push(self.take().into());
            } else if let Some((character, length)) = self.extended_character() {
                word.push(character);
                self.advance(length);
            } else {
                return names.intern(word);
            }
        }
    }

    /// The next character and its length in bytes, if it is beyond ASCII and may be part of an identifier.
    fn extended_character(&self) -> Option<(char, usize)> {
        let rest = self.text.bytes().get(self.position..)?;
        let (character, length) = match rest {
            [b'\\', letter @ (b'u' | b'U'), rest @ ..] => {
                let digits = rest.get(..if *letter == b'u' { 4 } else { 8 })?;
                let code = digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?));
                (char::from_u32(code?)?, 2 + digits.len())
            }
            _ => {
                let character = rest[..rest.len().min(4)].utf8_chunks().next()?.valid().chars().next()?;
                (character, character.len_utf8())
            }
        };
        (!character.is_ascii() && unicode_ident::is_xid_continue(character)).then_some((character, length))
    }

    fn number(&mut self, start: usize, names: &mut Names) -> LexemeKind {
        let mut last = self.take();
        loop {
            last = match self.peek() {
                b'+' | b'-' if matches!(last, b'e' | b'E' | b'p' | b'P') => self.take(),
                byte if byte == b'.' || is_identifier_byte(byte) => self.take(),
                _ => return LexemeKind::Number(self.intern(start, names)),
            };
        }
    }

    fn literal(&mut self, start: usize, quote: u8, names: &mut Names) -> LexemeKind {
        let is_closed = self.quoted(quote);
        let spelling = self.intern(start, names);
        match quote {
            b'"' if is_closed => LexemeKind::String(spelling),
            b'\'' if is_closed => LexemeKind::Character(spelling),
            _ => LexemeKind::Other(spelling),
        }
    }

    /// Takes everything from an opening quote to the closing one. Returns false if the line ends first.
    fn quoted(&mut self, quote: u8) -> bool {
        self.take();
        while self.peek() != b'\n' {
            match self.take() {
                b'\\' if self.peek() != b'\n' => _ = self.take(),
                byte if byte == quote => return true,
                _ => {}
            }
        }
        false
    }

    /// Passes blanks and newlines. Returns false at the end of the text.
    fn skip_to_token(&mut self) -> bool {
        while self.skip_blanks() == b'\n' {
            if self.position >= self.text.bytes().len() {
                return false;
            }
            self.position += 1;
            self.flags = Flags::LINE_START | Flags::SPACE_BEFORE;
        }
        true
    }

    /// Passes spaces and comments, and returns the byte that it stops at.
    #[inline]
    fn skip_blanks(&mut self) -> u8 {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\x0B' | b'\x0C' | b'\0' => self.position += 1,
                b'/' => match self.peek_second() {
                    b'*' => self.block_comment(),
                    b'/' => self.line_comment(),
                    _ => return b'/',
                },
                byte => return byte,
            }
            self.flags |= Flags::SPACE_BEFORE;
        }
    }

    #[inline(never)]
    fn block_comment(&mut self) {
        let start = self.position;
        self.take();
        self.take();
        let opening = self.span_from(start);
        while let Some(distance) = memchr::memchr(b'*', &self.text.bytes()[self.position..]) {
            self.position += distance + 1;
            if self.eat(b'/') {
                return;
            }
        }
        self.position = self.text.bytes().len();
        self.unterminated_comment = Some(opening);
    }

    #[inline(never)]
    fn line_comment(&mut self) {
        while self.peek() != b'\n' {
            self.position += 1;
            self.position += memchr::memchr2(b'\n', b'\\', &self.text.bytes()[self.position..]).unwrap_or(0);
        }
    }

    /// The next byte, after any line splices. The end of the text reads as a newline.
    #[inline]
    fn peek(&mut self) -> u8 {
        match self.text.bytes().get(self.position) {
            Some(b'\\') => self.pass_splices(),
            Some(&byte) => byte,
            None => b'\n',
        }
    }

    #[cold]
    fn pass_splices(&mut self) -> u8 {
        while let Some(length) = splice_length(&self.text.bytes()[self.position..]) {
            self.position += length;
            self.spliced = true;
        }
        self.text.bytes().get(self.position).copied().unwrap_or(b'\n')
    }

    fn peek_second(&mut self) -> u8 {
        let position = self.position;
        self.position += 1;
        let byte = self.peek();
        self.position = position;
        byte
    }

    fn take(&mut self) -> u8 {
        let byte = self.peek();
        self.advance(1);
        byte
    }

    fn eat(&mut self, expected: u8) -> bool {
        let found = self.peek() == expected;
        if found {
            self.advance(1);
        }
        found
    }

    /// The fast path, which knows nothing of line splices: the test must refuse a backslash.
    fn take_while(&mut self, test: impl Fn(u8) -> bool) {
        self.advance(self.text.bytes()[self.position..].iter().take_while(|&&byte| test(byte)).count());
    }

    fn advance(&mut self, length: usize) {
        self.position += length;
        self.taken = self.position;
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.base + start as u32, self.base + self.taken as u32)
    }

    fn intern(&self, start: usize, names: &mut Names) -> Name {
        let mut rest = &self.text.bytes()[start..self.taken];
        if !self.spliced {
            return names.intern(rest);
        }
        let mut spelling = Vec::new();
        while let Some(&byte) = rest.first() {
            let splice = splice_length(rest);
            spelling.extend(splice.is_none().then_some(byte));
            rest = &rest[splice.unwrap_or(1)..];
        }
        names.intern(spelling)
    }
}

fn is_identifier_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The length of the backslash and newline that `bytes` starts with. Like gcc, we forgive blanks between the two.
fn splice_length(bytes: &[u8]) -> Option<usize> {
    let rest = bytes.strip_prefix(b"\\")?;
    let blanks = rest.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
    (rest.get(blanks) == Some(&b'\n')).then_some(blanks + 2)
}

/// Translation phase 1. Only the strict standards have trigraphs, so they are replaced before lexing starts.
pub(crate) fn replace_trigraphs(bytes: &[u8]) -> Vec<u8> {
    const THIRD: &[u8] = b"=(/)'<!>-";
    const MEANING: &[u8] = b"#[\\]^{|}~";
    let mut replaced = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for start in memchr::memchr_iter(b'?', bytes) {
        if let [_, b'?', third, ..] = bytes[start..]
            && let Some(index) = memchr::memchr(third, THIRD)
        {
            replaced.extend_from_slice(&bytes[copied..start]);
            replaced.push(MEANING[index]);
            copied = start + 3;
        }
    }
    replaced.extend_from_slice(&bytes[copied..]);
    replaced
}
