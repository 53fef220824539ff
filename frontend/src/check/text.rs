//! Character constants and string literals: from spellings to code units.

use super::Checker;
use crate::ast::{ExprId, ExprKind, StringLiteral};
use crate::diagnostic::kinds::language::{DOUBTFUL_LITERAL, INVALID_LITERAL, MULTIPLE_CHARACTERS};
use crate::name::Name;
use crate::span::Span;
use crate::syntax;
use crate::types::{Extent, IntegerKind, TypeId};

impl Checker<'_> {
    pub(super) fn character(&mut self, spelling: Name, span: Span) -> ExprId {
        let kind = unit_type(self.unit.names.bytes(spelling));
        let mut units = Vec::new();
        self.decode(spelling, kind, &mut units, span);
        if units.len() > 1 {
            let message = format!("the character constant {} has more than one character", self.text(spelling));
            self.complain(MULTIPLE_CHARACTERS, span, message);
        }
        match (kind, &units[..]) {
            (_, []) => self.fail(INVALID_LITERAL.at(span, "the character constant is empty")),
            (IntegerKind::Char, &[unit]) => self.integer(kind.wrap(unit.into()), TypeId::INT, span),
            (IntegerKind::Char, _) => self.integer(
                units.iter().fold(0, |value, &unit| value << 8 | i128::from(unit as u8)),
                TypeId::INT,
                span,
            ),
            (_, &[.., last]) => self.integer(last.into(), TypeId::integer(kind), span),
        }
    }

    /// Joins adjacent literals. One wide piece makes the whole string wide.
    pub(super) fn string(&mut self, pieces: &[Name], span: Span) -> ExprId {
        let kinds = pieces.iter().map(|&piece| unit_type(self.unit.names.bytes(piece)));
        let mut wide = kinds.filter(|&kind| kind != IntegerKind::Char);
        let kind = wide.next().unwrap_or(IntegerKind::Char);
        if wide.any(|other| other != kind) {
            return self.fail(INVALID_LITERAL.at(span, "string literals with different prefixes cannot be joined"));
        }
        let mut units = Vec::new();
        pieces.iter().for_each(|&piece| self.decode(piece, kind, &mut units, span));
        let bytes = units.iter().flat_map(|unit| unit.to_le_bytes().into_iter().take(kind.size() as usize));
        self.string_place(bytes.collect(), TypeId::integer(kind), span)
    }

    /// The array that holds these code units and a terminating zero. Equal strings share one array.
    pub(super) fn string_place(&mut self, mut bytes: Vec<u8>, element: TypeId, span: Span) -> ExprId {
        let alignment = self.unit.types.alignment_of(element);
        bytes.resize(bytes.len() + alignment as usize, 0);
        let ty = self.unit.types.array_of(element, Extent::Fixed(bytes.len() as u64 / alignment));
        let new =
            |(bytes, _): &(Vec<u8>, u64)| self.unit.strings.push(StringLiteral { bytes: bytes.clone(), alignment });
        let id = *self.strings.entry((bytes, alignment)).or_insert_with_key(new);
        self.add(ExprKind::String(id), ty, span)
    }

    /// The text of a narrow string literal that the compiler itself reads, such as an `asm` label.
    pub(crate) fn string_operand(&mut self, expr: &syntax::Expr) -> Option<String> {
        let syntax::ExprKind::String(pieces) = &expr.kind else { return None };
        let mut units = Vec::new();
        pieces.iter().for_each(|&piece| self.decode(piece, IntegerKind::Char, &mut units, expr.span));
        Some(String::from_utf8_lossy(&units.iter().map(|&unit| unit as u8).collect::<Vec<_>>()).into_owned())
    }

    /// The bytes, without the terminating zero, of the narrow string literal that a pointer plainly points to.
    pub(super) fn literal_bytes(&self, pointer: ExprId) -> Option<&[u8]> {
        match self.unit[pointer].kind {
            ExprKind::Convert(inner) | ExprKind::Decay(inner) => self.literal_bytes(inner),
            ExprKind::String(id) if self.unit[id].alignment == 1 => self.unit[id].bytes.split(|&byte| byte == 0).next(),
            _ => None,
        }
    }

    /// Appends the code units of one literal. Narrow text stays bytes, whatever its encoding.
    fn decode(&mut self, spelling: Name, kind: IntegerKind, units: &mut Vec<u32>, span: Span) {
        let spelling = self.unit.names.bytes(spelling);
        let start = spelling.iter().position(|byte| matches!(byte, b'"' | b'\'')).map_or(0, |quote| quote + 1);
        let mut rest = spelling.get(start..spelling.len() - 1).unwrap_or_default();
        loop {
            let (plain, escaped) = rest.split_at(rest.iter().position(|&byte| byte == b'\\').unwrap_or(rest.len()));
            match (kind, str::from_utf8(plain)) {
                (IntegerKind::Char, _) => units.extend(plain.iter().map(|&byte| u32::from(byte))),
                (_, Ok(text)) => text.chars().for_each(|character| encode(character, kind, units)),
                (_, Err(_)) => self.diagnostics.report(INVALID_LITERAL.at(span, "a wide literal must be valid UTF-8")),
            }
            let [_, letter, ..] = *escaped else { return };
            let (escape, length) = escape(letter, &escaped[2..]);
            let (written, after) = escaped.split_at(2 + length);
            let fault = |what| format!("the escape sequence `{}` {what}", String::from_utf8_lossy(written));
            match escape {
                Escape::Unit(unit) => {
                    if unit >> kind.bits() != 0 {
                        self.diagnostics.report(DOUBTFUL_LITERAL.at(span, fault("is out of range")));
                    }
                    units.push(unit as u32);
                }
                Escape::Character(character) => encode(character, kind, units),
                Escape::Unknown => {
                    self.diagnostics.report(DOUBTFUL_LITERAL.at(span, fault("is unknown")));
                    units.push(letter.into());
                }
                Escape::Invalid => {
                    self.diagnostics.report(INVALID_LITERAL.at(span, fault("is invalid")));
                    units.push(0);
                }
            }
            rest = after;
        }
    }
}

/// The type of a literal's code units, from its prefix.
fn unit_type(spelling: &[u8]) -> IntegerKind {
    match spelling {
        [b'u', b'8', ..] => IntegerKind::Char,
        [b'u', ..] => IntegerKind::UnsignedShort,
        [b'U', ..] => IntegerKind::UnsignedInt,
        [b'L', ..] => IntegerKind::Int,
        _ => IntegerKind::Char,
    }
}

fn encode(character: char, kind: IntegerKind, units: &mut Vec<u32>) {
    match kind.size() {
        1 => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        2 => units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit))),
        _ => units.push(character.into()),
    }
}

enum Escape {
    /// One code unit, given by number or by letter.
    Unit(u64),
    /// A universal character name, which may take several code units.
    Character(char),
    Unknown,
    Invalid,
}

/// Reads what follows a backslash, and says how many bytes after `letter` belong to it.
fn escape(letter: u8, rest: &[u8]) -> (Escape, usize) {
    let digits = |first: u64, radix: u32, most: usize| {
        let digits = rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((first, 0), |(value, length), digit| {
            (value.wrapping_mul(radix.into()) | u64::from(digit), length + 1)
        })
    };
    let unit = match letter {
        b'0'..=b'7' => {
            let (value, length) = digits((letter - b'0').into(), 8, 2);
            return (Escape::Unit(value), length);
        }
        b'x' => {
            let (value, length) = digits(0, 16, usize::MAX);
            return (if length == 0 { Escape::Invalid } else { Escape::Unit(value) }, length);
        }
        b'u' | b'U' => {
            let needed = if letter == b'u' { 4 } else { 8 };
            let (value, length) = digits(0, 16, needed);
            let character = char::from_u32(value as u32).filter(|_| length == needed);
            return (character.map_or(Escape::Invalid, Escape::Character), length);
        }
        b'a' => 7,
        b'b' => 8,
        b'e' | b'E' => 27,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 11,
        b'\\' | b'\'' | b'"' | b'?' => letter,
        _ => return (Escape::Unknown, 0),
    };
    (Escape::Unit(unit.into()), 0)
}
