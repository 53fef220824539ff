//! The grammar of the `depend` and `doacross` clauses.

use super::*;
use crate::parse::declarator;

impl<'a> Arguments<'a> {
    /// dependence = "source" | "sink" ":" expressions | ("iterator" "(" iterators ")" ",")? word ":" locators
    pub(super) fn dependence(&self, input: &mut Reader<'a, '_>, clause: &mut Clause) -> Parsed {
        let mut kind = input.parse(&self.word)?;
        if input.state().names.bytes(kind.name) == b"iterator" {
            clause.iterators = input.parse(&self.iterators)?;
            input.parse(require(Comma))?;
            kind = input.parse(&self.word)?;
        }
        clause.words.push(kind);
        let [is_source, is_sink] =
            ["source", "sink"].map(|word| input.state().names.bytes(kind.name) == word.as_bytes());
        if is_source {
            skip_to_closing_parenthesis(input);
            return Ok(());
        }
        input.parse(require(Colon))?;
        if is_sink {
            clause.expressions = input.parse(&self.expressions)?;
        } else {
            clause.items = input.parse(&self.locators)?;
        }
        Ok(())
    }
}

/// locator = item | expression
pub(super) fn locator<'a>(grammar: &Grammar<'a>) -> Rule<'a, Item> {
    let (item, expression) = (item(grammar), grammar.assignment.rule());
    rule(move |input| {
        let before = input.save();
        let item = input.parse(&item)?;
        if is_next(input, Comma) || is_next(input, RightParen) || !item.dimensions.is_empty() {
            return Ok(item);
        }
        input.rewind(before);
        let base = input.parse(&expression)?;
        Ok(Item { span: base.span, base, shape: Vec::new(), dimensions: Vec::new() })
    })
}

/// iterator = type-name? identifier "=" expression ":" expression (":" expression)?
pub(super) fn iterator<'a>(grammar: &Grammar<'a>) -> Rule<'a, WrittenIterator> {
    let typed = expecting("a type", when(State::starts_type_name, declarator::specified(grammar)));
    let bound = grammar.conditional.rule();
    rule(move |input| {
        let after_name = position(input) + 1;
        let mut ty = if input.state().is_at(after_name, Equal) { None } else { Some(input.parse(&typed)?) };
        let declared = ty.as_mut().and_then(|ty| ty.declarator.name.take());
        let name = declared.map_or_else(|| input.parse(require_identifier()), Ok)?;
        input.parse(require(Equal))?;
        let start = input.parse(bound.clone().then_ignore(require(Colon)))?;
        let end = input.parse(&bound)?;
        let step = if accept(input, Colon) { Some(input.parse(&bound)?) } else { None };
        Ok(WrittenIterator { ty, name, start, end, step })
    })
}
