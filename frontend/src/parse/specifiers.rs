//! The grammar of declaration specifiers: keywords, `struct`, `enum`, `typeof` and attributes.

use chumsky::prelude::*;

use super::primitives::*;
use super::state::Meaning;
use super::{Grammar, Rule, State, declaration, expression, pragma, recovery};
use crate::syntax::*;
use crate::token::Punctuator::*;
use crate::token::{Keyword, TokenKind};

/// specifiers = (keyword | typedef-name | type-specifier | alignment | attributes)*
///
/// Once there is a type, a typedef name is no longer a specifier but the name being declared.
pub(super) fn specifiers<'a>(grammar: &Grammar<'a>) -> Rule<'a, Specifiers> {
    let (type_specifier, alignment) = (type_specifier(grammar), alignment(grammar));
    let attributes = grammar.attributes.rule();
    rule(move |input| {
        let start = position(input);
        let mut specifiers = Specifiers::default();
        let mut has_type = false;
        loop {
            let at = position(input);
            let state = input.state();
            let names_type = match state.kind_at(at) {
                Some(TokenKind::Identifier(name))
                    if !has_type && (state.is_typedef(name) || state.is_unknown_type(at)) =>
                {
                    true
                }
                Some(TokenKind::Keyword(keyword)) => match role(keyword) {
                    Some(Role::Type) if keyword != Keyword::Atomic || state.is_at(at + 1, LeftParen) => true,
                    Some(Role::BasicType) if specifiers.ty.as_deref().is_some_and(has_body) => break,
                    Some(Role::Alignment) => {
                        specifiers.alignments.push(input.parse(&alignment)?);
                        false
                    }
                    Some(Role::Attribute) => {
                        specifiers.attributes.extend(input.parse(&attributes)?);
                        false
                    }
                    Some(role) => {
                        has_type |= role == Role::BasicType;
                        specifiers.keywords.push(keyword);
                        input.skip();
                        false
                    }
                    None => break,
                },
                _ => break,
            };
            if names_type {
                // A second type is most often the next declaration, after a forgotten semicolon.
                if has_type {
                    break;
                }
                has_type = true;
                specifiers.ty = Some(Box::new(input.parse(&type_specifier)?));
            }
        }
        specifiers.span = span_since(input, start);
        Ok(specifiers)
    })
}

fn has_body(specifier: &TypeSpecifier) -> bool {
    use TypeSpecifier::{Enum, Record};
    matches!(specifier, Record { tagged: Tagged { body: Some(_), .. }, .. } | Enum(Tagged { body: Some(_), .. }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    BasicType,
    /// Starts a `TypeSpecifier`.
    Type,
    Alignment,
    Attribute,
    Other,
}

fn role(keyword: Keyword) -> Option<Role> {
    use Keyword::*;
    Some(match keyword {
        Void | Bool | Char | Short | Int | Long | Int128 | Signed | Unsigned | Float | Double | Complex | Imaginary
        | Float32 | Float32x | Float64 | Float64x | Float128 | BuiltinVaList | AutoType => Role::BasicType,
        Struct | Union | Enum | Typeof | Atomic => Role::Type,
        Alignas => Role::Alignment,
        Attribute => Role::Attribute,
        Typedef | Extern | Static | Auto | Register | ThreadLocal | Const | Volatile | Restrict | Inline | Noreturn
        | Extension => Role::Other,
        _ => return None,
    })
}

/// Whether specifiers may start with this keyword.
pub(super) fn starts(keyword: Keyword) -> bool {
    role(keyword).is_some()
}

pub(super) fn is_basic_type(keyword: Keyword) -> bool {
    role(keyword) == Some(Role::BasicType)
}

/// type-specifier = typedef-name | record | enumeration | "typeof" "(" (type-name | expression) ")"
///                | "_Atomic" "(" type-name ")"
fn type_specifier<'a>(grammar: &Grammar<'a>) -> Rule<'a, TypeSpecifier> {
    let operand = type_or(grammar, TypeSpecifier::TypeofType, grammar.expression.rule(), TypeSpecifier::TypeofExpr);
    choice([
        identifier().map(TypeSpecifier::TypedefName).boxed(),
        record(grammar),
        enumeration(grammar),
        token(Keyword::Typeof).ignore_then(operand).boxed(),
        token(Keyword::Atomic).ignore_then(parenthesized(grammar.type_name.rule())).map(TypeSpecifier::Atomic).boxed(),
    ])
    .boxed()
}

/// alignment = "_Alignas" "(" (type-name | conditional) ")"
fn alignment<'a>(grammar: &Grammar<'a>) -> Rule<'a, Expr> {
    let of_type = |ty: TypeName| Expr { span: ty.span, kind: ExprKind::AlignofType(Box::new(ty)) };
    token(Keyword::Alignas).ignore_then(type_or(grammar, of_type, grammar.conditional.rule(), |value| value)).boxed()
}

/// "(" (type-name | expression) ")"
fn type_or<'a, T: 'a>(
    grammar: &Grammar<'a>,
    from_type: fn(TypeName) -> T,
    expression: Rule<'a, Expr>,
    from_expression: fn(Expr) -> T,
) -> Rule<'a, T> {
    let ty = when(State::starts_type_name, grammar.type_name.rule()).map(from_type);
    let expression = when(|state, at| !state.starts_type_name(at), expression).map(from_expression);
    parenthesized(ty.or(expression).boxed())
}

/// record = ("struct" | "union") attributes identifier? ("{" (member | ";")* "}" attributes)?
fn record<'a>(grammar: &Grammar<'a>) -> Rule<'a, TypeSpecifier> {
    let semicolons = || token(Semicolon).repeated();
    let member = member(grammar).or(recovery::skip_item().map(Member::Error)).then_ignore(semicolons());
    let members = semicolons().ignore_then(member.boxed().repeated().collect());
    let is_union = token(Keyword::Struct).to(false).or(token(Keyword::Union).to(true));
    let record = is_union.then(tagged(grammar, members.boxed()));
    record.map(|(is_union, tagged)| TypeSpecifier::Record { is_union, tagged }).boxed()
}

/// member = specifiers (field ("," field)*)? ";" | static-assert | pack
/// field  = declarator attributes | declarator? ":" conditional attributes
fn member<'a>(grammar: &Grammar<'a>) -> Rule<'a, Member> {
    let width = token(Colon).ignore_then(grammar.conditional.rule()).or_not();
    let unnamed = when(|state, at| state.is_at(at, Colon), empty().to(Declarator::default()).boxed());
    let field = unnamed.or(grammar.declarator.rule()).then(width).then(grammar.attributes.rule()).map(
        |((mut declarator, width), attributes)| {
            declarator.attributes.extend(attributes);
            (declarator, width)
        },
    );
    let none = when(|state, at| state.is_at(at, Semicolon), empty().to(Vec::new()).boxed());
    // GNU C lets the last member go without its semicolon.
    let end = require(Semicolon).or(token(RightBrace).rewind());
    let fields = when(State::starts_declaration, grammar.specifiers.rule())
        .then(none.or(comma_separated(field.boxed())))
        .then_ignore(end)
        .map(|(specifiers, declarators)| Member::Fields { specifiers, declarators });
    let assertion = declaration::static_assert(grammar).map(Member::StaticAssert);
    expecting(
        "a member",
        choice([fields.boxed(), assertion.boxed(), pragma::for_checker().map(Member::Pragma).boxed()]).boxed(),
    )
}

/// enumeration = "enum" attributes identifier? ("{" enumerator ("," enumerator)* ","? "}" attributes)?
/// enumerator  = identifier attributes ("=" conditional)?
fn enumeration<'a>(grammar: &Grammar<'a>) -> Rule<'a, TypeSpecifier> {
    let name = require_identifier().then_ignore(grammar.attributes.rule());
    let value = token(Equal).ignore_then(grammar.conditional.rule()).or_not();
    let enumerator = name.then(value).validate(|(name, value), extra, _| {
        extra.state().declare(name.name, Meaning::Ordinary);
        Enumerator { name, value }
    });
    let enumerators = comma_separated(enumerator.boxed()).then_ignore(token(Comma).or_not());
    token(Keyword::Enum).ignore_then(tagged(grammar, enumerators.boxed())).map(TypeSpecifier::Enum).boxed()
}

/// attributes identifier? ("{" body "}" attributes)?, with at least the tag or the body.
fn tagged<'a, T: 'a>(grammar: &Grammar<'a>, body: Rule<'a, Vec<T>>) -> Rule<'a, Tagged<T>> {
    let body = expecting("a tag or `{`", body.delimited_by(token(LeftBrace), require(RightBrace)).boxed());
    let (attribute_list, tag) = (grammar.attributes.rule(), identifier().or_not());
    rule(move |input| {
        let keyword = position(input) - 1;
        let mut attributes = input.parse(&attribute_list)?;
        let tag = input.parse(&tag)?;
        let span = span_since(input, keyword);
        if tag.is_some() && input.peek().is_none_or(|token| token.kind != LeftBrace.into()) {
            return Ok(Tagged { tag, body: None, attributes, span });
        }
        let body = Some(input.parse(&body)?);
        attributes.extend(input.parse(&attribute_list)?);
        Ok(Tagged { tag, body, attributes, span })
    })
}

/// attributes = ("__attribute__" "(" "(" attribute? ("," attribute?)* ")" ")")*
/// attribute  = word ("(" (assignment ("," assignment)*)? ")")?
pub(super) fn attributes<'a>(grammar: &Grammar<'a>) -> Rule<'a, Vec<Attribute>> {
    let arguments = token(LeftParen).ignore_then(list_until_parenthesis(grammar.assignment.rule())).or_not();
    let attribute =
        word().then(arguments).map(|(name, arguments)| Attribute { name, arguments: arguments.unwrap_or_default() });
    let group = parenthesized(parenthesized(comma_separated(attribute.or_not().boxed())));
    rule(move |input| {
        let mut attributes = Vec::new();
        while accept(input, Keyword::Attribute) {
            attributes.extend(input.parse(&group)?.into_iter().flatten());
        }
        Ok(attributes)
    })
}

/// asm-label = "asm" "(" string+ ")"
pub(super) fn asm_label<'a>() -> Rule<'a, Expr> {
    token(Keyword::Asm).ignore_then(parenthesized(expecting("a string", expression::string()))).boxed()
}
