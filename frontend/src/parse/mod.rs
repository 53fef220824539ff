//! The grammar of C, from tokens to [`syntax`](crate::syntax), written with chumsky.
//!
//! A token or two of lookahead always settles which alternative applies, so nothing is parsed twice. For that the
//! parser must know which identifiers are typedef names, and it tracks them in its [`State`].
//! Every rule is boxed, which keeps the Rust compiler's work small.

mod declaration;
pub(crate) mod declarator;
mod expression;
mod pragma;
pub(crate) mod primitives;
pub(crate) mod recovery;
mod specifiers;
mod state;
mod statement;
mod unused;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use chumsky::prelude::*;

pub(crate) use state::State;
pub(crate) use unused::remove_unused_prototypes;

use crate::name::Names;
use crate::syntax::{Attribute, Declarator, Expr, Initializer, Specifiers, Statement, TypeName};
use crate::token::Token;

pub(crate) type Tokens<'a> = &'a [Token];
/// Failures carry no data, because most are only a choice trying its next alternative. `State` keeps the furthest.
pub(crate) type Extra<'a> = extra::Full<EmptyErr, State<'a>, ()>;
pub(crate) type Rule<'a, T> = Boxed<'a, 'a, Tokens<'a>, T, Extra<'a>>;

/// How many rules may be in progress at once. A level of parentheses or braces takes up to three.
const NESTING_LIMIT: u32 = 10_000;

/// translation-unit = external-declaration*
///
/// Hands over each declaration as soon as it is read, so that only one is in memory at a time.
pub(crate) fn parse(tokens: &[Token], names: &Names, take: impl FnMut(Statement)) {
    let take = RefCell::new(take);
    let grammar = Grammar::default();
    grammar.define();
    let unit = declaration::external_declaration(&grammar).map(|it| take.borrow_mut()(it)).repeated().collect::<()>();
    let mut state = State::new(tokens, names);
    let outcome = unit.parse_with_state(tokens, &mut state).into_output();
    outcome.expect("recovery at file scope always skips a token and succeeds")
}

/// The rules that other rules refer to.
#[derive(Default)]
pub(crate) struct Grammar<'a> {
    pub expression: Slot<'a, Expr>,
    pub assignment: Slot<'a, Expr>,
    pub conditional: Slot<'a, Expr>,
    cast: Slot<'a, Expr>,
    pub initializer: Slot<'a, Initializer>,
    attributes: Slot<'a, Vec<Attribute>>,
    specifiers: Slot<'a, Specifiers>,
    declarator: Slot<'a, Declarator>,
    /// A declarator that may leave out the name.
    abstract_declarator: Slot<'a, Declarator>,
    pub type_name: Slot<'a, TypeName>,
    declaration: Slot<'a, Statement>,
    block: Slot<'a, Vec<Statement>>,
    pub statement: Slot<'a, Statement>,
}

impl Grammar<'_> {
    fn define(&self) {
        self.expression.define(expression::expression(self));
        self.assignment.define(expression::assignment(self));
        self.conditional.define(expression::conditional(self));
        self.cast.define(expression::cast(self));
        self.initializer.define(declaration::initializer(self));
        self.attributes.define(specifiers::attributes(self));
        self.specifiers.define(specifiers::specifiers(self));
        self.declarator.define(declarator::declarator(self));
        self.abstract_declarator.define(declarator::abstract_declarator(self));
        self.type_name.define(declarator::type_name(self));
        self.declaration.define(declaration::declaration(self));
        self.block.define(statement::block(self));
        self.statement.define(statement::statement(self));
    }
}

/// A rule that can be used before it is defined. Unlike chumsky's `Recursive::declare`, its uses are weak
/// references, so the grammar's cycles do not leak, and they count against the nesting limit.
pub(crate) struct Slot<'a, T>(Rc<OnceCell<Rule<'a, T>>>);

impl<T> Default for Slot<'_, T> {
    fn default() -> Self {
        Self(Rc::default())
    }
}

impl<'a, T: 'a> Slot<'a, T> {
    fn define(&self, rule: Rule<'a, T>) {
        self.0.get_or_init(|| rule);
    }

    pub(crate) fn rule(&self) -> Rule<'a, T> {
        let slot = Rc::downgrade(&self.0);
        primitives::rule(move |input| {
            let slot = slot.upgrade().expect("the grammar outlives the parse");
            let position = primitives::position(input);
            input.state().enter(position)?;
            let result = input.parse(slot.get().expect("every rule is defined before the parse"));
            input.state().leave();
            result
        })
    }
}
