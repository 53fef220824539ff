//! The smallest parsers, which the rules are built from.
//!
//! [`token`] fails quietly, and suits a token that chooses between alternatives. [`require`] and [`expecting`]
//! also note what was missing, and the error message is made from those notes.

use chumsky::input::{InputRef, MapExtra};
use chumsky::prelude::*;

use super::state::Expected;
use super::{Extra, Rule, State, Tokens};
use crate::span::Span;
use crate::syntax::Identifier;
use crate::token::{Keyword, Punctuator, Token, TokenKind};

pub(crate) type Reader<'a, 'parse> = InputRef<'a, 'parse, Tokens<'a>, Extra<'a>>;

impl From<Punctuator> for TokenKind {
    fn from(punctuator: Punctuator) -> Self {
        Self::Punctuator(punctuator)
    }
}

impl From<Keyword> for TokenKind {
    fn from(keyword: Keyword) -> Self {
        Self::Keyword(keyword)
    }
}

/// A rule written as plain code, for the places where what comes next depends on what was just read.
pub(crate) fn rule<'a, T: 'a>(read: impl Fn(&mut Reader<'a, '_>) -> Result<T, EmptyErr> + 'a) -> Rule<'a, T> {
    custom(read).boxed()
}

/// The index of the next token.
pub(crate) fn position(input: &Reader<'_, '_>) -> usize {
    *input.cursor().inner()
}

/// Consumes the next token if it is this one.
pub(crate) fn accept(input: &mut Reader<'_, '_>, kind: impl Into<TokenKind>) -> bool {
    let found = input.peek().is_some_and(|token| token.kind == kind.into());
    if found {
        input.skip();
    }
    found
}

/// The span of the tokens consumed since `start`.
pub(crate) fn span_since(input: &mut Reader<'_, '_>, start: usize) -> Span {
    let end = position(input);
    cover(&input.state().tokens[start..end])
}

/// The span of the tokens that a `map_with` applies to.
pub(crate) fn span<'a>(extra: &mut MapExtra<'a, '_, Tokens<'a>, Extra<'a>>) -> Span {
    cover(extra.slice())
}

fn cover(tokens: &[Token]) -> Span {
    tokens.first().zip(tokens.last()).map_or(Span::NONE, |(first, last)| first.span.to(last.span))
}

/// One token, if `choose` makes something of it.
pub(crate) fn select_token<'a, T: 'a>(choose: impl Fn(Token) -> Option<T> + 'a) -> Rule<'a, T> {
    rule(move |input| input.next().and_then(&choose).ok_or_else(EmptyErr::default))
}

pub(crate) fn token<'a>(kind: impl Into<TokenKind>) -> Rule<'a, ()> {
    exactly(kind.into(), false)
}

pub(crate) fn require<'a>(kind: impl Into<TokenKind>) -> Rule<'a, ()> {
    exactly(kind.into(), true)
}

fn exactly<'a>(kind: TokenKind, required: bool) -> Rule<'a, ()> {
    rule(move |input| {
        let start = position(input);
        match accept(input, kind) {
            true => Ok(()),
            false if required => Err(input.state().expect(start, Expected::Token(kind))),
            false => Err(EmptyErr::default()),
        }
    })
}

/// Says that `phrase` was expected, if the parser fails at its first token.
pub(crate) fn expecting<'a, T: 'a>(phrase: &'static str, parser: Rule<'a, T>) -> Rule<'a, T> {
    rule(move |input| {
        let start = position(input);
        input.parse(&parser).map_err(|_| input.state().expect(start, Expected::Phrase(phrase)))
    })
}

/// Tries the parser only if `test` holds at the position of the next token.
pub(crate) fn when<'a, T: 'a>(test: fn(&State<'a>, usize) -> bool, parser: Rule<'a, T>) -> Rule<'a, T> {
    rule(move |input| {
        let start = position(input);
        if test(input.state(), start) { input.parse(&parser) } else { Err(EmptyErr::default()) }
    })
}

/// Forgets the names that the parser declares, once it is done.
pub(crate) fn scoped<'a, T: 'a>(parser: Rule<'a, T>) -> Rule<'a, T> {
    rule(move |input| {
        let mark = input.state().open_scope();
        let result = input.parse(&parser);
        input.state().close_scope(mark);
        result
    })
}

pub(crate) fn identifier<'a>() -> Rule<'a, Identifier> {
    select_token(|token| match token.kind {
        TokenKind::Identifier(name) => Some(Identifier { name, span: token.span }),
        _ => None,
    })
}

pub(crate) fn require_identifier<'a>() -> Rule<'a, Identifier> {
    expecting("a name", identifier())
}

/// An identifier or a keyword.
pub(crate) fn word<'a>() -> Rule<'a, Identifier> {
    select_token(|token| Some(Identifier { name: token.kind.word()?, span: token.span }))
}

/// "(" parser ")", where the parenthesis is the only way to go on.
pub(crate) fn parenthesized<'a, T: 'a>(parser: Rule<'a, T>) -> Rule<'a, T> {
    parser.delimited_by(require(Punctuator::LeftParen), require(Punctuator::RightParen)).boxed()
}

/// item ("," item)*
pub(crate) fn comma_separated<'a, T: 'a>(item: Rule<'a, T>) -> Rule<'a, Vec<T>> {
    item.separated_by(token(Punctuator::Comma)).at_least(1).collect().boxed()
}

/// (item ("," item)*)? ")"
pub(crate) fn list_until_parenthesis<'a, T: 'a>(item: Rule<'a, T>) -> Rule<'a, Vec<T>> {
    let empty = token(Punctuator::RightParen).map(|()| Vec::new());
    empty.or(comma_separated(item).then_ignore(require(Punctuator::RightParen))).boxed()
}
