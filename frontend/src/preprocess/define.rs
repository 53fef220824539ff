//! The table of macros, and the directives that change it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::builtin::{BUILTINS, Builtin};
use super::{Preprocessor, kinds};
use crate::lex::{Flags, Lexeme, LexemeKind};
use crate::name::{Name, Names};
use crate::span::Span;
use crate::token::Punctuator;

#[derive(Clone, Copy)]
pub(super) struct Macro {
    pub form: Form,
    /// The name in the `#define`.
    pub span: Span,
    pub parameters: Run,
    pub body: Run,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Object,
    Function,
    /// The last parameter takes all remaining arguments.
    Variadic,
    Builtin(Builtin),
}

/// A part of one of the arenas in [`Macros`]. Headers define thousands of macros, and none needs an allocation.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub start: usize,
    pub end: usize,
}

impl Run {
    pub(super) fn len(self) -> usize {
        self.end - self.start
    }
}

#[derive(Default)]
pub(super) struct Macros {
    /// Every definition so far. One that is replaced stays, since a call to it may be under way.
    definitions: Vec<Macro>,
    states: SecondaryMap<Name, State>,
    pub bodies: Vec<Lexeme>,
    parameters: Vec<Name>,
    /// What `#pragma push_macro` has saved.
    saved: FxHashMap<Name, Vec<Option<u32>>>,
}

#[derive(Clone, Copy, Default)]
struct State {
    definition: Option<u32>,
    is_being_replaced: bool,
}

impl Macros {
    pub(super) fn with_builtins(names: &mut Names) -> Macros {
        let mut macros = Macros::default();
        for &(name, builtin) in BUILTINS {
            let form = Form::Builtin(builtin);
            macros.insert(
                names.intern(name),
                Macro { form, span: Span::NONE, parameters: Run::default(), body: Run::default() },
            );
        }
        macros
    }

    pub(super) fn get(&self, name: Name) -> Option<&Macro> {
        self.states[name].definition.map(|index| &self.definitions[index as usize])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Name, &Macro)> {
        self.states.keys().filter_map(|name| Some((name, self.get(name)?)))
    }

    pub(super) fn body(&self, definition: &Macro) -> &[Lexeme] {
        &self.bodies[definition.body.start..definition.body.end]
    }

    pub(super) fn parameters(&self, definition: &Macro) -> &[Name] {
        &self.parameters[definition.parameters.start..definition.parameters.end]
    }

    pub(super) fn is_being_replaced(&self, name: Name) -> bool {
        self.states[name].is_being_replaced
    }

    pub(super) fn set_being_replaced(&mut self, name: Name, value: bool) {
        self.states[name].is_being_replaced = value;
    }

    pub(super) fn push(&mut self, name: Name) {
        self.saved.entry(name).or_default().push(self.states[name].definition);
    }

    pub(super) fn pop(&mut self, name: Name) {
        if let Some(definition) = self.saved.get_mut(&name).and_then(Vec::pop) {
            self.states[name].definition = definition;
        }
    }

    fn insert(&mut self, name: Name, definition: Macro) {
        self.states[name].definition = Some(self.definitions.len() as u32);
        self.definitions.push(definition);
    }

    /// C17 6.10.3 allows a macro to be defined again with the same tokens and the same spacing.
    fn are_identical(&self, a: &Macro, b: &Macro) -> bool {
        let tokens = |definition| self.body(definition).iter().map(|token| (token.kind, token.has_space()));
        a.form == b.form && self.parameters(a) == self.parameters(b) && tokens(a).eq(tokens(b))
    }
}

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, directive: Span) {
        let Some((name, span)) = self.macro_name(directive) else { return };
        let definition = match self.definition(name, span) {
            Ok(definition) => definition,
            Err((span, problem)) => {
                let message = format!("in macro `{}`, {problem}", self.names.text(name));
                return self.report(kinds::INVALID_MACRO_DEFINITION.at(span, message));
            }
        };
        if let Some(earlier) = self.macros.get(name).filter(|earlier| !self.macros.are_identical(earlier, &definition))
        {
            let message = format!("macro `{}` is redefined", self.names.text(name));
            self.report(kinds::MACRO_REDEFINED.at(span, message).related(earlier.span, "the earlier definition"));
        }
        self.macros.insert(name, definition);
    }

    pub(super) fn undefine(&mut self, directive: Span) {
        if let Some((name, _)) = self.macro_name(directive) {
            self.macros.states[name].definition = None;
            self.expect_end_of_line();
        }
    }

    fn definition(&mut self, name: Name, span: Span) -> Result<Macro, Problem> {
        if name == self.words.defined {
            return Err((span, "the name is an operator of `#if`"));
        }
        let (first_parameter, first_token) = (self.macros.parameters.len(), self.macros.bodies.len());
        let mut positions = FxHashMap::default();
        let mut next = self.next_in_line();
        let mut form = Form::Object;
        if let Some(open) = next.filter(|token| token.is(Punctuator::LeftParen) && !token.has_space()) {
            form = self.parameter_list(open.span, &mut positions)?;
            next = self.next_in_line();
        }
        if let Some(first) = &mut next {
            first.flags.remove(Flags::SPACE_BEFORE);
        }
        while let Some(mut token) = next {
            if let Some(&position) = token.identifier().and_then(|name| positions.get(&name)) {
                token.kind = LexemeKind::Parameter(position);
            }
            self.macros.bodies.push(token);
            next = self.next_in_line();
        }
        let parameters = Run { start: first_parameter, end: self.macros.parameters.len() };
        let definition =
            Macro { form, span, parameters, body: Run { start: first_token, end: self.macros.bodies.len() } };
        self.check_operators(self.macros.body(&definition), form)?;
        Ok(definition)
    }

    /// Reads `a, b)`, `a, ...)` or GNU C's `a, rest...)`.
    fn parameter_list(&mut self, open: Span, positions: &mut FxHashMap<Name, u32>) -> Result<Form, Problem> {
        let next = |this: &mut Self| this.next_in_line().ok_or((open, "the parameter list has no `)`"));
        let mut token = next(self)?;
        if token.is(Punctuator::RightParen) {
            return Ok(Form::Function);
        }
        loop {
            let name = match token.identifier() {
                Some(name) => name,
                None if token.is(Punctuator::Ellipsis) => self.words.va_args,
                None => return Err((token.span, "this should be the name of a parameter")),
            };
            if positions.insert(name, positions.len() as u32).is_some() {
                return Err((token.span, "two parameters have this name"));
            }
            self.macros.parameters.push(name);
            if token.identifier().is_some() {
                token = next(self)?;
            }
            match token.kind {
                LexemeKind::Punctuator(Punctuator::Comma) => token = next(self)?,
                LexemeKind::Punctuator(Punctuator::RightParen) => return Ok(Form::Function),
                LexemeKind::Punctuator(Punctuator::Ellipsis) if next(self)?.is(Punctuator::RightParen) => {
                    return Ok(Form::Variadic);
                }
                LexemeKind::Punctuator(Punctuator::Ellipsis) => return Err((token.span, "`...` must come last")),
                _ => return Err((token.span, "a `,` or `)` should follow the parameter")),
            }
        }
    }

    /// Checks that `#`, `##` and `__VA_OPT__` have their operands, so that substitution can rely on it.
    fn check_operators(&self, body: &[Lexeme], form: Form) -> Result<(), Problem> {
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|end| end.is(Punctuator::HashHash))
        {
            return Err((paste.span, "`##` needs a token on each side"));
        }
        if form == Form::Object {
            return Ok(());
        }
        let is_optional = |token: &Lexeme| form == Form::Variadic && token.identifier() == Some(self.words.va_opt);
        let is_operand = |token: &Lexeme| matches!(token.kind, LexemeKind::Parameter(_)) || is_optional(token);
        for (index, token) in body.iter().enumerate() {
            let rest = &body[index + 1..];
            if token.is(Punctuator::Hash) && !rest.first().is_some_and(is_operand) {
                return Err((token.span, "`#` must be followed by a parameter"));
            }
            if is_optional(token) {
                let close = closing_parenthesis(rest).ok_or((token.span, "`__VA_OPT__` needs `(` and `)`"))?;
                if rest[..close].iter().any(is_optional) {
                    return Err((token.span, "`__VA_OPT__` cannot contain another"));
                }
                self.check_operators(&rest[1..close], form)?;
            }
        }
        Ok(())
    }
}

/// A fault in a definition: where it is, and the end of a sentence about it.
type Problem = (Span, &'static str);

/// The index of the `)` that matches the `(` with which `tokens` starts.
pub(super) fn closing_parenthesis(tokens: &[Lexeme]) -> Option<usize> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is(Punctuator::LeftParen)) - i32::from(token.is(Punctuator::RightParen));
        depth <= 0
    });
    close.filter(|&close| close > 0)
}
