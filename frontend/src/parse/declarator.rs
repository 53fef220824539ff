//! The grammar of declarators: the part of a declaration that surrounds the name.

use chumsky::prelude::*;

use super::primitives::*;
use super::state::{Expected, Meaning};
use super::{Grammar, Rule, State};
use crate::syntax::{Declarator, Derivation, Length, Parameters, TypeName};
use crate::token::Punctuator::*;
use crate::token::{Keyword, TokenKind};
use crate::types::Qualifiers;

/// declarator = attributes ("*" qualifiers)* (identifier | "(" declarator ")") (array | function)*
pub(super) fn declarator<'a>(grammar: &Grammar<'a>) -> Rule<'a, Declarator> {
    let named = identifier().map(|name| Declarator { name: Some(name), ..Declarator::default() });
    let nested = grammar.declarator.rule().delimited_by(token(LeftParen), require(RightParen));
    around(grammar, expecting("a name", named.or(nested).boxed()))
}

/// The same, but the identifier may be missing.
pub(super) fn abstract_declarator<'a>(grammar: &Grammar<'a>) -> Rule<'a, Declarator> {
    let (nested, name) = (parenthesized(grammar.abstract_declarator.rule()), identifier().or_not());
    let core = rule(move |input| {
        let start = position(input);
        match opens_nested_declarator(input.state(), start) {
            true => input.parse(&nested),
            false => Ok(Declarator { name: input.parse(&name)?, ..Declarator::default() }),
        }
    });
    around(grammar, core)
}

/// Tells `int (*)` and `int (x)` from the parameter lists in `int ()` and `int (size_t)`.
fn opens_nested_declarator(state: &State<'_>, mut position: usize) -> bool {
    if !state.is_at(position, LeftParen) {
        return false;
    }
    position += 1;
    while state.is_at(position, Keyword::Attribute) {
        let mut depth = 0;
        let group = state.tokens[position + 1..].iter().position(|token| {
            depth += i64::from(token.kind == LeftParen.into()) - i64::from(token.kind == RightParen.into());
            depth <= 0
        });
        position += group.map_or(1, |last| last + 2);
    }
    !state.is_at(position, RightParen) && !state.starts_type_name(position)
}

/// Reads the pointers before `core`, and the arrays and parameter lists after it.
fn around<'a>(grammar: &Grammar<'a>, core: Rule<'a, Declarator>) -> Rule<'a, Declarator> {
    let (attribute_list, qualifiers) = (grammar.attributes.rule(), qualifiers());
    let (array, parameters) = (array(grammar), scoped(parameters(grammar)));
    rule(move |input| {
        let start = position(input);
        let mut attributes = input.parse(&attribute_list)?;
        let mut pointers = Vec::new();
        while accept(input, Star) {
            let before = input.parse(&qualifiers)?;
            attributes.extend(input.parse(&attribute_list)?);
            pointers.push(Derivation::Pointer(before | input.parse(&qualifiers)?));
        }
        let mut declarator = input.parse(&core)?;
        loop {
            if accept(input, LeftBracket) {
                declarator.derivations.push(input.parse(&array)?);
            } else if accept(input, LeftParen) {
                declarator.derivations.push(Derivation::Function(input.parse(&parameters)?));
            } else {
                break;
            }
        }
        declarator.derivations.extend(pointers.into_iter().rev());
        declarator.attributes.extend(attributes);
        declarator.span = span_since(input, start);
        Ok(declarator)
    })
}

/// qualifiers = ("const" | "volatile" | "restrict" | "_Atomic")*
fn qualifiers<'a>() -> Rule<'a, Qualifiers> {
    let qualifier = select_token(|token| match token.kind {
        TokenKind::Keyword(keyword) => Qualifiers::from_keyword(keyword),
        _ => None,
    });
    empty().to(Qualifiers::empty()).foldl(qualifier.repeated(), Qualifiers::union).boxed()
}

/// array = "[" qualifiers "static"? qualifiers ("*" | assignment)? "]", after its bracket.
fn array<'a>(grammar: &Grammar<'a>) -> Rule<'a, Derivation> {
    let length = choice([
        token(RightBracket).to(Length::Absent).boxed(),
        token(Star).then(token(RightBracket)).to(Length::Star).boxed(),
        grammar.assignment.rule().then_ignore(require(RightBracket)).map(Length::Expr).boxed(),
    ]);
    let qualifiers = qualifiers().then_ignore(token(Keyword::Static).or_not()).then(qualifiers());
    qualifiers
        .then(length)
        .map(|((before, after), length)| Derivation::Array { qualifiers: before | after, length })
        .boxed()
}

/// function  = "(" (parameter ("," parameter)* ("," "...")? | identifier ("," identifier)*)? ")", after its parenthesis.
/// parameter = specifiers abstract-declarator attributes
fn parameters<'a>(grammar: &Grammar<'a>) -> Rule<'a, Parameters> {
    let starts_parameter = |state: &State<'_>, at| state.starts_declaration(at);
    let parameter = when(starts_parameter, specified(grammar)).then(grammar.attributes.rule()).validate(
        |(mut parameter, attributes), extra, _| {
            parameter.declarator.attributes.extend(attributes);
            if let Some(name) = parameter.declarator.name {
                extra.state().declare(name.name, Meaning::Ordinary);
            }
            parameter
        },
    );
    let prototype = comma_separated(expecting("a parameter", parameter.boxed()))
        .then(token(Comma).then(token(Ellipsis)).or_not())
        .then_ignore(require(RightParen))
        .map(|(parameters, ellipsis)| Parameters::Prototype { parameters, variadic: ellipsis.is_some() });
    let names = list_until_parenthesis(identifier()).map(Parameters::Names).boxed();
    when(|state, at| !state.starts_declaration(at), names).or(prototype).boxed()
}

/// type-name = specifiers abstract-declarator, without a name.
pub(super) fn type_name<'a>(grammar: &Grammar<'a>) -> Rule<'a, TypeName> {
    let specified = expecting("a type", when(State::starts_type_name, specified(grammar)));
    rule(move |input| {
        let start = position(input);
        let ty = input.parse(&specified)?;
        let Some(name) = ty.declarator.name else { return Ok(ty) };
        let state = input.state();
        let offset = state.tokens[start..].iter().position(|token| token.span == name.span).unwrap_or(0);
        Err(state.expect(start + offset, Expected::Phrase("the end of the type")))
    })
}

/// Like a type name, but the declarator may have a name.
pub(crate) fn specified<'a>(grammar: &Grammar<'a>) -> Rule<'a, TypeName> {
    let parts = grammar.specifiers.rule().then(grammar.abstract_declarator.rule());
    parts.map_with(|(specifiers, declarator), extra| TypeName { specifiers, declarator, span: span(extra) }).boxed()
}

impl Qualifiers {
    pub(crate) fn from_keyword(keyword: Keyword) -> Option<Self> {
        match keyword {
            Keyword::Const => Some(Self::CONST),
            Keyword::Volatile => Some(Self::VOLATILE),
            Keyword::Restrict => Some(Self::RESTRICT),
            Keyword::Atomic => Some(Self::ATOMIC),
            _ => None,
        }
    }
}
