//! The grammar of the pragmas that reach the parser.

use chumsky::prelude::*;

use super::primitives::*;
use super::{Grammar, Rule};
use crate::directives;
use crate::syntax::{Pack, StatementKind};
use crate::token::{Pragma, Token, TokenKind};

/// A pragma among external declarations.
pub(super) fn at_file_scope<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    pack().map(StatementKind::Pack).or(directive(grammar, false)).boxed()
}

/// A pragma among statements.
pub(super) fn in_block<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    pack().map(StatementKind::Pack).or(directive(grammar, true)).boxed()
}

fn directive<'a>(grammar: &Grammar<'a>, in_function: bool) -> Rule<'a, StatementKind> {
    directives::grammar::directive(grammar, in_function)
        .map(|written| StatementKind::Directive(Box::new(written)))
        .boxed()
}

/// pack = "#pragma pack" token* end-of-line
pub(super) fn pack<'a>() -> Rule<'a, Pack> {
    line(Pragma::Pack).map_with(|tokens, extra| Pack { tokens, span: span(extra) }).boxed()
}

fn line<'a>(pragma: Pragma) -> Rule<'a, Vec<Token>> {
    let rest = select_token(|token| (token.kind != TokenKind::PragmaEnd).then_some(token)).repeated().collect();
    rest.delimited_by(token(TokenKind::PragmaStart(pragma)), require(TokenKind::PragmaEnd)).boxed()
}
