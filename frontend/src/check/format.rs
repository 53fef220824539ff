//! Compares the format strings of `printf`, `scanf` and their kin with the arguments that follow.

use super::Checker;
use crate::ast::{ExprId, FunctionId};
use crate::diagnostic::kinds::language::{FORMAT, FORMAT_EXTRA_ARGUMENT};
use crate::types::{FloatKind, IntegerKind, TypeId};

/// Where a function takes its format and the values for it, counting arguments from zero.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    is_scan: bool,
    string: u8,
    first_value: u8,
}

impl Format {
    /// The attribute counts from one, and says zero for the values if they come as a `va_list`.
    pub(super) fn from_attribute(style: &str, string: usize, first_value: usize) -> Option<Self> {
        let is_scan = match style.trim_start_matches("gnu_") {
            "printf" => false,
            "scanf" => true,
            _ => return None,
        };
        let index = |position: usize| u8::try_from(position.checked_sub(1)?).ok();
        Some(Self { is_scan, string: index(string)?, first_value: index(first_value)? })
    }

    fn of_library_function(name: &[u8]) -> Option<Self> {
        let string = match name {
            b"printf" | b"scanf" => 0,
            b"fprintf" | b"sprintf" | b"dprintf" | b"fscanf" | b"sscanf" => 1,
            b"snprintf" => 2,
            _ => return None,
        };
        Some(Self { is_scan: name.ends_with(b"scanf"), string, first_value: string + 1 })
    }
}

/// What a conversion takes. Signedness is not compared, as in gcc.
#[derive(Clone, Copy)]
enum Wanted {
    Value(TypeId),
    PointerTo(TypeId),
    /// The conversion is not one that we know.
    Unknown,
}

impl Checker<'_> {
    pub(super) fn check_format(&mut self, function: FunctionId, arguments: &[ExprId]) -> Option<()> {
        let by_name = || Format::of_library_function(self.unit.names.bytes(self.unit[function].name));
        let format =
            self.functions[function].format.or_else(by_name).filter(|_| self.diagnostics.is_enabled(FORMAT))?;
        let string = *arguments.get(usize::from(format.string))?;
        // Numbered arguments, as in `%2$d`, are not checked.
        let text = self.literal_bytes(string).filter(|text| !text.contains(&b'$'))?.to_vec();
        let mut values = arguments.get(format.first_value.into()..)?.iter();
        for (conversion, wanted) in conversions(&text, format.is_scan) {
            let conversion = String::from_utf8_lossy(conversion);
            let (span, fault) = match (wanted, values.next()) {
                (Wanted::Unknown, _) => (self.span_of(string), "is not a valid conversion".to_owned()),
                (_, None) => (self.span_of(string), "has no argument".to_owned()),
                (_, Some(&value)) => {
                    self.check_conversion(&conversion, wanted, value);
                    continue;
                }
            };
            self.complain(FORMAT, span, format!("the format `{conversion}` {fault}"));
            return None;
        }
        self.complain(
            FORMAT_EXTRA_ARGUMENT,
            self.span_of(*values.next()?),
            "the format has no conversion for this argument",
        );
        Some(())
    }

    fn check_conversion(&mut self, conversion: &str, wanted: Wanted, value: ExprId) {
        let (types, given) = (&self.unit.types, self.type_of(value));
        let unsigned = |ty| types.as_integer(ty).map(IntegerKind::to_unsigned);
        let alike = |a, b| types.kind(a) == types.kind(b) || unsigned(a).is_some() && unsigned(a) == unsigned(b);
        let (suits, expected) = match wanted {
            Wanted::Value(ty) => (alike(types.promoted_argument(ty), given), self.spell(ty)),
            Wanted::PointerTo(ty) => (
                types.pointee(given).is_some_and(|pointee| ty == TypeId::VOID || alike(ty, pointee)),
                format!("{} *", self.spell(ty)),
            ),
            Wanted::Unknown => return,
        };
        if !suits && given != TypeId::ERROR {
            let message = format!(
                "the format `{conversion}` expects `{expected}`, but {} has type `{}`",
                self.quote(value),
                self.spell(given)
            );
            self.complain(FORMAT, self.span_of(value), message);
        }
    }
}

/// What each conversion takes, in order, with the conversion's text.
fn conversions(mut text: &[u8], is_scan: bool) -> Vec<(&[u8], Wanted)> {
    let mut all = Vec::new();
    while let Some(percent) = text.iter().position(|&byte| byte == b'%') {
        text = &text[percent..];
        let span =
            |start: usize, set: &[u8]| start + text[start..].iter().take_while(|byte| set.contains(byte)).count();
        let flags_end = span(1, b"-+ #0'I123456789.*");
        let length_end = span(flags_end, if is_scan { b"hlLqjztm" } else { b"hlLqjztZ" });
        let letter = text.get(length_end).copied().unwrap_or(0);
        // In a set, `]` is a member if it comes first.
        let set_start = length_end + 2 + usize::from(text.get(length_end + 1) == Some(&b'^'));
        let set_end = || Some(set_start + text.get(set_start..)?.iter().position(|&byte| byte == b']')?);
        let last = if letter == b'[' { set_end().unwrap_or(text.len()) } else { length_end };
        let (conversion, rest) = text.split_at(text.len().min(last + 1));
        let stars = text[..flags_end].iter().filter(|&&byte| byte == b'*').count();
        if !is_scan {
            all.extend(std::iter::repeat_n((conversion, Wanted::Value(TypeId::INT)), stars));
        }
        let is_suppressed = is_scan && stars > 0;
        if !matches!(letter, b'%' | b'm') && !is_suppressed {
            all.push((conversion, wanted(&text[flags_end..length_end], letter, is_scan)));
        }
        text = rest;
    }
    all
}

fn wanted(length: &[u8], letter: u8, is_scan: bool) -> Wanted {
    let ty = match letter {
        _ if length.contains(&b'm') => return Wanted::PointerTo(TypeId::VOID),
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'n' => {
            let kind = match length {
                b"" => IntegerKind::Int,
                b"hh" => IntegerKind::SignedChar,
                b"h" => IntegerKind::Short,
                b"l" | b"j" | b"z" | b"Z" | b"t" => IntegerKind::Long,
                b"ll" | b"q" | b"L" => IntegerKind::LongLong,
                _ => return Wanted::Unknown,
            };
            TypeId::integer(if matches!(letter, b'd' | b'i' | b'n') { kind } else { kind.to_unsigned() })
        }
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => match length {
            b"" if is_scan => TypeId::FLOAT,
            b"" | b"l" => TypeId::DOUBLE,
            b"L" => TypeId::float(FloatKind::LongDouble),
            _ => return Wanted::Unknown,
        },
        b'c' | b's' | b'[' if length.is_empty() => TypeId::CHAR,
        b'c' | b's' | b'[' | b'C' | b'S' => TypeId::INT,
        b'p' => TypeId::VOID,
        _ => return Wanted::Unknown,
    };
    if is_scan || matches!(letter, b's' | b'S' | b'p' | b'n') { Wanted::PointerTo(ty) } else { Wanted::Value(ty) }
}
