//! The grammar of the arguments that only OpenACC's clauses take.

use super::*;

impl<'a> Arguments<'a> {
    /// sizes = size ("," size)*, where size = (word ":")? (expression | "*")
    pub(super) fn sizes(&self, input: &mut Reader<'a, '_>) -> Result<Vec<Size>, EmptyErr> {
        let mut sizes = Vec::new();
        while sizes.is_empty() || accept(input, Comma) {
            let start = position(input);
            let mut label = None;
            if input.state().is_at(start + 1, Colon) {
                label = Some(input.parse(&self.word)?);
                input.skip();
            }
            let after = position(input) + 1;
            let is_alone = input.state().is_at(after, Comma) || input.state().is_at(after, RightParen);
            let value = if is_alone && accept(input, Star) { None } else { Some(input.parse(&self.expression)?) };
            sizes.push(Size { label, value, span: span_since(input, start) });
        }
        Ok(sizes)
    }

    /// device-types = "*" | word ("," word)*
    pub(super) fn device_types(&self, input: &mut Reader<'a, '_>) -> Result<Vec<Identifier>, EmptyErr> {
        let mut words = Vec::new();
        if !accept(input, Star) {
            while words.is_empty() || accept(input, Comma) {
                words.push(input.parse(&self.word)?);
            }
        }
        Ok(words)
    }
}
