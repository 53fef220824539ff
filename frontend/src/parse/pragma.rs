//! The grammar of the pragmas that reach the parser.

use chumsky::prelude::*;

use super::primitives::*;
use super::{Grammar, Rule};
use crate::directives;
use crate::syntax::{PragmaLine, StatementKind};
use crate::token::{Pragma, Token, TokenKind};

/// A pragma among external declarations.
pub(super) fn at_file_scope<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    for_checker().map(StatementKind::Pragma).or(directive(grammar, false)).boxed()
}

/// A pragma among statements.
pub(super) fn in_block<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    for_checker().map(StatementKind::Pragma).or(directive(grammar, true)).boxed()
}

fn directive<'a>(grammar: &Grammar<'a>, in_function: bool) -> Rule<'a, StatementKind> {
    directives::grammar::directive(grammar, in_function)
        .map(|written| StatementKind::Directive(Box::new(written)))
        .boxed()
}

/// pragma = ("#pragma pack" | "#pragma weak" | "#pragma GCC visibility") token* end-of-line
pub(super) fn for_checker<'a>() -> Rule<'a, PragmaLine> {
    let one = |pragma| line(pragma).map_with(move |tokens, extra| PragmaLine { pragma, tokens, span: span(extra) });
    choice([Pragma::Pack, Pragma::Weak, Pragma::Visibility].map(one)).boxed()
}

fn line<'a>(pragma: Pragma) -> Rule<'a, Vec<Token>> {
    let rest = select_token(|token| (token.kind != TokenKind::PragmaEnd).then_some(token)).repeated().collect();
    rest.delimited_by(token(TokenKind::PragmaStart(pragma)), require(TokenKind::PragmaEnd)).boxed()
}
