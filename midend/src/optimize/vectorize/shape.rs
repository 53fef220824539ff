//! Finds how each value differs from one iteration to the next, and so which ops need vectors.
//!
//! Every vector in a loop has lanes of one width. A `bool` that varies becomes a mask of that width.

use gantry_ir::{BinaryOp, Conversion, For, Op, OpKind, Pure, Type, UnaryOp, Value, Values};
use rustc_hash::FxHashMap;

use super::Refusal;
use super::reduction::Reduction;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// The same in every iteration.
    Uniform,
    /// An integer or pointer that grows by a constant, and wraps in its own type. The first lane tells all.
    Linear(u64),
    Varying,
}

pub(super) struct Shapes {
    shapes: FxHashMap<Value, Shape>,
    pub(super) lane_bytes: u32,
}

impl Shapes {
    pub(super) fn of(
        counted: &For,
        ops: &[Op],
        reductions: &[Option<Reduction>],
        values: &Values,
    ) -> Result<Shapes, Refusal> {
        let mut shapes = Shapes { shapes: FxHashMap::default(), lane_bytes: 0 };
        shapes.shapes.insert(counted.index(), Shape::Linear(1));
        for (&parameter, _) in counted.body.parameters[1..].iter().zip(reductions).filter(|(_, kind)| kind.is_some()) {
            if values.ty(parameter) == Type::BOOL {
                return Err("it gathers truth values");
            }
            shapes.shapes.insert(parameter, Shape::Varying);
            shapes.needs_vector(values.ty(parameter))?;
        }
        ops.iter().try_for_each(|op| shapes.add(op, values))?;
        if shapes.lane_bytes == 0 { Err("it has no work for vectors") } else { Ok(shapes) }
    }

    pub(super) fn get(&self, value: Value) -> Shape {
        self.shapes.get(&value).copied().unwrap_or(Shape::Uniform)
    }

    /// Whether the op is a store, or gives a value that varies.
    pub(super) fn is_vector_op(&self, op: &Op) -> bool {
        op.results.first().is_none_or(|&result| self.get(result) == Shape::Varying)
    }

    fn add(&mut self, op: &Op, values: &Values) -> Result<(), Refusal> {
        let shape = match op.kind {
            OpKind::Store { address, value, .. } => return self.consecutive(address, values.ty(value)),
            OpKind::Load { address, .. } if self.get(address) == Shape::Uniform => Shape::Uniform,
            OpKind::Load { address, .. } => {
                self.consecutive(address, values.ty(op.result())).map(|()| Shape::Varying)?
            }
            OpKind::Pure(pure) => self.pure(pure, values.ty(op.result()), values)?,
            _ => unreachable!("`flatten` leaves no other op"),
        };
        self.shapes.insert(op.result(), shape);
        Ok(())
    }

    fn consecutive(&mut self, address: Value, ty: Type) -> Result<(), Refusal> {
        match self.get(address) {
            Shape::Linear(step) if step == u64::from(ty.bytes()) => self.needs_vector(ty),
            Shape::Uniform => Err("every iteration writes the same place"),
            _ => Err(SCATTERED),
        }
    }

    fn pure(&mut self, pure: Pure, ty: Type, values: &Values) -> Result<Shape, Refusal> {
        let mut is_uniform = true;
        pure.operands(|&value| is_uniform &= self.get(value) == Shape::Uniform);
        if is_uniform {
            return Ok(Shape::Uniform);
        }
        if let Some(step) = self.step(pure, values) {
            return Ok(Shape::Linear(step));
        }
        match pure {
            Pure::Offset { .. } | Pure::Element { .. } => return Err(SCATTERED),
            _ if !self.has_vector_form(pure, ty) => return Err("it has an operation with no fast vector form"),
            // Each lane of an index is converted by itself, so its width does not matter.
            Pure::Convert(_, operand) if self.get(operand) != Shape::Varying => {}
            Pure::Convert(_, operand) | Pure::Compare(_, operand, _) => self.needs_vector(values.ty(operand))?,
            _ => {}
        }
        self.needs_vector(ty).map(|()| Shape::Varying)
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

    fn has_vector_form(&self, pure: Pure, ty: Type) -> bool {
        use BinaryOp::*;
        match pure {
            Pure::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount | UnaryOp::Bswap, _) => false,
            Pure::Binary(SMulHigh | UMulHigh | SDiv | UDiv | SRem | URem, ..) => false,
            Pure::Binary(Mul | SMul, ..) => matches!(ty, Type::I16 | Type::I32),
            Pure::Binary(Shl | SShr | UShr, _, count) => self.get(count) == Shape::Uniform,
            _ => true,
        }
    }

    fn needs_vector(&mut self, ty: Type) -> Result<(), Refusal> {
        match ty {
            Type::BOOL => Ok(()),
            _ if ty == Type::PTR || ty.is_vector() => Err("it works on values that do not fit in lanes"),
            _ if self.lane_bytes != 0 && self.lane_bytes != ty.bytes() => Err("it mixes values of different widths"),
            _ => {
                self.lane_bytes = ty.bytes();
                Ok(())
            }
        }
    }
}

const SCATTERED: Refusal = "it does not step through memory one element at a time";
