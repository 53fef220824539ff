//! The macros whose value is computed: `__LINE__`, `__has_include` and their kin.

use super::substitute::escape;
use super::{Preprocessor, limits};
use crate::lex::{Lexeme, LexemeKind};
use crate::span::Span;
use crate::token::Punctuator;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    HasInclude,
    HasIncludeNext,
    HasAttribute,
    HasFunction,
    Pragma,
}

pub(super) const BUILTINS: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__DATE__", Builtin::Date),
    ("__TIME__", Builtin::Time),
    ("__TIMESTAMP__", Builtin::Timestamp),
    ("__has_include", Builtin::HasInclude),
    ("__has_include_next", Builtin::HasIncludeNext),
    ("__has_attribute", Builtin::HasAttribute),
    ("__has_builtin", Builtin::HasFunction),
    ("_Pragma", Builtin::Pragma),
];

impl Preprocessor<'_> {
    /// The one token that the macro stands for. `_Pragma` stands for none.
    pub(super) fn expand_builtin(&mut self, builtin: Builtin, token: Lexeme) -> Option<Lexeme> {
        let place = |this: &Self| this.sources.location(token.span).expect("every token comes from a file");
        let path = |this: &Self| this.sources.path(place(this).file).to_owned();
        let seconds = self.options.timestamp;
        let kind = match builtin {
            Builtin::File => self.string(&path(self)),
            Builtin::FileName => self.string(path(self).rsplit('/').next().unwrap_or_default()),
            Builtin::BaseFile => self.string(&self.main_path.to_string_lossy()),
            Builtin::Line => self.number(place(self).line),
            Builtin::Counter => {
                self.counter += 1;
                self.number(self.counter - 1)
            }
            Builtin::IncludeLevel => self.number(self.open_files.len().saturating_sub(1) as u32),
            Builtin::Date => self.string(&date(seconds / 86_400)),
            Builtin::Time => self.string(&time(seconds)),
            Builtin::Timestamp => self.string(&timestamp(seconds)),
            Builtin::HasInclude | Builtin::HasIncludeNext | Builtin::HasAttribute | Builtin::HasFunction => {
                let answer = self.operand(token).is_some_and(|operand| self.answer(builtin, &operand, token.span));
                self.number(answer.into())
            }
            // In an argument it waits for the rescan: the macro decides where, and how often, the pragma takes effect.
            Builtin::Pragma if self.isolation_depth > 0 => token.kind,
            Builtin::Pragma => {
                let operand = self.operand(token)?;
                self.pragma_operator(&operand, token.span);
                return None;
            }
        };
        Some(Lexeme { kind, ..token })
    }

    fn answer(&mut self, question: Builtin, operand: &[Lexeme], span: Span) -> bool {
        if let Builtin::HasInclude | Builtin::HasIncludeNext = question {
            let Some(name) = self.computed_header_name(operand, span) else { return false };
            return self.find_header(&name, question == Builtin::HasIncludeNext).is_ok_and(|found| found.is_some());
        }
        let [word] = self.expand_alone(operand, span)[..] else { return false };
        let word = word.text(self.names);
        match question {
            Builtin::HasAttribute => crate::check::is_known_attribute(&word),
            _ => crate::check::is_builtin(&word),
        }
    }

    /// The tokens between the parentheses that must follow an operator.
    fn operand(&mut self, operator: Lexeme) -> Option<Vec<Lexeme>> {
        let mut tokens = Vec::new();
        let mut depth = 0;
        loop {
            let token = self.next_unexpanded();
            depth += i32::from(token.is(Punctuator::LeftParen)) - i32::from(token.is(Punctuator::RightParen));
            let is_end = matches!(token.kind, LexemeKind::End | LexemeKind::PragmaStart(_) | LexemeKind::PragmaEnd);
            if is_end || depth <= 0 && tokens.is_empty() {
                self.pending.push(token);
                self.malformed(
                    operator.span,
                    format!("`{}` needs an operand in parentheses", operator.text(self.names)),
                );
                return None;
            }
            if depth == 0 {
                return self.count_expansion(tokens.len(), operator.span).then(|| tokens.split_off(1));
            }
            self.is_within(&limits::ARGUMENT_DEPTH, depth as usize, token.span);
            tokens.push(token);
        }
    }

    fn number(&mut self, value: u32) -> LexemeKind {
        LexemeKind::Number(self.names.intern(value.to_string()))
    }

    fn string(&mut self, contents: &str) -> LexemeKind {
        let mut spelling = vec![b'"'];
        escape(contents.as_bytes(), &mut spelling);
        spelling.push(b'"');
        LexemeKind::String(self.names.intern(spelling))
    }
}

/// `Ddd Mmm dd hh:mm:ss yyyy` for a count of seconds since 1970, which began on a Thursday.
fn timestamp(seconds: u64) -> String {
    let days = seconds / 86_400;
    let (weekday, date) = (["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"][(days % 7) as usize], date(days));
    let (day, year) = date.split_at("Mmm dd".len());
    format!("{weekday} {day} {}{year}", time(seconds))
}

fn time(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60)
}

/// `Mmm dd yyyy` for a count of days since 1970.
fn date(days: u64) -> String {
    const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    const DAYS_IN_400_YEARS: u64 = 146_097;
    let (mut year, mut month, mut day) = (1970 + days / DAYS_IN_400_YEARS * 400, 0, days % DAYS_IN_400_YEARS);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < length {
            return format!("{} {:2} {year}", MONTHS[month], day + 1);
        }
        day -= length;
        year += u64::from(month == 11);
        month = (month + 1) % 12;
    }
}
