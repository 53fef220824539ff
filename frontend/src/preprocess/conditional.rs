//! `#if` and its kin: chooses one branch and skips the others. Also recognises include guards.

use super::include::Guard;
use super::{Preprocessor, kinds};
use crate::lex::Lexeme;
use crate::name::Name;
use crate::span::Span;
use crate::token::Punctuator;

/// An `#if` whose `#endif` is still to come.
pub(super) struct Conditional {
    pub opening: Span,
    otherwise: Option<Span>,
}

impl Preprocessor<'_> {
    pub(super) fn open_if(&mut self, span: Span) {
        let line = self.rest_of_line();
        let guard = self.negated_defined(&line);
        let is_true = self.condition(&line, span);
        self.open_conditional(span, is_true, guard);
    }

    pub(super) fn open_ifdef(&mut self, span: Span, wants_defined: bool) {
        let (name, is_true) = self.test_definition(span, wants_defined);
        self.open_conditional(span, is_true, name.filter(|_| !wants_defined));
    }

    /// `#elif` or `#else` after the branch that was taken: everything up to `#endif` is skipped.
    pub(super) fn end_taken_branch(&mut self, span: Span, is_else: bool) {
        if self.start_branch(span, is_else) {
            self.skip_branches(false);
        }
    }

    pub(super) fn close_conditional(&mut self, span: Span) {
        let file = self.file();
        if file.conditionals.pop().is_none() {
            return self.report(kinds::UNBALANCED_CONDITIONAL.at(span, "`#endif` has no `#if`"));
        }
        if let (Guard::Inside(name), []) = (file.guard, &file.conditionals[..]) {
            file.guard = Guard::After(name);
        }
        self.expect_end_of_line();
    }

    fn open_conditional(&mut self, opening: Span, is_true: bool, guard: Option<Name>) {
        let file = self.file();
        match (file.guard, guard) {
            (Guard::Before, Some(name)) => file.guard = Guard::Inside(name),
            _ => file.note_content(),
        }
        file.conditionals.push(Conditional { opening, otherwise: None });
        if !is_true {
            self.skip_branches(true);
        }
    }

    /// Skips to the `#endif`, or if `may_take` allows it, to the first branch whose condition holds.
    fn skip_branches(&mut self, may_take: bool) {
        let mut depth = 0_usize;
        while let Some(hash) = self.open_files.last_mut().and_then(|file| file.lexer.skip_to_directive(self.names)) {
            let Some(word) = self.next_in_line() else { continue };
            let span = hash.span.to(word.span);
            let is_taken = match word.spelling(self.names) {
                b"if" | b"ifdef" | b"ifndef" => {
                    depth += 1;
                    false
                }
                b"endif" if depth == 0 => return self.close_conditional(span),
                b"endif" => {
                    depth -= 1;
                    false
                }
                _ if depth > 0 => false,
                b"else" => self.start_branch(span, true) && may_take,
                b"elif" => {
                    self.start_branch(span, false) && may_take && {
                        let line = self.rest_of_line();
                        self.condition(&line, span)
                    }
                }
                b"elifdef" => self.start_branch(span, false) && may_take && self.test_definition(span, true).1,
                b"elifndef" => self.start_branch(span, false) && may_take && self.test_definition(span, false).1,
                _ => false,
            };
            if is_taken {
                return;
            }
        }
    }

    /// Notes an `#elif` or `#else`. Returns false if there is no `#if` for it.
    fn start_branch(&mut self, span: Span, is_else: bool) -> bool {
        let directive = if is_else { "#else" } else { "#elif" };
        let file = self.file();
        if file.conditionals.len() == 1 {
            file.guard = Guard::None;
        }
        let Some(conditional) = file.conditionals.last_mut() else {
            self.report(kinds::UNBALANCED_CONDITIONAL.at(span, format!("`{directive}` has no `#if`")));
            return false;
        };
        if let Some(earlier) = conditional.otherwise {
            let diagnostic = kinds::UNBALANCED_CONDITIONAL.at(span, format!("`{directive}` comes after `#else`"));
            self.report(diagnostic.related(earlier, "this must be the last branch"));
        } else if is_else {
            conditional.otherwise = Some(span);
            self.expect_end_of_line();
        }
        true
    }

    fn test_definition(&mut self, span: Span, wants_defined: bool) -> (Option<Name>, bool) {
        let Some((name, _)) = self.macro_name(span) else { return (None, false) };
        self.expect_end_of_line();
        (Some(name), self.macros.get(name).is_some() == wants_defined)
    }

    /// The `X` of `!defined X` or `!defined(X)`, which can guard a header as well as `#ifndef X` can.
    fn negated_defined(&self, line: &[Lexeme]) -> Option<Name> {
        let [bang, defined, operand @ ..] = line else { return None };
        let name = match operand {
            [name] => name,
            [open, name, close] if open.is(Punctuator::LeftParen) && close.is(Punctuator::RightParen) => name,
            _ => return None,
        };
        name.identifier().filter(|_| bang.is(Punctuator::Bang) && defined.identifier() == Some(self.words.defined))
    }
}
