//! Signatures. A function and a call spell theirs alike, as notes on the list of values that they have anyway:
//!
//! ~~~text
//! (%format, ..., %c signed, %point aggregate(8, 4, {0: f32, 4: f32})) -> i32
//! ~~~

use super::parser::{Parsed, Parser};
use super::printer::Printer;
use crate::{Aggregate, Extension, Passing, Signature, Value};

impl Printer<'_> {
    /// `items` is the text of each argument or parameter, with an aggregate result's destination first.
    pub(super) fn signature(&mut self, name: &str, mut items: Vec<String>, signature: &Signature) {
        let destinations = destinations(signature);
        for (item, passing) in items.iter_mut().skip(destinations).zip(&signature.parameters) {
            match passing {
                Passing::Scalar(_, extension) => *item += extension_text(*extension),
                Passing::Aggregate(_) => *item += &format!(" {}", passing_text(passing)),
            }
        }
        if let Some(fixed) = signature.fixed {
            items.insert(items.len().min(destinations + fixed as usize), "...".to_owned());
        }
        self.clause(name, items.join(", "));
        if let Some(result) = &signature.result {
            self.put(format_args!("-> {}", passing_text(result)));
        }
    }
}

pub(super) fn passing_text(passing: &Passing) -> String {
    match passing {
        Passing::Scalar(ty, extension) => format!("{ty}{}", extension_text(*extension)),
        Passing::Aggregate(Aggregate { size, align, fields: None }) => format!("aggregate({size}, {align})"),
        Passing::Aggregate(Aggregate { size, align, fields: Some(fields) }) => {
            let fields: Vec<_> = fields.iter().map(|(offset, scalar)| format!("{offset}: {scalar}")).collect();
            format!("aggregate({size}, {align}, {{{}}})", fields.join(", "))
        }
    }
}

fn extension_text(extension: Extension) -> &'static str {
    match extension {
        Extension::None => "",
        Extension::Signed => " signed",
        Extension::Unsigned => " unsigned",
    }
}

fn destinations(signature: &Signature) -> usize {
    matches!(signature.result, Some(Passing::Aggregate(_))).into()
}

impl Parser<'_> {
    /// `item` reads one argument or parameter.
    pub(super) fn signature(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<Value>,
    ) -> Parsed<(Vec<Value>, Signature)> {
        let (mut values, mut signature) = (Vec::new(), Signature::default());
        self.list(|parser| {
            if signature.fixed.is_none() && parser.eat("...") {
                signature.fixed = Some(values.len() as u32);
                return Ok(());
            }
            let value = item(parser)?;
            values.push(value);
            signature.parameters.push(match parser.clause("aggregate", Self::aggregate)? {
                Some(aggregate) => Passing::Aggregate(aggregate),
                None => Passing::Scalar(parser.function.values.ty(value), parser.extension()),
            });
            Ok(())
        })?;
        if self.eat("->") {
            signature.result = Some(self.passing()?);
        }
        if destinations(&signature) == 1 {
            if values.is_empty() || signature.fixed == Some(0) {
                return Err(self.error("an aggregate result needs its destination first in the list".to_owned()));
            }
            signature.parameters.remove(0);
            signature.fixed = signature.fixed.map(|fixed| fixed - 1);
        }
        Ok((values, signature))
    }

    pub(super) fn passing(&mut self) -> Parsed<Passing> {
        Ok(match self.clause("aggregate", Self::aggregate)? {
            Some(aggregate) => Passing::Aggregate(aggregate),
            None => Passing::Scalar(self.ty()?, self.extension()),
        })
    }

    fn extension(&mut self) -> Extension {
        if self.eat("signed") {
            Extension::Signed
        } else if self.eat("unsigned") {
            Extension::Unsigned
        } else {
            Extension::None
        }
    }

    pub(super) fn size_and_align(&mut self) -> Parsed<(u64, u32)> {
        let size = self.number()?;
        self.expect(",")?;
        Ok((size, self.number()?))
    }

    fn aggregate(&mut self) -> Parsed<Aggregate> {
        let (size, align) = self.size_and_align()?;
        let mut fields = None;
        if self.eat(",") {
            let field = |parser: &mut Self| {
                let offset = parser.number()?;
                parser.expect(":")?;
                Ok((offset, parser.keyword("a scalar type")?))
            };
            self.expect("{")?;
            fields = Some(if self.at("}") { Vec::new() } else { self.separated(field)? });
            self.expect("}")?;
        }
        Ok(Aggregate { size, align, fields })
    }
}
