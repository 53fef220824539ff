//! The grammar that only the device directives need: mappers, iterator modifiers, array shaping and allocators.

use super::*;
use crate::parse::declarator;

impl<'a> Arguments<'a> {
    /// modifier = "iterator" "(" iterators ")" | "mapper" "(" word ")" | word | operator
    ///
    /// Only the colon after them shows that they are modifiers, so what is in their parentheses is read second.
    pub(super) fn modifiers(&self, input: &mut Reader<'a, '_>, clause: &mut Clause) -> Parsed {
        let before = input.save();
        clause.modifiers = modifiers(input);
        if clause.modifiers.is_empty() || clause.kind.row().modifiers == Modifiers::Open {
            return Ok(());
        }
        input.rewind(before);
        while !accept(input, Colon) {
            let at = position(input);
            input.skip();
            if is_word(input.state(), at, "iterator") {
                clause.iterators = input.parse(&self.iterators)?;
            } else if is_word(input.state(), at, "mapper") {
                clause.words.push(input.parse(parenthesized(self.word.clone()))?);
            } else {
                skip_parentheses(input);
            }
        }
        Ok(())
    }

    /// allocators = (modifier ("," modifier)? ":")? expression ("," expression)*
    /// modifier   = word "(" expression ")"
    ///
    /// The expressions of the modifiers come first in the clause's list, one for each word.
    pub(super) fn allocators(&self, input: &mut Reader<'a, '_>, clause: &mut Clause) -> Parsed {
        if has_colon(input) {
            while !accept(input, Colon) {
                clause.words.push(input.parse(&self.word)?);
                clause.expressions.push(input.parse(parenthesized(self.expression.clone()))?);
                accept(input, Comma);
            }
        }
        clause.expressions.extend(input.parse(&self.expressions)?);
        Ok(())
    }
}

/// mapper = (word ":")? type-name identifier
pub(super) fn mapper_declaration<'a>(grammar: &Grammar<'a>) -> Rule<'a, MapperDeclaration> {
    let typed = expecting("a type", when(State::starts_type_name, declarator::specified(grammar)));
    rule(move |input| {
        let after_name = position(input) + 1;
        let name = match input.state().is_at(after_name, Colon) {
            true => Some(input.parse(expecting("a name", word()).then_ignore(token(Colon)))?),
            false => None,
        };
        let mut ty = input.parse(&typed)?;
        let variable = ty.declarator.name.take().map_or_else(|| input.parse(require_identifier()), Ok)?;
        Ok(MapperDeclaration { name, ty, variable })
    })
}

pub(super) fn is_shaped(state: &State<'_>, at: usize) -> bool {
    let inner = at + usize::from(state.is_at(at + 1, LeftParen));
    state.is_at(at, LeftParen) && state.is_at(inner + 1, LeftBracket)
}

/// shaped = "(" ("[" expression "]")+ ")" expression, which may be in parentheses itself
pub(super) fn shaped<'a>(grammar: &Grammar<'a>) -> Rule<'a, (Vec<Expr>, Expr)> {
    let extent = grammar.expression.rule().delimited_by(token(LeftBracket), require(RightBracket));
    let extents = parenthesized(extent.repeated().collect::<Vec<_>>().boxed());
    let bare = extents.then(grammar.conditional.rule()).boxed();
    when(|state, at| state.is_at(at + 1, LeftParen), parenthesized(bare.clone())).or(bare).boxed()
}
