//! Complex arithmetic, on pairs of scalars. Below, the operands are `a + bi` and `c + di`.

use gantry_frontend::ast::BinaryOperator;
use gantry_frontend::types::TypeId;
use gantry_ir::{BinaryOp, CompareOp, Conversion, OpKind, Type, UnaryOp, Value};

use super::expression::Operand;
use super::function::FunctionLowering;

use BinaryOperator::{Add, Divide, Multiply, Subtract};

type Parts = [Value; 2];

impl FunctionLowering<'_, '_> {
    /// `ty` is the type of the parts. Either operand may be real.
    pub(super) fn complex_binary(&mut self, op: BinaryOperator, ty: TypeId, left: Operand, right: Operand) -> Parts {
        use Operand::{Complex, Scalar};
        match (op, left, right) {
            (Add | Subtract, Complex([a, b]), Scalar(c)) => [self.scalar_binary(op, ty, a, c), b],
            (Add, Scalar(a), Complex([c, d])) => [self.scalar_binary(op, ty, a, c), d],
            (Subtract, Scalar(a), Complex([c, d])) => [self.scalar_binary(op, ty, a, c), self.negate(d)],
            (Multiply | Divide, Complex(parts), Scalar(real)) | (Multiply, Scalar(real), Complex(parts)) => {
                parts.map(|part| self.scalar_binary(op, ty, part, real))
            }
            _ => {
                let [left, right] = [left, right].map(|operand| match operand {
                    Complex(parts) => parts,
                    real => [real.scalar(), self.b.constant(self.b.ty(real.scalar()), 0)],
                });
                match (op, self.b.ty(left[0]).is_float()) {
                    (Multiply, true) => self.float_product(ty, left, right),
                    (Multiply, false) => self.product(ty, left, right),
                    (Divide, true) => self.float_quotient(ty, left, right),
                    (Divide, false) => self.quotient(ty, left, right),
                    _ => [0, 1].map(|part| self.scalar_binary(op, ty, left[part], right[part])),
                }
            }
        }
    }

    /// `(ac - bd) + (ad + bc)i`
    fn product(&mut self, ty: TypeId, [a, b]: Parts, [c, d]: Parts) -> Parts {
        let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.scalar_binary(Multiply, ty, x, y));
        [self.scalar_binary(Subtract, ty, ac, bd), self.scalar_binary(Add, ty, ad, bc)]
    }

    /// `(a + bi)(c - di) / (cc + dd)`
    fn quotient(&mut self, ty: TypeId, left: Parts, [c, d]: Parts) -> Parts {
        let conjugate = [c, self.negate(d)];
        let [cc, dd] = [c, d].map(|part| self.scalar_binary(Multiply, ty, part, part));
        let norm = self.scalar_binary(Add, ty, cc, dd);
        self.product(ty, left, conjugate).map(|part| self.scalar_binary(Divide, ty, part, norm))
    }

    /// An infinity times a nonzero number is an infinity (C11 G.5.1), where the plain formula gives NaNs.
    fn float_product(&mut self, ty: TypeId, left: Parts, right: Parts) -> Parts {
        let plain = self.product(ty, left, right);
        self.unless_both_nan(plain, |this| {
            let [left, right] = [left, right].map(|parts| (parts, this.is_infinite(parts)));
            let infinite = this.b.binary(BinaryOp::Or, left.1, right.1);
            let [left, right] = [left, right].map(|(parts, infinite)| {
                let direction = this.direction(parts);
                let finite = parts.map(|part| this.zero_if_nan(part));
                this.select_parts(infinite, direction, finite)
            });
            let direction = this.product(ty, left, right);
            let infinity = this.scale(direction, f64::INFINITY);
            this.select_parts(infinite, infinity, plain)
        })
    }

    /// Division by zero and of an infinity give an infinity, and division by an infinity gives zero (C11 G.5.1).
    fn float_quotient(&mut self, ty: TypeId, left: Parts, right: Parts) -> Parts {
        let plain = if self.b.ty(left[0]) == Type::F32 {
            // Products of floats neither overflow nor lose digits in a double.
            let [left, right] =
                [left, right].map(|parts| parts.map(|part| self.b.convert(Conversion::FPromote, part, Type::F64)));
            self.quotient(TypeId::DOUBLE, left, right).map(|part| self.b.convert(Conversion::FDemote, part, Type::F32))
        } else {
            self.smith_quotient(left, right)
        };
        self.unless_both_nan(plain, |this| {
            let conjugate = [right[0], this.negate(right[1])];
            let (left_direction, right_direction) = (this.direction(left), this.direction(conjugate));
            let towards = this.product(ty, left, right_direction);
            let (zero, by_infinity) = (this.scale(towards, 0.0), this.is_infinite(right));
            let result = this.select_parts(by_infinity, zero, plain);

            let towards = this.product(ty, left_direction, conjugate);
            let (infinity, of_infinity) = (this.scale(towards, f64::INFINITY), this.is_infinite(left));
            let by_finite = this.not(by_infinity);
            let of_infinity = this.b.binary(BinaryOp::And, of_infinity, by_finite);
            let result = this.select_parts(of_infinity, infinity, result);

            let by_nonzero = this.is_nonzero(Operand::Complex(right));
            let by_zero = left.map(|part| this.b.binary(BinaryOp::FDiv, part, right[0]));
            this.select_parts(by_nonzero, result, by_zero)
        })
    }

    /// Smith's method divides by the divisor's larger part first, so that nothing is squared and overflows.
    fn smith_quotient(&mut self, [a, b]: Parts, [c, d]: Parts) -> Parts {
        use BinaryOp::{FAdd, FDiv, FMul, FSub};
        let [size_c, size_d] = [c, d].map(|part| self.b.unary(UnaryOp::FAbs, part));
        let swap = self.b.compare(CompareOp::FLt, size_c, size_d);
        // Multiplying both numbers by -i exchanges their parts and keeps the quotient.
        let (minus_a, minus_c) = (self.negate(a), self.negate(c));
        let [a, b] = self.select_parts(swap, [b, minus_a], [a, b]);
        let [c, d] = self.select_parts(swap, [d, minus_c], [c, d]);
        let ratio = self.b.binary(FDiv, d, c);
        let [real, imaginary, divisor] = [(FAdd, a, b), (FSub, b, a), (FAdd, c, d)].map(|(op, first, second)| {
            let scaled = self.b.binary(FMul, second, ratio);
            self.b.binary(op, first, scaled)
        });
        [real, imaginary].map(|part| self.b.binary(FDiv, part, divisor))
    }

    fn unless_both_nan(&mut self, plain: Parts, recover: impl FnOnce(&mut Self) -> Parts) -> Parts {
        let [real, imaginary] = plain.map(|part| self.b.compare(CompareOp::FNe, part, part));
        let condition = self.b.binary(BinaryOp::And, real, imaginary);
        if self.b.values.as_constant(condition) == Some(0) {
            return plain;
        }
        self.b.open();
        let recovered = recover(self);
        let then = self.b.close(&[], &recovered);
        self.b.open();
        let otherwise = self.b.close(&[], &plain);
        let ty = self.b.ty(plain[0]);
        let results = plain.map(|_| self.b.values.fresh(ty));
        self.b.define(OpKind::conditional(condition, then, otherwise), &results);
        results
    }

    /// Where an infinite number points: each infinite part becomes 1 and any other 0, with its sign.
    fn direction(&mut self, parts: Parts) -> Parts {
        parts.map(|part| {
            let infinite = self.part_is_infinite(part);
            let [one, zero] = [1.0, 0.0].map(|number| self.float(self.b.ty(part), number));
            let size = self.b.select(infinite, one, zero);
            self.b.binary(BinaryOp::CopySign, size, part)
        })
    }

    fn is_infinite(&mut self, parts: Parts) -> Value {
        let [real, imaginary] = parts.map(|part| self.part_is_infinite(part));
        self.b.binary(BinaryOp::Or, real, imaginary)
    }

    fn part_is_infinite(&mut self, part: Value) -> Value {
        let (size, infinity) = (self.b.unary(UnaryOp::FAbs, part), self.float(self.b.ty(part), f64::INFINITY));
        self.b.compare(CompareOp::FEq, size, infinity)
    }

    fn zero_if_nan(&mut self, part: Value) -> Value {
        let (is_nan, zero) = (self.b.compare(CompareOp::FNe, part, part), self.b.constant(self.b.ty(part), 0));
        self.b.select(is_nan, zero, part)
    }

    fn scale(&mut self, parts: Parts, factor: f64) -> Parts {
        let factor = self.float(self.b.ty(parts[0]), factor);
        parts.map(|part| self.b.binary(BinaryOp::FMul, part, factor))
    }

    fn select_parts(&mut self, condition: Value, then: Parts, otherwise: Parts) -> Parts {
        [0, 1].map(|part| self.b.select(condition, then[part], otherwise[part]))
    }
}
