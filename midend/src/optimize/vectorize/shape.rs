//! Finds how each value differs from one iteration to the next, and so which ops need vectors.

use gantry_ir::{BinaryOp, Conversion, Op, OpKind, Pure, Region, UnaryOp, Value, Values};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// The same in every lane.
    Uniform,
    /// An integer or pointer that grows by a constant, and wraps in its own type. The first lane tells all.
    Linear(u64),
    Varying,
}

pub(super) struct Shapes(FxHashMap<Value, Shape>);

impl Shapes {
    /// Those of the values of a flat body.
    pub(super) fn of(body: &Region, values: &Values) -> Shapes {
        let mut shapes = Shapes(FxHashMap::default());
        shapes.0.insert(body.parameters[0], Shape::Linear(1));
        shapes.vary(&body.parameters[1..]);
        body.walk(&mut |op| shapes.add(op, values));
        shapes
    }

    pub(super) fn get(&self, value: Value) -> Shape {
        self.0.get(&value).copied().unwrap_or(Shape::Uniform)
    }

    pub(super) fn varies(&self, value: Value) -> bool {
        self.get(value) == Shape::Varying
    }

    fn vary(&mut self, values: &[Value]) {
        self.0.extend(values.iter().map(|&value| (value, Shape::Varying)));
    }

    fn add(&mut self, op: &Op, values: &Values) {
        let mut is_uniform = true;
        op.operands(|&value| is_uniform &= self.get(value) == Shape::Uniform);
        match &op.kind {
            // All lanes go through an inner loop together, so they share its index.
            OpKind::For(inner) => {
                self.vary(&inner.body.parameters[1..]);
                self.vary(&op.results);
            }
            _ if is_uniform => {}
            OpKind::Pure(pure) if let Some(step) = self.step(*pure, values) => {
                self.0.insert(op.result(), Shape::Linear(step));
            }
            _ => self.vary(&op.results),
        }
    }

    /// How much the op's result grows in each iteration, if that is a constant.
    fn step(&self, pure: Pure, values: &Values) -> Option<u64> {
        use BinaryOp::*;
        let step = |value: Value| match self.get(value) {
            Shape::Uniform => Some(0),
            Shape::Linear(step) => Some(step),
            Shape::Varying => None,
        };
        let product = |left: Value, right: Value| match (step(left)?, step(right)?) {
            (0, 0) => Some(0),
            (step, 0) => Some(step.wrapping_mul(values.as_constant(right)?)),
            (0, step) => Some(step.wrapping_mul(values.as_constant(left)?)),
            _ => None,
        };
        match pure {
            Pure::Binary(Add | SAdd, left, right) | Pure::Offset { base: left, bytes: right } => {
                Some(step(left)?.wrapping_add(step(right)?))
            }
            Pure::Binary(Sub | SSub, left, right) => Some(step(left)?.wrapping_sub(step(right)?)),
            Pure::Binary(Mul | SMul, left, right) => product(left, right),
            Pure::Element { base, index, stride } => Some(step(base)?.wrapping_add(product(index, stride)?)),
            Pure::Unary(UnaryOp::Neg, operand) => Some(step(operand)?.wrapping_neg()),
            Pure::Convert(Conversion::Truncate | Conversion::SNarrow | Conversion::UNarrow, operand) => step(operand),
            _ => None,
        }
    }
}
