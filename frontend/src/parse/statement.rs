//! The grammar of statements. A declaration is read wherever a statement is, and the checker says where it may stand.

use chumsky::prelude::*;

use super::primitives::*;
use super::{Grammar, Rule, State, declaration, expression, pragma, recovery};
use crate::syntax::*;
use crate::token::Punctuator::*;
use crate::token::{Keyword, TokenKind};

/// block = "{" statement* "}". The caller opens the scope, which a function's body shares with its parameters.
pub(super) fn block<'a>(grammar: &Grammar<'a>) -> Rule<'a, Vec<Statement>> {
    let item = grammar.statement.rule().or(spanned(recovery::skip_item().map(StatementKind::Error).boxed()));
    let items = when(|state, at| !state.is_at(at, RightBrace), item.boxed()).repeated().collect();
    items.delimited_by(require(LeftBrace), require(RightBrace)).boxed()
}

/// statement = labeled | declaration | block | selection | iteration | jump | asm | pragma | expression? ";"
pub(super) fn statement<'a>(grammar: &Grammar<'a>) -> Rule<'a, Statement> {
    let (declaration, labeled, simple) = (grammar.declaration.rule(), spanned(labeled(grammar)), simple(grammar));
    let block = spanned(scoped(grammar.block.rule()).map(StatementKind::Block).boxed());
    let keyworded = spanned(keyworded(grammar));
    let statement = rule(move |input| {
        let at = position(input);
        let state = input.state();
        let alternative = match state.kind_at(at) {
            _ if starts_label(state, at) => &labeled,
            _ if state.starts_declaration(at) => &declaration,
            Some(TokenKind::Punctuator(LeftBrace)) => &block,
            Some(TokenKind::PragmaStart(_)) => &keyworded,
            Some(TokenKind::Keyword(keyword)) if starts_statement(keyword) => &keyworded,
            _ => &simple,
        };
        input.parse(alternative)
    });
    expecting("a statement", statement)
}

fn starts_statement(keyword: Keyword) -> bool {
    use Keyword::*;
    matches!(keyword, If | Switch | While | Do | For | Goto | Break | Continue | Return | Asm | Label | StaticAssert)
}

fn starts_label(state: &State<'_>, position: usize) -> bool {
    match state.kind_at(position) {
        Some(TokenKind::Keyword(Keyword::Case | Keyword::Default)) => true,
        Some(TokenKind::Identifier(_)) => state.is_at(position + 1, Colon),
        _ => false,
    }
}

/// The statements that start with a keyword or a pragma of their own.
fn keyworded<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let local_labels = comma_separated(require_identifier()).delimited_by(token(Keyword::Label), require(Semicolon));
    choice([
        scoped(if_statement(grammar)),
        scoped(for_statement(grammar)),
        jump(grammar),
        scoped(while_statement(grammar)),
        scoped(do_statement(grammar)),
        scoped(switch_statement(grammar)),
        pragma::in_block(grammar),
        asm(grammar),
        declaration::static_assert(grammar).map(|assertion| StatementKind::StaticAssert(Box::new(assertion))).boxed(),
        local_labels.map(StatementKind::LocalLabels).boxed(),
    ])
    .boxed()
}

/// expression? ";"
fn simple<'a>(grammar: &Grammar<'a>) -> Rule<'a, Statement> {
    let expression = grammar.expression.rule().then_ignore(require(Semicolon)).map(StatementKind::Expression);
    spanned(token(Semicolon).to(StatementKind::Empty).or(expression).boxed())
}

/// labeled = (identifier ":" attributes | "case" conditional ("..." conditional)? ":" | "default" ":")+ statement?
fn labeled<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let named = identifier().then_ignore(token(Colon)).then(grammar.attributes.rule());
    let case = declaration::range(grammar).delimited_by(token(Keyword::Case), require(Colon));
    let label = choice([
        named.map(|(name, attributes)| Label::Named(name, attributes)).boxed(),
        case.map(|(low, high)| Label::Case { low, high }).boxed(),
        token(Keyword::Default).then(require(Colon)).to(Label::Default).boxed(),
    ]);
    let labels = label.map_with(|label, extra| (label, span(extra))).repeated().at_least(1).collect();
    let statement = when(|state, at| !starts_label(state, at), grammar.statement.rule());
    let body = token(RightBrace).rewind().to(None).or(statement.map(|body| Some(Box::new(body))));
    labels.then(body).map(|(labels, body)| StatementKind::Labeled { labels, body }).boxed()
}

/// branch ("else" branch)* ("else" statement)?, where branch = "if" "(" expression ")" statement
fn if_statement<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let branch = headed(grammar, Keyword::If);
    let branch = branch.map_with(|(condition, body), extra| Branch { condition, body, span: span(extra) });
    let branches = branch.separated_by(token(Keyword::Else)).at_least(1).collect().boxed();
    let last = when(|state, at| !state.is_at(at, Keyword::If), grammar.statement.rule());
    // An `else` must be followed by its statement, or an outer `if` would try the same text again.
    let no_else = when(|state, at| !state.is_at(at, Keyword::Else), empty().to(None).boxed());
    let otherwise = no_else.or(token(Keyword::Else).ignore_then(last).map(|body| Some(Box::new(body))));
    branches.then(otherwise).map(|(branches, otherwise)| StatementKind::If { branches, otherwise }).boxed()
}

/// "switch" "(" expression ")" statement
fn switch_statement<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    headed(grammar, Keyword::Switch).map(|(value, body)| StatementKind::Switch { value, body: Box::new(body) }).boxed()
}

/// "while" "(" expression ")" statement
fn while_statement<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let parts = headed(grammar, Keyword::While);
    parts.map(|(condition, body)| StatementKind::While { condition, body: Box::new(body) }).boxed()
}

/// keyword "(" expression ")" statement
fn headed<'a>(grammar: &Grammar<'a>, keyword: Keyword) -> Rule<'a, (Expr, Statement)> {
    token(keyword).ignore_then(parenthesized(grammar.expression.rule())).then(grammar.statement.rule()).boxed()
}

/// "do" statement "while" "(" expression ")" ";"
fn do_statement<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let condition = parenthesized(grammar.expression.rule()).delimited_by(require(Keyword::While), require(Semicolon));
    let parts = token(Keyword::Do).ignore_then(grammar.statement.rule()).then(condition);
    parts.map(|(body, condition)| StatementKind::DoWhile { body: Box::new(body), condition }).boxed()
}

/// "for" "(" (declaration | expression? ";") expression? ";" expression? ")" statement
fn for_statement<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let init = when(State::starts_declaration, grammar.declaration.rule())
        .or(when(|state, at| !state.starts_declaration(at), simple(grammar)));
    let condition = grammar.expression.rule().or_not().then_ignore(require(Semicolon));
    let header = parenthesized(init.then(condition).then(grammar.expression.rule().or_not()).boxed());
    let parts = token(Keyword::For).ignore_then(header).then(grammar.statement.rule());
    let build = |(((init, condition), step), body)| StatementKind::For(Box::new(For { init, condition, step, body }));
    parts.map(build).boxed()
}

/// jump = ("return" expression? | "break" | "continue" | "goto" identifier | "goto" "*" expression) ";"
fn jump<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let computed = token(Star).ignore_then(grammar.expression.rule()).map(StatementKind::ComputedGoto);
    let jump = choice([
        token(Keyword::Return).ignore_then(grammar.expression.rule().or_not()).map(StatementKind::Return).boxed(),
        token(Keyword::Break).to(StatementKind::Break).boxed(),
        token(Keyword::Continue).to(StatementKind::Continue).boxed(),
        token(Keyword::Goto).ignore_then(computed.or(require_identifier().map(StatementKind::Goto))).boxed(),
    ]);
    jump.then_ignore(require(Semicolon)).boxed()
}

/// asm     = "asm" ("volatile" | "inline" | "goto")* "(" string+ (":" (operand ("," operand)*)?)* ")" ";"
/// operand = ("[" identifier "]")? string+ ("(" expression ")")? | identifier
pub(super) fn asm<'a>(grammar: &Grammar<'a>) -> Rule<'a, StatementKind> {
    let name = require_identifier().delimited_by(token(LeftBracket), require(RightBracket)).or_not();
    let label = expression::spanned(identifier().map(|label| ExprKind::Identifier(label.name)).boxed());
    let value = grammar.expression.rule().delimited_by(token(LeftParen), require(RightParen)).or_not();
    let operand = name.ignore_then(expression::string().or(label)).then(value);
    let operand = operand.map(|(constraint, value)| AsmOperand { constraint, value }).boxed();
    let sections = token(Colon).ignore_then(operand.separated_by(token(Comma)).collect()).boxed().repeated().collect();
    let inside = expecting("a string", expression::string()).then(sections);
    let qualifiers = choice([Keyword::Volatile, Keyword::Inline, Keyword::Goto].map(token)).repeated();
    parenthesized(inside.boxed())
        .delimited_by(token(Keyword::Asm).then(qualifiers), require(Semicolon))
        .map(|(template, sections)| StatementKind::Asm(Box::new(Asm { template, sections })))
        .boxed()
}

pub(super) fn spanned<'a>(parser: Rule<'a, StatementKind>) -> Rule<'a, Statement> {
    parser.map_with(|kind, extra| Statement { kind, span: span(extra) }).boxed()
}
