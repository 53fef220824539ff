//! The grammar of context selectors, and of the directives that a `metadirective` chooses among.

use super::*;

impl<'a> Arguments<'a> {
    /// selector = set ("," set)*, where set = name "=" "{" trait ("," trait)* "}"
    pub(super) fn selector(&self, input: &mut Reader<'a, '_>) -> Result<Vec<Trait>, EmptyErr> {
        let mut traits = Vec::new();
        while traits.is_empty() || accept(input, Comma) {
            let set = input.parse(&self.word)?;
            input.parse(require(Equal))?;
            input.parse(require(LeftBrace))?;
            traits.push(self.selector_trait(input, set)?);
            while accept(input, Comma) {
                traits.push(self.selector_trait(input, set)?);
            }
            input.parse(require(RightBrace))?;
        }
        Ok(traits)
    }

    /// trait = name ("(" ("score" "(" expression ")" ":")? expression ("," expression)* ")")?
    fn selector_trait(&self, input: &mut Reader<'a, '_>, set: Identifier) -> Result<Trait, EmptyErr> {
        let mut result = Trait { set, name: input.parse(&self.word)?, score: None, properties: Vec::new() };
        if accept(input, LeftParen) {
            let at = position(input);
            if is_word(input.state(), at, "score") && has_colon(input) {
                input.skip();
                result.score = Some(input.parse(parenthesized(self.expression.clone()))?);
                input.parse(require(Colon))?;
            }
            result.properties = input.parse(&self.expressions)?;
            input.parse(&self.close)?;
        }
        Ok(result)
    }

    /// A directive without `#pragma omp`, or nothing at all.
    pub(super) fn variant(&self, input: &mut Reader<'a, '_>) -> Result<Option<Box<WrittenDirective>>, EmptyErr> {
        if is_next(input, RightParen) {
            return Ok(None);
        }
        let start = position(input);
        let mut written = named_directive(input, Dialect::OpenMp, start);
        if written.directive.is_some_and(|directive| directive.has(Leaf::Metadirective)) {
            written.directive = None;
            let message = "a `metadirective` cannot be a variant of another";
            written.errors.push(kinds::MISPLACED_DIRECTIVE.at(written.span, message));
        }
        match written.directive {
            Some(directive) => self.read_line(input, directive, &mut written, RightParen.into())?,
            None => skip_to_closing_parenthesis(input),
        }
        Ok(Some(Box::new(written)))
    }
}
