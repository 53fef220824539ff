//! The grammar of the pragmas that reach the parser.

use chumsky::prelude::*;

use super::primitives::*;
use super::{Grammar, Rule};
use crate::syntax::{Directive, Pack, StatementKind};
use crate::token::{Pragma, Token, TokenKind};

/// A pragma among external declarations.
pub(super) fn at_file_scope<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    pack().map(StatementKind::Pack).or(directive(grammar)).boxed()
}

/// A pragma among statements.
pub(super) fn in_block<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    pack().map(StatementKind::Pack).or(directive(grammar)).boxed()
}

/// directive = "#pragma omp" token* end-of-line
fn directive<'a>(_grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    line(Pragma::OpenMp)
        .map_with(|_, extra| StatementKind::Directive(Box::new(Directive { span: span(extra) })))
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
