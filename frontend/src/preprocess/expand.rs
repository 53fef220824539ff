//! Finds macro calls and rescans their replacements (C17 6.10.3).
//!
//! A replacement goes on the `pending` stack above an `EndOfMacro` marker. Until the marker is popped the macro is
//! "being replaced", and any mention of it is painted, so that it is never expanded. This is what ends recursion.

use smallvec::SmallVec;

use super::define::{Form, Macro};
use super::{Preprocessor, kinds, limits};
use crate::lex::{Flags, Lexeme, LexemeKind};
use crate::name::Name;
use crate::span::Span;
use crate::token::Punctuator;

/// The arguments of one call, as written.
#[derive(Default)]
pub(super) struct Arguments {
    tokens: Vec<Lexeme>,
    ends: SmallVec<[usize; 4]>,
    /// Whether the call has nothing for `...`, not even an empty argument.
    pub omits_variadic: bool,
}

impl Arguments {
    pub(super) fn get(&self, index: usize) -> &[Lexeme] {
        &self.tokens[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

impl Preprocessor<'_> {
    pub(super) fn next_expanded(&mut self) -> Lexeme {
        loop {
            let token = self.next_unexpanded();
            let Some(name) = token.identifier().filter(|_| !token.flags.contains(Flags::PAINTED)) else { return token };
            let Some(&definition) = self.macros.get(name) else { return token };
            match definition.form {
                Form::Object => self.replace(token, name, &definition, &Arguments::default(), token.span),
                Form::Function | Form::Variadic if self.next_is_left_parenthesis() => {
                    self.call(token, name, &definition)
                }
                Form::Function | Form::Variadic => return token,
                Form::Builtin(builtin) => {
                    if let Some(value) = self.expand_builtin(builtin, token) {
                        return value;
                    }
                }
            }
        }
    }

    pub(super) fn next_unexpanded(&mut self) -> Lexeme {
        while !self.stopped {
            let Some(mut token) = self.pending.pop().or_else(|| self.next_from_file()) else { continue };
            match token.kind {
                LexemeKind::EndOfMacro(name) => {
                    self.macros.set_being_replaced(name, false);
                    continue;
                }
                // The end stays, however often it is read, until `in_isolation` removes it.
                LexemeKind::End => self.pending.push(token),
                LexemeKind::Identifier(name) if self.macros.is_being_replaced(name) => token.flags |= Flags::PAINTED,
                _ => {}
            }
            token.flags |= std::mem::replace(&mut self.carried, Flags::empty());
            return token;
        }
        Lexeme::new(LexemeKind::End, self.end)
    }

    /// Expands a list as if nothing came after it.
    pub(super) fn expand_alone(&mut self, tokens: &[Lexeme], span: Span) -> Vec<Lexeme> {
        self.in_isolation(tokens, span, |this| {
            let mut expanded = Vec::with_capacity(tokens.len());
            loop {
                match this.next_expanded() {
                    Lexeme { kind: LexemeKind::End, .. } => return expanded,
                    token => expanded.push(token),
                }
            }
        })
    }

    /// Lets `read` see `tokens`, and then an `End` at `span`. What it leaves unread is dropped.
    pub(super) fn in_isolation<T>(&mut self, tokens: &[Lexeme], span: Span, read: impl FnOnce(&mut Self) -> T) -> T {
        let (height, carried) = (self.pending.len(), std::mem::replace(&mut self.carried, Flags::empty()));
        self.pending.push(Lexeme::new(LexemeKind::End, span));
        self.pending.extend(tokens.iter().rev());
        self.isolation_depth += 1;
        self.is_within(&limits::ARGUMENT_DEPTH, self.isolation_depth, span);
        let result = read(self);
        while self.next_unexpanded().kind != LexemeKind::End {}
        self.isolation_depth -= 1;
        self.pending.truncate(height);
        self.carried = carried;
        result
    }

    /// Looks ahead without obeying a directive or leaving the file.
    fn next_is_left_parenthesis(&mut self) -> bool {
        while let Some(&token) = self.pending.last() {
            let LexemeKind::EndOfMacro(name) = token.kind else { return token.is(Punctuator::LeftParen) };
            self.macros.set_being_replaced(name, false);
            self.pending.pop();
        }
        self.open_files.last_mut().is_some_and(|file| file.lexer.next_is_left_parenthesis())
    }

    fn call(&mut self, token: Lexeme, name: Name, definition: &Macro) {
        let Some((mut arguments, close)) = self.read_arguments(definition) else {
            let message = format!("the call of macro `{}` has no closing `)`", self.names.text(name));
            return self.report(kinds::UNTERMINATED_MACRO_CALL.at(token.span, message));
        };
        let span = token.span.to(close);
        let (wanted, given) = (definition.parameters.len(), arguments.ends.len());
        let is_variadic = definition.form == Form::Variadic;
        arguments.omits_variadic = is_variadic && (given + 1 == wanted || wanted == 1 && arguments.tokens.is_empty());
        if given == wanted || arguments.omits_variadic || wanted == 0 && given == 1 && arguments.tokens.is_empty() {
            arguments.ends.resize(wanted, arguments.tokens.len());
            return self.replace(token, name, definition, &arguments, span);
        }
        let (at_least, wanted) = if is_variadic { ("at least ", wanted - 1) } else { ("", wanted) };
        let plural = if wanted == 1 { "" } else { "s" };
        let message =
            format!("macro `{}` takes {at_least}{wanted} argument{plural}, not {given}", self.names.text(name));
        self.report(kinds::MACRO_ARGUMENT_COUNT.at(span, message).related(definition.span, "defined here"));
        // Leaving the name behind lets the parser see an operand where it expects one.
        self.pending.push(Lexeme { flags: token.flags | Flags::PAINTED, ..token });
    }

    /// Reads from `(` to `)`, and returns the span of the latter.
    fn read_arguments(&mut self, definition: &Macro) -> Option<(Arguments, Span)> {
        let most_commas = if definition.form == Form::Variadic { definition.parameters.len() - 1 } else { usize::MAX };
        let mut arguments = Arguments::default();
        let (mut depth, mut in_pragma) = (0_usize, false);
        self.next_unexpanded();
        loop {
            let token = self.next_unexpanded();
            match token.kind {
                LexemeKind::End => return None,
                LexemeKind::PragmaEnd if !in_pragma => {
                    self.pending.push(token);
                    return None;
                }
                LexemeKind::PragmaStart(_) | LexemeKind::PragmaEnd => in_pragma = !in_pragma,
                _ if in_pragma => {}
                LexemeKind::Punctuator(Punctuator::LeftParen) => depth += 1,
                LexemeKind::Punctuator(Punctuator::RightParen) if depth > 0 => depth -= 1,
                LexemeKind::Punctuator(Punctuator::RightParen) => {
                    arguments.ends.push(arguments.tokens.len());
                    return self.count_expansion(arguments.tokens.len(), token.span).then_some((arguments, token.span));
                }
                LexemeKind::Punctuator(Punctuator::Comma) if depth == 0 && arguments.ends.len() < most_commas => {
                    arguments.ends.push(arguments.tokens.len());
                    continue;
                }
                _ => {}
            }
            arguments.tokens.push(token);
        }
    }

    fn replace(&mut self, token: Lexeme, name: Name, definition: &Macro, arguments: &Arguments, call: Span) {
        let replacement = self.substitute(definition, arguments, call);
        self.pending.push(Lexeme::new(LexemeKind::EndOfMacro(name), call));
        self.pending.extend(replacement.iter().rev().filter(|token| token.kind != LexemeKind::Placemarker));
        self.macros.set_being_replaced(name, true);
        self.carried = token.flags & Flags::SPACE_BEFORE;
    }
}
