//! Builds a macro's replacement: puts arguments in for parameters, and applies `#`, `##` and `__VA_OPT__`.

use std::sync::Arc;

use smallvec::SmallVec;

use super::define::{Form, Macro, Run, closing_parenthesis};
use super::expand::Arguments;
use super::{Preprocessor, kinds, limits};
use crate::lex::{Flags, Lexeme, LexemeKind, Lexer};
use crate::source::Text;
use crate::span::Span;
use crate::token::Punctuator;

struct Substitution<'a> {
    arguments: &'a Arguments,
    /// Each argument is expanded at most once, and only if it is used outside `#` and `##`.
    expanded: SmallVec<[Option<Vec<Lexeme>>; 4]>,
    form: Form,
    /// What to add to an offset in the definition to get the offset in this expansion.
    shift: u32,
    call: Span,
    output: Vec<Lexeme>,
}

impl Preprocessor<'_> {
    /// The replacement list, which may still hold placemarkers.
    pub(super) fn substitute(&mut self, definition: &Macro, arguments: &Arguments, call: Span) -> Vec<Lexeme> {
        let body = self.macros.body(definition);
        let Some(body_span) = body.first().zip(body.last()).map(|(first, last)| first.span.to(last.span)) else {
            return Vec::new();
        };
        let Some(start) = self.sources.add_expansion(definition.span, body_span, call) else {
            self.exceed(&limits::SOURCE_SIZE, call);
            return Vec::new();
        };
        let mut substitution = Substitution {
            arguments,
            expanded: SmallVec::from_elem(None, definition.parameters.len()),
            form: definition.form,
            shift: start - body_span.start,
            call,
            output: Vec::with_capacity(definition.body.len()),
        };
        self.substitute_run(definition.body, &mut substitution);
        substitution.output
    }

    fn substitute_run(&mut self, mut rest: Run, substitution: &mut Substitution) {
        let mut is_pasted = false;
        while rest.len() > 0 && !self.stopped {
            let token = self.macros.bodies[rest.start];
            if token.is(Punctuator::HashHash) {
                is_pasted = true;
                rest.start += 1;
                continue;
            }
            let first = substitution.output.len();
            rest.start = self.substitute_operand(rest, is_pasted, substitution);
            if substitution.output.len() == first {
                substitution.output.push(Lexeme::new(LexemeKind::Placemarker, substitution.call));
            }
            self.count_expansion(substitution.output.len() - first, substitution.call);
            if std::mem::take(&mut is_pasted) {
                self.paste_at(first, token, substitution);
            } else {
                let follows_empty = substitution.output[..first].last().is_some_and(is_spaced_placemarker);
                substitution.output[first].flags.set(Flags::SPACE_BEFORE, token.has_space() || follows_empty);
            }
        }
    }

    /// Adds what the first thing in `rest` stands for, and returns the index after that thing.
    fn substitute_operand(&mut self, rest: Run, is_raw: bool, substitution: &mut Substitution) -> usize {
        let mut token = self.macros.bodies[rest.start];
        token.span = Span::new(token.span.start + substitution.shift, token.span.end + substitution.shift);
        let after = Run { start: rest.start + 1, ..rest };
        match token.kind {
            LexemeKind::Parameter(index) => {
                let index = index as usize;
                if is_raw || after.len() > 0 && self.macros.bodies[after.start].is(Punctuator::HashHash) {
                    substitution.output.extend_from_slice(substitution.arguments.get(index));
                } else {
                    self.expand_argument(index, substitution);
                    substitution.output.extend(substitution.expanded[index].iter().flatten());
                }
            }
            LexemeKind::Punctuator(Punctuator::Hash) if substitution.form != Form::Object => {
                let first = substitution.output.len();
                let end = self.substitute_operand(after, true, substitution);
                let string = self.stringize(&substitution.output[first..], token.span);
                substitution.output.truncate(first);
                substitution.output.push(string);
                return end;
            }
            LexemeKind::Identifier(name) if name == self.words.va_opt && substitution.form == Form::Variadic => {
                let length = closing_parenthesis(&self.macros.bodies[after.start..after.end]);
                let close = after.start + length.expect("the definition was checked");
                let variadic = substitution.expanded.len() - 1;
                self.expand_argument(variadic, substitution);
                if substitution.expanded[variadic].iter().flatten().next().is_some() {
                    self.substitute_run(Run { start: after.start + 1, end: close }, substitution);
                }
                return close + 1;
            }
            _ => substitution.output.push(token),
        }
        after.start
    }

    fn expand_argument(&mut self, index: usize, substitution: &mut Substitution) {
        if substitution.expanded[index].is_none() {
            substitution.expanded[index] =
                Some(self.expand_alone(substitution.arguments.get(index), substitution.call));
        }
    }

    /// Joins `output[right]` to the token before it. `operand` is what followed the `##` in the definition.
    fn paste_at(&mut self, right: usize, operand: Lexeme, substitution: &mut Substitution) {
        let output = &mut substitution.output;
        let variadic = LexemeKind::Parameter((substitution.expanded.len() as u32).wrapping_sub(1));
        if substitution.form == Form::Variadic && operand.kind == variadic && output[right - 1].is(Punctuator::Comma) {
            // GNU C's `, ## __VA_ARGS__` pastes nothing. It removes the comma when there are no such arguments.
            if substitution.arguments.omits_variadic {
                output.remove(right - 1);
            }
        } else if let Some(joined) = self.paste(output[right - 1], output[right], substitution.call) {
            output[right - 1] = joined;
            output.remove(right);
        }
    }

    fn paste(&mut self, left: Lexeme, right: Lexeme, call: Span) -> Option<Lexeme> {
        let spacing = left.flags & Flags::SPACE_BEFORE;
        match (left.kind, right.kind) {
            (_, LexemeKind::Placemarker) => return Some(left),
            (LexemeKind::Placemarker, _) => {
                return Some(Lexeme { flags: (right.flags - Flags::SPACE_BEFORE) | spacing, ..right });
            }
            _ => {}
        }
        let text = [left.spelling(self.names), right.spelling(self.names)].concat();
        let length = text.len() as u32;
        self.count_expansion(text.len() / 4, call);
        let joined = Lexer::new(Arc::new(Text::new(text)), 0).next(self.names);
        if joined.span == Span::new(0, length) && !matches!(joined.kind, LexemeKind::End | LexemeKind::Other(_)) {
            return Some(Lexeme {
                kind: joined.kind,
                flags: (joined.flags & Flags::DIGRAPH) | spacing,
                span: left.span,
            });
        }
        let message =
            format!("pasting `{}` and `{}` does not give one token", left.text(self.names), right.text(self.names));
        self.report(kinds::INVALID_PASTE.at(call, message));
        None
    }

    fn stringize(&mut self, tokens: &[Lexeme], span: Span) -> Lexeme {
        let mut text = vec![b'"'];
        for token in tokens.iter().filter(|token| token.kind != LexemeKind::Placemarker) {
            if token.has_space() && text.len() > 1 {
                text.push(b' ');
            }
            let spelling = token.spelling(self.names);
            if spelling.iter().any(|&byte| byte == b'"' || byte == b'\'') {
                escape(spelling, &mut text);
            } else {
                text.extend_from_slice(spelling);
            }
            if !self.count_expansion(spelling.len() / 4, span) {
                break;
            }
        }
        // A stray backslash at the end would swallow the closing quote.
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            text.pop();
        }
        text.push(b'"');
        Lexeme::new(LexemeKind::String(self.names.intern(text)), span)
    }
}

fn is_spaced_placemarker(token: &Lexeme) -> bool {
    token.kind == LexemeKind::Placemarker && token.has_space()
}

/// Appends bytes as they must be written inside a string literal.
pub(super) fn escape(bytes: &[u8], output: &mut Vec<u8>) {
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => output.extend([b'\\', byte]),
            b'\n' => output.extend(b"\\n"),
            _ => output.push(byte),
        }
    }
}
