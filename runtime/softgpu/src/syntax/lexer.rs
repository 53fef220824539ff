//! Cuts PTX text into tokens.

use std::fmt;

use super::Literal;
use crate::error::{Result, invalid};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// A directive or modifier, without its dot.
    Dotted(&'a str),
    Number(Literal, &'a str),
    Text(&'a str),
    Symbol(char),
    End,
}

/// Returns each token with its line. The last one is [`Token::End`].
pub(super) fn tokenize(text: &str) -> Result<Vec<(Token<'_>, u32)>> {
    if let Some(index) = text.lines().position(|line| !line.is_ascii()) {
        return invalid(index as u32 + 1, "PTX must be ASCII, even in comments");
    }
    let (mut tokens, mut line, mut rest) = (Vec::new(), 1, text);
    while !rest.is_empty() {
        let (token, length) = next_token(rest, line)?;
        tokens.extend(token.map(|token| (token, line)));
        line += rest[..length].bytes().filter(|&byte| byte == b'\n').count() as u32;
        rest = &rest[length..];
    }
    tokens.push((Token::End, line));
    Ok(tokens)
}

/// The token at the start of `text`, or `None` for space or a comment, and its length.
fn next_token(text: &str, line: u32) -> Result<(Option<Token<'_>>, usize)> {
    let word_end = || text[1..].find(|c| !continues_name(c)).map_or(text.len(), |length| length + 1);
    Ok(match text.as_bytes() {
        [b' ' | b'\t' | b'\r' | b'\n', ..] => (None, 1),
        [b'/', b'/', ..] => (None, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => match text[2..].find("*/") {
            Some(length) => (None, length + 4),
            None => return invalid(line, "the comment never ends"),
        },
        [b'"', ..] => match text[1..].find(['"', '\n']).filter(|&length| text[1 + length..].starts_with('"')) {
            Some(length) => (Some(Token::Text(&text[1..=length])), length + 2),
            None => return invalid(line, "the string never ends"),
        },
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let spelling = &text[..number_length(text)];
            let Some(value) = number(spelling) else { return invalid(line, format!("`{spelling}` is not a number")) };
            (Some(Token::Number(value, spelling)), spelling.len())
        }
        [b'.', ..] => (Some(Token::Dotted(&text[1..word_end()])), word_end()),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'%', ..] => (Some(Token::Name(&text[..word_end()])), word_end()),
        bytes => (Some(Token::Symbol(bytes[0].into())), 1),
    })
}

fn continues_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$')
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_decimal = !matches!(bytes, [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..]);
    let continues = |index: usize| match bytes[index] {
        b'+' | b'-' => is_decimal && matches!(bytes[index - 1], b'e' | b'E'),
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|&index| !continues(index)).unwrap_or(bytes.len())
}

fn number(spelling: &str) -> Option<Literal> {
    let integer = |digits: &str, radix| {
        u64::from_str_radix(digits.strip_suffix('U').unwrap_or(digits), radix).ok().map(Literal::Integer)
    };
    match spelling.split_at_checked(2) {
        Some(("0f" | "0F", digits)) if digits.len() == 8 => u32::from_str_radix(digits, 16).ok().map(Literal::Single),
        Some(("0d" | "0D", digits)) if digits.len() == 16 => {
            u64::from_str_radix(digits, 16).ok().map(|bits| Literal::Double(f64::from_bits(bits)))
        }
        Some(("0x" | "0X", digits)) => integer(digits, 16),
        Some(("0b" | "0B", digits)) => integer(digits, 2),
        _ if spelling.contains(['.', 'e', 'E']) => spelling.parse().ok().map(Literal::Double),
        _ => integer(spelling, if spelling.starts_with('0') { 8 } else { 10 }),
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(text) | Self::Number(_, text) => write!(f, "`{text}`"),
            Self::Dotted(name) => write!(f, "`.{name}`"),
            Self::Text(_) => f.write_str("a string"),
            Self::Symbol(symbol) => write!(f, "`{}`", symbol.escape_default()),
            Self::End => f.write_str("the end of the text"),
        }
    }
}
