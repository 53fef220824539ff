//! Branches on `a && b` and `a || b` without ever making the truth value.
//!
//! ~~~text
//! %c: bool = if %a { yield %b } else { yield false }          brif %a, second, no
//! if %c { ... } else { ... }                            second: brif %b, yes, no
//! ~~~

use cranelift_codegen::ir::{Block, InstBuilder};
use gantry_ir::{Op, OpKind, Pure, Region, Type, UnaryOp, Value};

use super::control::Arguments;
use super::values::Binding;
use super::{Translator, per_value};

/// Where a branch goes, and what it brings.
pub(super) type Edge = (Block, Arguments);

/// A `bool`, and the ops that lead up to it and have not been translated yet. Each feeds only the next.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a> {
    pub(super) value: Value,
    pub(super) chain: &'a [Op],
}

impl Translator<'_> {
    /// Translates ops, but for a chain at their end that gives `outcome`, which it returns.
    pub(super) fn ops<'o>(&mut self, ops: &'o [Op], outcome: Option<Value>) -> &'o [Op] {
        let mut start = 0;
        for (at, op) in ops.iter().enumerate() {
            if ops.get(at + 1).map_or(outcome, tested).is_some_and(|next| self.feeds(op, next, start < at)) {
                continue;
            }
            let chain = &ops[std::mem::replace(&mut start, at + 1)..at];
            match op.kind {
                OpKind::If { condition, ref then, ref otherwise } if self.reachable && !chain.is_empty() => {
                    self.set_span(op.span);
                    self.conditional(Condition { value: condition, chain }, then, otherwise, &op.results);
                }
                _ => chain.iter().chain([op]).for_each(|op| self.op_if_reachable(op)),
            }
        }
        &ops[start..]
    }

    fn op_if_reachable(&mut self, op: &Op) {
        if self.reachable || matches!(op.kind, OpKind::Label(_)) {
            self.mark_jump(op);
            self.op(op);
            op.results.iter().for_each(|&result| self.note_home(result, op.span));
        }
    }

    /// Whether the op can be part of a chain, and its result is used only as `next`. A chain starts with an `if`.
    fn feeds(&mut self, op: &Op, next: Value, has_started: bool) -> bool {
        let is_plain = |side: &Region| {
            !side.leaves() && !side.ops.iter().any(|op| matches!(op.kind, OpKind::Label(_) | OpKind::Variable { .. }))
        };
        op.results[..] == [next]
            && self.function.values.ty(next) == Type::BOOL
            && match &op.kind {
                OpKind::If { then, otherwise, .. } => is_plain(then) && is_plain(otherwise),
                _ => has_started && tested(op).is_some(),
            }
            && self.uses(next) == 1
    }

    fn uses(&mut self, value: Value) -> u32 {
        let count = || {
            let mut uses = per_value(self.function);
            self.function.body.uses(&mut |&value| uses[value] += 1);
            uses
        };
        self.uses.get_or_insert_with(count)[value]
    }

    /// Ends the open block.
    pub(super) fn branch(&mut self, Condition { value, chain }: Condition, yes: &Edge, no: &Edge) {
        match chain.split_last() {
            Some((Op { kind: OpKind::If { condition, then, otherwise }, .. }, chain)) => {
                let mut unfilled = Vec::new();
                let [first, second] =
                    [then, otherwise].map(|side| match self.function.values.as_constant(side.yields[0]) {
                        Some(truth) if side.ops.is_empty() => (if truth != 0 { yes } else { no }).clone(),
                        _ => {
                            let block = self.builder.create_block();
                            unfilled.push((block, side));
                            (block, Arguments::new())
                        }
                    });
                self.branch(Condition { value: *condition, chain }, &first, &second);
                for (block, side) in unfilled {
                    self.open(block);
                    let chain = self.ops(&side.ops, Some(side.yields[0]));
                    if self.reachable {
                        self.branch(Condition { value: side.yields[0], chain }, yes, no);
                    }
                }
            }
            Some((negation, chain)) => {
                let value = tested(negation).expect("the other op of a chain is a `not`");
                self.branch(Condition { value, chain }, no, yes);
            }
            None => {
                let (truth, yes, no) = match self.bindings[value] {
                    Binding::Negation(truth) => (truth, no, yes),
                    _ => (self.value(value), yes, no),
                };
                self.ins().brif(truth, yes.0, &yes.1, no.0, &no.1);
            }
        }
    }
}

/// The operand of an `if` or a `not`.
fn tested(op: &Op) -> Option<Value> {
    match op.kind {
        OpKind::If { condition, .. } | OpKind::Pure(Pure::Unary(UnaryOp::Not, condition)) => Some(condition),
        _ => None,
    }
}
