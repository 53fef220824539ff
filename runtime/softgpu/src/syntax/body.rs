//! Parses the statements of a function.

use super::lexer::Token;
use super::parser::Parser;
use super::{Instruction, Operand, Statement, StatementKind};
use crate::error::Result;

impl<'a> Parser<'a> {
    /// `body = "{" { body | variables | location | pragma | statement } "}"`
    ///
    /// The outer braces are not among the statements.
    pub(super) fn body(&mut self) -> Result<Vec<Statement<'a>>> {
        self.symbol('{')?;
        let (mut statements, mut depth) = (Vec::new(), 0_usize);
        loop {
            let line = self.line();
            let mut push = |kind| statements.push(Statement { line, kind });
            if self.eat('{') {
                depth += 1;
                push(StatementKind::Open);
            } else if self.eat('}') {
                let Some(outer) = depth.checked_sub(1) else { return Ok(statements) };
                depth = outer;
                push(StatementKind::Close);
            } else if self.eat_dotted("loc") {
                push(self.location()?);
            } else if self.eat_dotted("pragma") {
                self.pragma()?;
            } else if matches!(self.peek(), Token::Dotted(_)) {
                self.variables()?.into_iter().map(StatementKind::Variable).for_each(push);
            } else {
                push(self.statement()?);
            }
        }
    }

    /// `location = ".loc" file line column ["," "function_name" label [offset] "," "inlined_at" file line column]`
    fn location(&mut self) -> Result<StatementKind<'a>> {
        let position = self.position()?;
        while self.eat(',') {
            if self.name()? == "inlined_at" {
                self.position()?;
            } else {
                self.name()?;
                self.offset()?;
            }
        }
        Ok(StatementKind::Location(position))
    }

    fn position(&mut self) -> Result<[u32; 3]> {
        Ok([self.small_integer()?, self.small_integer()?, self.small_integer()?])
    }

    /// `statement = name ":" labelled | ["@" ["!"] name] opcode { modifier } operands ";"`
    fn statement(&mut self) -> Result<StatementKind<'a>> {
        let guard = match self.eat('@') {
            true if self.eat('!') => Some(Operand::Not(self.name()?)),
            true => Some(Operand::Name(self.name()?)),
            false => None,
        };
        let opcode = self.name()?;
        if guard.is_none() && self.eat(':') {
            return self.labelled(opcode);
        }
        let mut modifiers = Vec::new();
        while let Token::Dotted(modifier) = self.peek() {
            modifiers.push(modifier);
            self.advance();
        }
        let operands = self.separated_until(';', Self::operand)?;
        Ok(StatementKind::Instruction(Instruction { guard, opcode, modifiers, operands }))
    }

    /// `labelled = [".callprototype" prototype ";" | (".branchtargets" | ".calltargets") names ";"]`
    fn labelled(&mut self, label: &'a str) -> Result<StatementKind<'a>> {
        if self.eat_dotted("callprototype") {
            let (_, prototype) = self.prototype()?;
            self.eat_dotted("noreturn");
            self.symbol(';')?;
            Ok(StatementKind::Prototype(label, prototype))
        } else if self.eat_dotted("branchtargets") || self.eat_dotted("calltargets") {
            let targets = self.separated(Self::name)?;
            self.symbol(';')?;
            Ok(StatementKind::Targets(label, targets))
        } else {
            Ok(StatementKind::Label(label))
        }
    }

    /// `operand = "{" scalars "}" | "(" scalars ")" | "[" (name [offset] | integer) "]" | scalar`
    fn operand(&mut self) -> Result<Operand<'a>> {
        if self.eat('{') {
            Ok(Operand::Vector(self.separated_until('}', Self::scalar)?))
        } else if self.eat('(') {
            Ok(Operand::List(self.separated_until(')', Self::scalar)?))
        } else if self.eat('[') {
            let address = match self.peek() {
                Token::Name(_) => Operand::Address(Some(self.name()?), self.offset()?),
                _ => Operand::Address(None, self.integer()?),
            };
            self.symbol(']')?;
            Ok(address)
        } else {
            self.scalar()
        }
    }

    /// `scalar = literal | "!" name | name [component | "|" name | offset]`
    fn scalar(&mut self) -> Result<Operand<'a>> {
        if self.eat('!') {
            return Ok(Operand::Not(self.name()?));
        }
        let Token::Name(name) = self.peek() else { return Ok(Operand::Literal(self.literal()?)) };
        self.advance();
        Ok(match self.peek() {
            Token::Dotted(component) => {
                self.advance();
                Operand::Component(name, component)
            }
            Token::Symbol('+') => Operand::Offset(name, self.offset()?),
            _ if self.eat('|') => Operand::Pair(name, self.name()?),
            _ => Operand::Name(name),
        })
    }
}
