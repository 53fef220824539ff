//! Rules for branches, blocks and loops. They leave as few regions as they can:
//!
//! ~~~text
//! before                                after
//! %r: i32 = block ^exit {               %r = select %c, %a, %b
//!   if %c { jump ^exit(%a) }
//!   jump ^exit(%b)
//! }
//! ~~~
//!
//! A region with labels is never merged into its owner's, where they would hinder other passes.

use std::mem::take;

use gantry_ir::{Arm, BinaryOp, Carried, Label, Op, OpKind, Pure, Region, UnaryOp, Value, ValueList};
use rustc_hash::FxHashMap;

use super::{Question, Simplifier};
use crate::optimize::effects::{has_labels, is_speculatable};

/// An `if` becomes selects if that adds no more ops than this to either path.
const MOST_SPECULATED: usize = 4;
/// Each jump that becomes an `else` nests the rest of its block one deeper.
const MOST_JUMPS_UNTANGLED: u32 = 4;

impl Simplifier<'_> {
    pub(super) fn control(&mut self, mut op: Op) {
        if let Some(region) = self.region_that_runs_once(&mut op) {
            let yields = self.splice(region.ops, &region.yields);
            return self.replace_all(&op.results, &yields);
        }
        match op.kind {
            OpKind::If { condition, then, otherwise } => return self.if_op(condition, *then, *otherwise, &op.results),
            OpKind::Block { exit, body } => return self.block(exit, *body, &op.results),
            OpKind::Switch { ref mut arms, ref mut otherwise, .. } => {
                arms.iter_mut()
                    .map(|arm| &mut arm.body)
                    .chain([&mut **otherwise])
                    .for_each(|region| self.region(region));
            }
            OpKind::Loop { ref carried, ref mut body, .. } => _ = self.loop_body(carried, body),
            OpKind::For(ref mut counted) => {
                for at in self.loop_body(&counted.carried, &mut counted.body) {
                    self.replace(op.results[at], counted.carried[at].initial);
                }
            }
            OpKind::Jump { target, .. } => *self.jumps.entry(target).or_default() += 1,
            _ => {}
        }
        self.b.push(op);
    }

    /// Takes out the region that is all that the op does, if constants decide that.
    fn region_that_runs_once(&mut self, op: &mut Op) -> Option<Region> {
        let region = match &mut op.kind {
            OpKind::If { condition, then, otherwise } => {
                let known = self.known.answers.get(&Question::Condition(*condition)).unwrap_or(condition);
                if self.b.values.as_constant(*known)? != 0 { &mut **then } else { otherwise }
            }
            OpKind::Switch { value, arms, otherwise } => {
                let bits = self.b.values.as_constant(*value)?;
                let matches = |arm: &&mut Arm| arm.cases.iter().any(|&(low, high)| (low..=high).contains(&bits));
                arms.iter_mut().find(matches).map_or(&mut **otherwise, |arm| &mut arm.body)
            }
            OpKind::For(counted) => {
                let initial: ValueList = counted.carried.iter().map(|carried| carried.initial).collect();
                match self.b.values.as_constant(counted.trip_count)? {
                    0 => return Some(Region { yields: initial, ..Region::default() }),
                    1 if !has_labels(&counted.body) => {
                        // The index is given no value, so it becomes zero.
                        self.replace_all(&counted.body.parameters[..1], &[]);
                        self.replace_all(&counted.body.parameters[1..], &initial);
                        &mut counted.body
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        (!has_labels(region)).then(|| take(region))
    }

    fn if_op(&mut self, condition: Value, mut then: Region, mut otherwise: Region, results: &[Value]) {
        let span = self.b.span;
        for (region, truth) in [(&mut then, true), (&mut otherwise, false)] {
            let mark = self.known.log.len();
            self.assume(condition, truth);
            self.region(region);
            self.known.forget_since(mark);
        }
        if then.leaves() != otherwise.leaves() {
            self.assume(condition, otherwise.leaves());
        }
        self.b.span = span;
        self.add_if(condition, then, otherwise, results);
    }

    fn assume(&mut self, condition: Value, truth: bool) {
        let truth = self.b.bool(truth);
        self.known.learn(Question::Condition(condition), truth);
    }

    /// Adds an `if` whose regions are simplified already.
    fn add_if(&mut self, condition: Value, then: Region, otherwise: Region, results: &[Value]) {
        let is_empty = |region: &Region| region.ops.is_empty() && region.yields.is_empty();
        if !then.leaves() && (otherwise.leaves() || (is_empty(&then) && !is_empty(&otherwise))) {
            let opposite = self.not(condition);
            self.add_if(opposite, otherwise, then, results);
        } else if then.leaves() && !has_labels(&otherwise) {
            self.add_exit(condition, then, MOST_JUMPS_UNTANGLED);
            self.b.ops.extend(otherwise.ops);
            self.replace_all(results, &otherwise.yields);
        } else if self.is_cheap(&then) && self.is_cheap(&otherwise) {
            self.b.ops.extend(then.ops.into_iter().chain(otherwise.ops));
            for ((&result, first), second) in results.iter().zip(then.yields).zip(otherwise.yields) {
                let chosen = self.select(condition, first, second);
                self.replace(result, chosen);
            }
        } else {
            for ((&result, &first), &second) in results.iter().zip(&then.yields).zip(&otherwise.yields) {
                if first == second {
                    self.replace(result, first);
                }
            }
            self.b.define(OpKind::conditional(condition, then, otherwise), results);
        }
    }

    /// Adds `if condition { then }`, where `then` leaves. A jump on `a || b` becomes a jump on each, so that `b` is
    /// computed in the open, where the code after it can share its work.
    fn add_exit(&mut self, condition: Value, then: Region, depth: u32) {
        let is_jump = matches!(&then.ops[..], [Op { kind: OpKind::Jump { .. }, .. }]);
        let Some((producer, negation)) = (is_jump && depth > 0).then(|| self.take_test(condition, &then)).flatten()
        else {
            return self.b.effect(OpKind::conditional(condition, then, Region::default()));
        };
        let OpKind::If { condition: first, then: yes, otherwise: no } = producer.kind else {
            unreachable!("a test is an `if`")
        };
        if let OpKind::Jump { target, .. } = then.ops[0].kind {
            *self.jumps.entry(target).or_default() += 1;
        }
        let (first, rest) = if yes.ops.is_empty() { (first, no) } else { (self.not(first), yes) };
        self.add_exit(first, then.clone(), depth - 1);
        self.b.ops.extend(rest.ops);
        let second = if negation.is_some() { self.not(rest.yields[0]) } else { rest.yields[0] };
        self.add_exit(second, then, depth - 1);
        // Later code may still name the outcome, which is now known.
        let outcome = self.b.bool(negation.is_some());
        self.b.define(OpKind::Pure(Pure::Binary(BinaryOp::Or, outcome, outcome)), &producer.results);
        self.b.ops.extend(negation);
    }

    /// Takes back the last op, or the last two with a `not`, if they are an `if` that gives the condition,
    /// and one of its ways does nothing but make that true.
    fn take_test(&mut self, condition: Value, exit: &Region) -> Option<(Op, Option<Op>)> {
        let last = self.b.ops.last().filter(|op| op.results[..] == [condition])?;
        let (tested, is_negated) = match last.kind {
            OpKind::Pure(Pure::Unary(UnaryOp::Not, tested)) => (tested, true),
            _ => (condition, false),
        };
        let producer = self.b.ops.iter().rev().nth(is_negated.into()).filter(|op| op.results[..] == [tested])?;
        let OpKind::If { then, otherwise, .. } = &producer.kind else { return None };
        let (short, long) = if then.ops.is_empty() { (then, otherwise) } else { (otherwise, then) };
        let mut is_passed = false;
        exit.uses(&mut |&value| is_passed |= value == tested || value == condition);
        let decides = short.ops.is_empty() && self.b.values.as_constant(short.yields[0]) == Some((!is_negated).into());
        if !decides || is_passed || long.leaves() || has_labels(long) {
            return None;
        }
        let negation = self.b.ops.pop_if(|_| is_negated);
        Some((self.b.ops.pop()?, negation))
    }

    fn is_cheap(&self, region: &Region) -> bool {
        let is_cheap = |op: &Op| match op.kind {
            OpKind::Pure(Pure::Binary(operator, ..)) if operator == BinaryOp::FDiv || operator.may_trap() => false,
            OpKind::Pure(Pure::Unary(UnaryOp::Sqrt, _)) => false,
            _ => is_speculatable(op, self.b.values),
        };
        region.ops.len() + region.yields.len() <= MOST_SPECULATED && region.ops.iter().all(is_cheap)
    }

    fn block(&mut self, exit: Label, mut body: Region, results: &[Value]) {
        let span = self.b.span;
        self.region(&mut body);
        if self.jumps.get(&exit).is_some_and(|&count| count <= MOST_JUMPS_UNTANGLED) {
            self.untangle(&mut body, exit, results);
        }
        if self.jumps.get(&exit).is_some_and(|&count| count > 0) || has_labels(&body) {
            self.b.span = span;
            self.b.define(OpKind::block(exit, body), results);
        } else {
            self.b.ops.extend(body.ops);
            self.replace_all(results, &body.yields);
        }
    }

    /// Turns jumps to `exit` into yields, in a region whose own yields go there.
    fn untangle(&mut self, region: &mut Region, exit: Label, results: &[Value]) {
        let ends_with_exit = |region: &Region| matches!(region.ops.last(), Some(Op { kind: OpKind::Jump { target, .. }, .. }) if *target == exit);
        let is_early_exit = |op: &Op| {
            matches!(&op.kind, OpKind::If { then, otherwise, .. }
                if ends_with_exit(then) && otherwise.ops.is_empty() && op.results.is_empty())
        };
        if let Some(position) = region.ops.iter().position(is_early_exit).filter(|_| !has_labels(region)) {
            let (ops, yields) = (region.ops.split_off(position + 1), take(&mut region.yields));
            let mut rest = Region { ops, yields, ..Region::default() };
            let Some(Op { kind: OpKind::If { condition, mut then, .. }, span, .. }) = region.ops.pop() else {
                unreachable!("an early exit is an `if`")
            };
            self.untangle(&mut then, exit, results);
            self.untangle(&mut rest, exit, results);

            let mark = self.known.log.len();
            let mut chosen: ValueList = results.iter().map(|&result| self.b.values.like(result)).collect();
            self.b.open();
            (self.b.ops, self.b.span) = (take(&mut region.ops), span);
            self.add_if(condition, *then, rest, &chosen);
            chosen.iter_mut().for_each(|value| *value = self.resolve(*value));
            *region = self.b.close(&[], &chosen);
            self.known.forget_since(mark);
        } else if ends_with_exit(region)
            && let Some(Op { kind: OpKind::Jump { arguments, .. }, .. }) = region.ops.pop()
        {
            region.yields = arguments;
            self.jumps.entry(exit).and_modify(|count| *count -= 1);
        }
    }

    /// Returns the positions of the carried values that never change. The body no longer uses them.
    fn loop_body(&mut self, carried: &[Carried], body: &mut Region) -> Vec<usize> {
        // An earlier iteration may have written anything.
        self.memory += 1;
        self.region(body);
        let parameters = &body.parameters[body.parameters.len() - carried.len()..];
        let is_unchanged =
            |&at: &usize| body.yields.get(at).is_none_or(|&next| next == parameters[at] || next == carried[at].initial);
        let unchanged: Vec<_> = (0..carried.len()).filter(is_unchanged).collect();
        if !unchanged.is_empty() {
            let initial: FxHashMap<_, _> = unchanged.iter().map(|&at| (parameters[at], carried[at].initial)).collect();
            body.substitute(&initial);
        }
        unchanged
    }
}
