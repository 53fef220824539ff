//! Identities on scalars. Each rule gives a value that is cheaper, or in a form that other rules expect:
//! constants stand on the right, and are added rather than subtracted.

use gantry_ir::BinaryOp::*;
use gantry_ir::CompareOp::*;
use gantry_ir::Conversion::*;
use gantry_ir::{BinaryOp, CompareOp, Conversion, Pure, Type, UnaryOp, Value};

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn algebra(&mut self, pure: Pure, ty: Type) -> Option<Value> {
        match pure {
            _ if ty.is_vector() => None,
            Pure::Unary(op, operand) => self.unary_rules(op, operand),
            Pure::Binary(op, left, right) => match (self.number(left), self.number(right)) {
                (Some(_), None) if op.is_commutative() => Some(self.binary(op, right, left)),
                (None, Some(number)) => self.constant_rules(op, left, number),
                _ => self.binary_rules(op, left, right),
            },
            Pure::Compare(op, left, right) => self.compare_rules(op, left, right),
            Pure::Convert(op, operand) => self.conversion_rules(op, operand, ty),
            Pure::Select { condition, then, otherwise } => self.select_rules(condition, then, otherwise),
            Pure::Offset { base, bytes } => {
                let Pure::Offset { base, bytes: first } = self.definition(base)? else { return None };
                let sum = self.number(first)?.wrapping_add(self.number(bytes)?);
                Some(self.offset(base, sum))
            }
            Pure::Element { base, index, stride } => {
                Some(self.offset(base, self.number(index)?.wrapping_mul(self.number(stride)?)))
            }
            Pure::Fma(..) | Pure::ExtractLane { .. } | Pure::InsertLane { .. } => None,
            Pure::Widen { .. } | Pure::Narrow(..) | Pure::Shuffle(..) => None,
        }
    }

    fn unary_rules(&mut self, op: UnaryOp, operand: Value) -> Option<Value> {
        match (op, self.definition(operand)?) {
            (UnaryOp::Not | UnaryOp::Neg | UnaryOp::FNeg, Pure::Unary(inner, value)) if inner == op => Some(value),
            (UnaryOp::Not, Pure::Compare(test, left, right)) => Some(match test {
                Eq => self.compare(Ne, left, right),
                Ne => self.compare(Eq, left, right),
                SLt => self.compare(SLe, right, left),
                SLe => self.compare(SLt, right, left),
                ULt => self.compare(ULe, right, left),
                ULe => self.compare(ULt, right, left),
                FEq => self.compare(FNe, left, right),
                FNe => self.compare(FEq, left, right),
                // With a NaN, both a test and its reverse are false.
                FLt | FLe => return None,
            }),
            _ => None,
        }
    }

    /// `left op number`
    fn constant_rules(&mut self, op: BinaryOp, left: Value, number: i64) -> Option<Value> {
        let ty = self.b.ty(left);
        let unsigned = ty.zero_extend(number as u64);
        match (op, self.definition(left)) {
            (SSub, _) if let Some(negated) = fitting(ty, number.checked_neg()) => Some(self.with(SAdd, left, negated)),
            (Sub | SSub, _) => Some(self.with(Add, left, number.wrapping_neg())),
            (Add | SAdd, Some(Pure::Binary(inner @ (Add | SAdd), value, first))) => {
                let first = self.number(first)?;
                let is_signed = (op, inner) == (SAdd, SAdd) && fitting(ty, first.checked_add(number)).is_some();
                Some(self.with(if is_signed { SAdd } else { Add }, value, first.wrapping_add(number)))
            }
            (Mul, _) if number == -1 => Some(self.pure(Pure::Unary(UnaryOp::Neg, left), ty)),
            (UDiv, _) if unsigned.is_power_of_two() => Some(self.with(UShr, left, unsigned.ilog2().into())),
            (URem, _) if unsigned.is_power_of_two() => Some(self.with(And, left, number.wrapping_sub(1))),
            (FDiv, _) => Some(self.with(FMul, left, exact_reciprocal(ty, unsigned)? as i64)),
            _ => None,
        }
    }

    fn binary_rules(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        match (op, self.definition(left), self.definition(right)) {
            (Sub | SSub | Xor, ..) if left == right => Some(self.b.constant(self.b.ty(left), 0)),
            (And | Or | SMin | SMax | UMin | UMax, ..) if left == right => Some(left),
            (Sub | SSub, Some(Pure::Binary(Add | SAdd, a, b)), _) if a == right => Some(b),
            (Sub | SSub, Some(Pure::Binary(Add | SAdd, a, b)), _) if b == right => Some(a),
            (Add | SAdd, Some(Pure::Binary(Sub | SSub, a, b)), _) if b == right => Some(a),
            (Add | SAdd, _, Some(Pure::Binary(Sub | SSub, a, b))) if b == left => Some(a),
            (Add, _, Some(Pure::Unary(UnaryOp::Neg, negated))) => Some(self.binary(Sub, left, negated)),
            _ => None,
        }
    }

    fn compare_rules(&mut self, op: CompareOp, left: Value, right: Value) -> Option<Value> {
        match (op, self.number(left), self.number(right)) {
            (Eq | SLe | ULe, ..) if left == right => Some(self.b.bool(true)),
            (Ne | SLt | ULt, ..) if left == right => Some(self.b.bool(false)),
            (Eq | Ne, Some(_), None) => Some(self.compare(op, right, left)),
            (Ne, _, Some(0)) if self.b.ty(left) == Type::BOOL => Some(left),
            (Eq, _, Some(0)) if self.b.ty(left) == Type::BOOL => Some(self.not(left)),
            (Eq | Ne, _, Some(0))
                if let Some(Pure::Binary(SRem, x, divisor)) = self.definition(left)
                    && let Some(divisor) = self.number(divisor).filter(|&it| it > 0 && it.count_ones() == 1) =>
            {
                let low_bits = self.with(And, x, divisor - 1);
                Some(self.compare(op, low_bits, right))
            }
            // C widens every truth value to `int`, only to test it again.
            (Eq | Ne, _, Some(0)) => {
                let Pure::Convert(SExtend | UExtend, narrow) = self.definition(left)? else { return None };
                let zero = self.b.constant(self.b.ty(narrow), 0);
                Some(self.compare(op, narrow, zero))
            }
            _ => None,
        }
    }

    fn conversion_rules(&mut self, op: Conversion, operand: Value, to: Type) -> Option<Value> {
        // Machines convert only signed numbers in one instruction.
        if op == UToFloat && self.is_natural(operand) {
            return Some(self.pure(Pure::Convert(SToFloat, operand), to));
        }
        let Pure::Convert(inner, source) = self.definition(operand)? else { return None };
        let from = self.b.ty(source);
        let combined = match (inner, op) {
            (SExtend, SExtend) | (UExtend, UExtend | SExtend) | (Truncate, Truncate) => inner,
            (Bitcast, Bitcast) if !from.is_vector() => Bitcast,
            (SExtend | UExtend, Truncate | SNarrow | UNarrow) if from.bits() < to.bits() => inner,
            (SExtend | UExtend, Truncate | SNarrow | UNarrow) => Truncate,
            (SNarrow, SExtend) | (UNarrow, UExtend) if from == to => return Some(source),
            _ => return None,
        };
        Some(if from == to { source } else { self.pure(Pure::Convert(combined, source), to) })
    }

    /// Whether the sign bit is plainly clear.
    fn is_natural(&self, value: Value) -> bool {
        let bits = i64::from(self.b.ty(value).bits());
        match self.definition(value) {
            Some(Pure::Binary(UShr, _, count)) => self.number(count).is_some_and(|count| (1..bits).contains(&count)),
            Some(Pure::Binary(And | URem, _, limit)) => self.number(limit).is_some_and(|limit| limit > 0),
            Some(Pure::Convert(UExtend, _)) => true,
            _ => false,
        }
    }

    fn select_rules(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let ty = self.b.ty(then);
        match (self.definition(condition), self.number(then), self.number(otherwise)) {
            (Some(Pure::Unary(UnaryOp::Not, opposite)), ..) => Some(self.select(opposite, otherwise, then)),
            (_, _, Some(0)) if ty == Type::BOOL => Some(self.binary(And, condition, then)),
            (_, Some(-1), _) if ty == Type::BOOL => Some(self.binary(Or, condition, otherwise)),
            (_, Some(1), Some(0)) if ty.is_integer() => Some(self.pure(Pure::Convert(UExtend, condition), ty)),
            // A count that goes up only sometimes is a plain sum.
            _ if let Some(Pure::Binary(op @ (Add | SAdd), count, step)) = self.definition(then)
                && count == otherwise
                && self.number(step) == Some(1) =>
            {
                let step = self.pure(Pure::Convert(UExtend, condition), ty);
                Some(self.binary(op, count, step))
            }
            (Some(Pure::Compare(SLt | SLe, less, greater)), ..) if self.is_absolute(less, greater, then, otherwise) => {
                let (x, negated) = if self.number(greater) == Some(0) { (otherwise, then) } else { (then, otherwise) };
                Some(self.binary(SMax, x, negated))
            }
            (Some(Pure::Compare(test, less, greater)), ..) if ty.is_integer() => {
                let (least, greatest) = match test {
                    SLt | SLe => (SMin, SMax),
                    ULt | ULe => (UMin, UMax),
                    _ => return None,
                };
                let is_least = (then, otherwise) == (less, greater);
                (is_least || (then, otherwise) == (greater, less))
                    .then(|| self.binary(if is_least { least } else { greatest }, less, greater))
            }
            _ => None,
        }
    }

    /// Whether `less < greater ? then : otherwise` is `x < 0 ? -x : x` or `0 < x ? x : -x`.
    fn is_absolute(&self, less: Value, greater: Value, then: Value, otherwise: Value) -> bool {
        let negates = |value, x| self.definition(value) == Some(Pure::Unary(UnaryOp::Neg, x));
        (self.number(greater) == Some(0) && otherwise == less && negates(then, less))
            || (self.number(less) == Some(0) && then == greater && negates(otherwise, greater))
    }
}

/// Short ways to read and write the two sides of a rule.
impl Simplifier<'_> {
    pub(super) fn definition(&self, value: Value) -> Option<Pure> {
        self.known.definitions.get(value)
    }

    /// A constant as a signed number, so `true` is -1.
    fn number(&self, value: Value) -> Option<i64> {
        self.b.values.as_constant(value).map(|bits| self.b.ty(value).sign_extend(bits))
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.pure(Pure::Binary(op, left, right), self.b.ty(left))
    }

    fn with(&mut self, op: BinaryOp, left: Value, number: i64) -> Value {
        let right = self.b.constant(self.b.ty(left), number as u64);
        self.binary(op, left, right)
    }

    fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> Value {
        self.pure(Pure::Compare(op, left, right), Type::BOOL)
    }

    fn offset(&mut self, base: Value, bytes: i64) -> Value {
        let bytes = self.b.i64(bytes as u64);
        self.pure(Pure::Offset { base, bytes }, Type::PTR)
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        self.pure(Pure::Unary(UnaryOp::Not, condition), Type::BOOL)
    }

    pub(super) fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.pure(Pure::Select { condition, then, otherwise }, self.b.ty(then))
    }
}

fn fitting(ty: Type, number: Option<i64>) -> Option<i64> {
    number.filter(|&number| ty.sign_extend(number as u64) == number)
}

/// The bits of `1 / x`, if `x` is a power of two and both are normal. Multiplying by it then equals dividing by `x`.
fn exact_reciprocal(ty: Type, bits: u64) -> Option<u64> {
    let (fraction_bits, bias) = if ty == Type::F32 { (23, 127) } else { (52, 1023) };
    let exponent = bits >> fraction_bits;
    (exponent << fraction_bits == bits && (1..2 * bias).contains(&exponent))
        .then(|| (2 * bias - exponent) << fraction_bits)
}
