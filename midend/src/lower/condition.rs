//! Evaluates expressions for their truth, as a `bool` that never passes through an `int`.

use gantry_frontend::ast::{Builtin, Comparison, Expr, ExprId, ExprKind, LogicalOperator, UnaryOperator};
use gantry_frontend::types::{IntegerKind, TypeId};
use gantry_ir::{BinaryOp, CompareOp, OpKind, Type, UnaryOp, Value};

use super::expression::Operand;
use super::function::FunctionLowering;

impl FunctionLowering<'_, '_> {
    /// Whether a scalar expression is not zero.
    pub(super) fn condition(&mut self, id: ExprId) -> Value {
        let expr = &self.unit[id];
        self.at(expr.span, |this| this.test(id, expr))
    }

    fn test(&mut self, id: ExprId, expr: &Expr) -> Value {
        match expr.kind {
            ExprKind::Unary { operator: UnaryOperator::Not, operand } => {
                let truth = self.condition(operand);
                self.not(truth)
            }
            ExprKind::Compare { operator, left, right } => {
                let (first, second) = (self.expression(left), self.expression(right));
                self.compare(operator, self.unit[left].ty, first, second)
            }
            ExprKind::Logical { operator, left, right } => self.logical(operator, left, right),
            ExprKind::Convert(operand) if self.keeps_truth(self.unit[operand].ty, expr.ty) => self.condition(operand),
            ExprKind::Comma { left, right } => {
                self.expression(left);
                self.condition(right)
            }
            ExprKind::Builtin { builtin: Builtin::Expect, ref arguments } => {
                let truth = self.condition(arguments[0]);
                self.expression(arguments[1]);
                truth
            }
            _ => {
                let value = self.expression(id);
                self.is_nonzero(value)
            }
        }
    }

    /// Whether the conversion maps zero, and only zero, to zero.
    fn keeps_truth(&self, from: TypeId, to: TypeId) -> bool {
        match (self.types.as_integer(from), self.types.as_integer(to)) {
            (_, Some(IntegerKind::Bool)) => true,
            (Some(from), Some(to)) => from.size() <= to.size(),
            _ => false,
        }
    }

    fn logical(&mut self, operator: LogicalOperator, left: ExprId, right: ExprId) -> Value {
        let condition = self.condition(left);
        let decisive = self.b.bool(operator == LogicalOperator::Or);
        if self.b.values.as_constant(condition).is_some() {
            return if condition == decisive { decisive } else { self.condition(right) };
        }
        self.b.open();
        let decided = self.b.close(&[], &[decisive]);
        self.b.open();
        let truth = self.condition(right);
        let undecided = self.b.close(&[], &[truth]);
        let (then, otherwise) = match operator {
            LogicalOperator::And => (undecided, decided),
            LogicalOperator::Or => (decided, undecided),
        };
        self.b.value(OpKind::conditional(condition, then, otherwise), Type::BOOL)
    }

    pub(super) fn not(&mut self, truth: Value) -> Value {
        self.b.unary(UnaryOp::Not, truth)
    }

    pub(super) fn is_nonzero(&mut self, value: Operand) -> Value {
        if let Operand::Complex(parts) = value {
            let [real, imaginary] = parts.map(|part| self.is_nonzero(Operand::Scalar(part)));
            return self.b.binary(BinaryOp::Or, real, imaginary);
        }
        let value = value.scalar();
        self.b.compare_with(if self.b.ty(value).is_float() { CompareOp::FNe } else { CompareOp::Ne }, value, 0)
    }

    /// Compares two values of type `ty`.
    pub(super) fn compare(&mut self, operator: Comparison, ty: TypeId, left: Operand, right: Operand) -> Value {
        if let (Operand::Complex(left), Operand::Complex(right)) = (left, right) {
            let [real, imaginary] = [0, 1].map(|part| self.compare_scalars(operator, ty, left[part], right[part]));
            let join = if operator == Comparison::Equal { BinaryOp::And } else { BinaryOp::Or };
            return self.b.binary(join, real, imaginary);
        }
        self.compare_scalars(operator, ty, left.scalar(), right.scalar())
    }

    fn compare_scalars(&mut self, operator: Comparison, ty: TypeId, left: Value, right: Value) -> Value {
        use CompareOp::*;
        let [equal, not_equal, less, less_or_equal] = match self.is_signed(ty) {
            _ if self.b.ty(left).is_float() => [FEq, FNe, FLt, FLe],
            true => [Eq, Ne, SLt, SLe],
            false => [Eq, Ne, ULt, ULe],
        };
        match operator {
            Comparison::Equal => self.b.compare(equal, left, right),
            Comparison::NotEqual => self.b.compare(not_equal, left, right),
            Comparison::Less => self.b.compare(less, left, right),
            Comparison::LessOrEqual => self.b.compare(less_or_equal, left, right),
            Comparison::Greater => self.b.compare(less, right, left),
            Comparison::GreaterOrEqual => self.b.compare(less_or_equal, right, left),
        }
    }
}
