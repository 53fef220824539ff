//! Writes integers, addresses and trip counts as polynomials in a nest's counters and parameters.
//!
//! Machine arithmetic wraps, and a polynomial's does not. The two agree modulo the type's range, which is enough
//! until a value is extended or compared. There the polynomial must lie within the range: either signed overflow was
//! promised away, or that becomes an [`Assumption`].

use gantry_ir::{BinaryOp, CompareOp, Conversion, For, Origin, Pure, Type, UnaryOp, Value, Values};
use rustc_hash::FxHashSet;

use super::polynomial::{Factors, Polynomial};
use super::subscripts::{Declared, Stride};
use super::{AffineNest, Assumption, Loop, Path};
use crate::optimize::definitions::Definitions;

/// These keep every product that is formed later within 128 bits.
const LARGEST_NUMBER: i128 = 1 << 40;
const STEEPEST_BOUND: i128 = 16;
const MOST_FACTORS: usize = 5;
/// The ops that are looked at for one polynomial.
const FUEL: u32 = 100;

pub(super) struct Evaluator<'a> {
    nest: &'a mut AffineNest,
    values: &'a Values,
    definitions: &'a Definitions,
    /// The values that the nest changes.
    varying: &'a FxHashSet<Value>,
    /// The loops around the place of evaluation.
    loops: &'a Path,
    /// A product of parameters is to be a parameter of its own.
    is_affine: bool,
    fuel: u32,
}

struct Number {
    polynomial: Polynomial,
    /// Whether it is known to equal the value taken as signed, and as unsigned.
    fits: [bool; 2],
}

const SIGNED: [bool; 2] = [true, false];
const UNSIGNED: [bool; 2] = [false, true];
const WRAPS: [bool; 2] = [false; 2];

/// A pointer, taken apart.
pub(super) struct Address {
    pub base: Value,
    pub offset: Option<Polynomial>,
    pub declared: Declared,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(
        nest: &'a mut AffineNest,
        values: &'a Values,
        definitions: &'a Definitions,
        varying: &'a FxHashSet<Value>,
        loops: &'a Path,
    ) -> Self {
        Evaluator { nest, values, definitions, varying, loops, is_affine: false, fuel: FUEL }
    }

    pub(super) fn address(mut self, mut base: Value) -> Address {
        let mark = self.nest.assumptions.len();
        let (mut offset, mut declared) = (Some(Polynomial::default()), Vec::new());
        for _ in 0..FUEL {
            let bytes;
            (base, bytes) = match self.definitions.get(base) {
                Some(Pure::Offset { base, bytes }) => (base, self.number(bytes).map(|number| number.polynomial)),
                Some(Pure::Element { base, index, stride }) => {
                    let stride = self.monomial(stride);
                    let index = stride.as_ref().and_then(|stride| self.multiplicand(index, stride, false));
                    let subscript = stride.zip(index);
                    declared.extend(subscript.clone());
                    (base, subscript.map(|(stride, index)| index.times(&stride.0, stride.1)))
                }
                _ => break,
            };
            offset = offset.zip(bytes).map(|(offset, bytes)| offset + &bytes).filter(is_small);
        }
        if offset.is_none() {
            self.nest.assumptions.truncate(mark);
        }
        Address { base, offset, declared }
    }

    /// Adds the loop to the nest and gives its position, if its bounds are affine.
    pub(super) fn add_loop(mut self, counted: &For, span: gantry_ir::Span) -> Option<usize> {
        self.is_affine = true;
        let trips = self.attempt(|this| this.trip_count(counted.trip_count).filter(is_gentle)).or_else(|| {
            let trips = self.parameter(counted.trip_count)?;
            Some(self.fit(trips, Type::I64, false))
        })?;
        let first = self.attempt(|this| this.first(counted).filter(is_gentle)).unwrap_or_default();
        let last = trips + &first + -1;
        self.nest.loops.push(Loop { counter: counted.index(), first, last, simd: counted.simd, span });
        Some(self.nest.loops.len() - 1)
    }

    /// Takes back what was assumed on the way, if the result is nothing.
    fn attempt<T>(&mut self, compute: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.nest.assumptions.len();
        let result = compute(self);
        if result.is_none() {
            self.nest.assumptions.truncate(mark);
        }
        result
    }

    /// Finds the `i + 1` of `for (j = i + 1; ...)`. Counting from zero instead would skew every subscript.
    fn first(&mut self, counted: &For) -> Option<Polynomial> {
        let index = counted.index();
        let mut uses = 0;
        counted.body.uses(&mut |&value| uses += u32::from(value == index));
        let mut definitions = counted.body.ops.iter().filter_map(|op| self.definitions.get(*op.results.first()?));
        let (start, sign) = definitions.find_map(|pure| match pure {
            Pure::Binary(BinaryOp::Add, start, other) | Pure::Binary(BinaryOp::Add, other, start) if other == index => {
                Some((start, 1))
            }
            Pure::Binary(BinaryOp::Sub, start, other) if other == index => Some((start, -1)),
            _ => None,
        })?;
        let first = self.number(start)?.polynomial.times(&[], sign);
        (uses == 1 && first.values().any(|value| self.nest.is_counter(value))).then_some(first)
    }

    /// A polynomial that is the trip count where it is positive. Elsewhere the count is zero.
    fn trip_count(&mut self, value: Value) -> Option<Polynomial> {
        let is_zero = |value| self.values.as_constant(value) == Some(0);
        let (condition, count, runs_if) = match self.definitions.get(value) {
            Some(Pure::Select { condition, then, otherwise }) if is_zero(then) => (condition, otherwise, false),
            Some(Pure::Select { condition, then, otherwise }) if is_zero(otherwise) => (condition, then, true),
            Some(Pure::Binary(BinaryOp::SMax, count, zero)) if is_zero(zero) => return self.exactly(count, true),
            _ => return self.exactly(value, false),
        };
        let Pure::Compare(test, left, right) = self.definitions.get(condition)? else { return None };
        let (is_signed, is_strict) = match test {
            CompareOp::SLt => (true, true),
            CompareOp::SLe => (true, false),
            CompareOp::ULt => (false, true),
            CompareOp::ULe => (false, false),
            _ => return None,
        };
        let compared = self.values.ty(left);
        let (left, right) = (self.exactly(left, is_signed)?, self.exactly(right, is_signed)?);
        if !is_gentle(&left) || !is_gentle(&right) {
            return None;
        }
        if compared == Type::I64 {
            // The parameters of the two sides may cancel out, and must still be kept from wrapping.
            self.nest.assume(left.clone() + (1 << 59), self.loops, true);
        }
        // This is positive just when the test lets the loop run.
        let trips =
            if runs_if { right - &left + i128::from(!is_strict) } else { left - &right + i128::from(is_strict) };
        (self.count(count, compared)? == trips).then_some(trips)
    }

    /// The distance between a loop's bounds, perhaps plus one. If the loop runs, that cannot have wrapped in their own type.
    fn count(&mut self, value: Value, compared: Type) -> Option<Polynomial> {
        self.fuel = self.fuel.checked_sub(1)?;
        match self.definitions.get(value) {
            Some(Pure::Binary(BinaryOp::Add, distance, one)) if self.values.as_constant(one) == Some(1) => {
                Some(self.count(distance, compared)? + 1)
            }
            Some(Pure::Binary(BinaryOp::UMin, distance, most))
                if self.values.as_constant(most) == Some(u64::MAX - 1) =>
            {
                self.count(distance, compared)
            }
            Some(Pure::Convert(Conversion::UExtend, distance))
                if self.values.ty(distance).bits() >= compared.bits() =>
            {
                Some(self.number(distance)?.polynomial)
            }
            _ => Some(self.number(value)?.polynomial),
        }
    }

    fn exactly(&mut self, value: Value, is_signed: bool) -> Option<Polynomial> {
        let number = self.number(value)?;
        Some(self.fit(number, self.values.ty(value), is_signed))
    }

    /// Assumes that the number is within the range of a type.
    fn fit(&mut self, Number { polynomial, fits }: Number, ty: Type, is_signed: bool) -> Polynomial {
        let lowest = if is_signed { -1 << (ty.bits() - 1) } else { 0 };
        let needed = match (is_signed, fits) {
            (true, [true, _]) | (false, [_, true]) => [false, false],
            (true, UNSIGNED) => [false, true],
            (false, SIGNED) => [true, false],
            _ => [true, true],
        };
        // A parameter that the source has as unsigned is not negative, whatever its top bit.
        let is_promised = fits == SIGNED && polynomial.constant == 0 && self.is_parameter(&polynomial);
        // No polynomial comes near the ends of 64 bits: the run-time check bounds the parameters.
        let is_narrow = ty.bits() < 64;
        if needed[0] && (is_narrow || !is_signed) {
            self.nest.assume(polynomial.clone() + -lowest, self.loops, is_promised);
        }
        if needed[1] && is_narrow {
            self.nest.assume(polynomial.negated() + (lowest + (1 << ty.bits()) - 1), self.loops, false);
        }
        polynomial
    }

    fn is_parameter(&self, polynomial: &Polynomial) -> bool {
        matches!(polynomial.terms(), [(factors, 1)] if factors.len() == 1 && !self.nest.is_counter(factors[0]))
    }

    fn number(&mut self, value: Value) -> Option<Number> {
        let ty = self.values.ty(value);
        if let Origin::Constant(bits) = self.values.origin(value) {
            let number = i128::from(ty.sign_extend(bits));
            let polynomial = Some(number.into()).filter(|polynomial| ty.is_integer() && is_small(polynomial))?;
            return Some(Number { polynomial, fits: [true, number >= 0] });
        }
        if let Some(around) = self.loops.iter().map(|&id| &self.nest.loops[id]).find(|each| each.counter == value) {
            return Some(Number { polynomial: Polynomial::from(value) - &around.first, fits: [true; 2] });
        }
        let computed = self.attempt(|this| {
            this.fuel = this.fuel.checked_sub(1)?;
            this.compute(value, ty).filter(|number| is_small(&number.polynomial))
        });
        computed.or_else(|| self.parameter(value))
    }

    fn parameter(&self, value: Value) -> Option<Number> {
        let is_parameter = self.values.origin(value) == Origin::Defined && !self.varying.contains(&value);
        (is_parameter && self.values.ty(value).is_integer()).then(|| Number { polynomial: value.into(), fits: SIGNED })
    }

    fn compute(&mut self, value: Value, ty: Type) -> Option<Number> {
        use BinaryOp::*;
        let (polynomial, fits) = match self.definitions.get(value)? {
            Pure::Binary(Add, left, right) => (self.number(left)?.polynomial + &self.number(right)?.polynomial, WRAPS),
            Pure::Binary(Sub, left, right) => (self.number(left)?.polynomial - &self.number(right)?.polynomial, WRAPS),
            Pure::Binary(SAdd, left, right) => (self.exactly(left, true)? + &self.exactly(right, true)?, SIGNED),
            Pure::Binary(SSub, left, right) => (self.exactly(left, true)? - &self.exactly(right, true)?, SIGNED),
            Pure::Binary(Mul, left, right) => (self.product(left, right, false)?, WRAPS),
            Pure::Binary(SMul, left, right) => (self.product(left, right, true)?, SIGNED),
            Pure::Binary(Shl, left, count) => {
                let count = self.values.as_constant(count).filter(|&count| count < ty.bits().min(32).into())?;
                (self.number(left)?.polynomial.times(&[], 1 << count), WRAPS)
            }
            Pure::Unary(UnaryOp::Neg, operand) => (self.number(operand)?.polynomial.negated(), WRAPS),
            Pure::Convert(Conversion::SExtend, narrow) => (self.exactly(narrow, true)?, SIGNED),
            Pure::Convert(Conversion::UExtend, narrow) => (self.exactly(narrow, false)?, [true; 2]),
            Pure::Convert(Conversion::SNarrow, wide) => (self.exactly(wide, true)?, SIGNED),
            Pure::Convert(Conversion::UNarrow, wide) => (self.exactly(wide, true)?, UNSIGNED),
            // A parameter that was cut down on purpose is better left whole.
            Pure::Convert(Conversion::Truncate, wide) if self.varying.contains(&wide) => {
                (self.number(wide)?.polynomial, WRAPS)
            }
            _ => return None,
        };
        Some(Number { polynomial, fits })
    }

    fn product(&mut self, left: Value, right: Value, is_signed: bool) -> Option<Polynomial> {
        let is_scale = self.varying.contains(&right) || self.values.as_constant(left).is_some();
        let (left, right) = if is_scale { (right, left) } else { (left, right) };
        let may_be_product = !self.is_affine || self.varying.contains(&left);
        let scale = self.monomial(right).filter(|scale| may_be_product || scale.0.is_empty())?;
        Some(self.multiplicand(left, &scale, is_signed)?.times(&scale.0, scale.1))
    }

    /// What counts rows, such as the `first + i` of a thread's chunk, has no use for the products within `first`.
    fn multiplicand(&mut self, value: Value, scale: &Stride, is_signed: bool) -> Option<Polynomial> {
        let was_affine = self.is_affine;
        self.is_affine |= !scale.0.is_empty();
        let polynomial = if is_signed { self.exactly(value, true) } else { self.number(value).map(|it| it.polynomial) };
        self.is_affine = was_affine;
        polynomial
    }

    /// A value that the nest does not change, as one term. The `n + 2` in `i * (n + 2)` becomes a parameter.
    fn monomial(&mut self, value: Value) -> Option<Stride> {
        if self.varying.contains(&value) {
            return None;
        }
        let single = self.attempt(|this| {
            let polynomial = this.exactly(value, true)?;
            match (polynomial.terms(), polynomial.constant) {
                ([], constant) => Some((Factors::new(), constant)),
                ([term], 0) => Some(term.clone()),
                _ => None,
            }
        });
        single.or_else(|| {
            self.fuel = self.fuel.checked_sub(1)?;
            match self.definitions.get(value) {
                Some(Pure::Convert(Conversion::SExtend, narrow)) => self.monomial(narrow),
                Some(Pure::Binary(operator, left, right))
                    if operator == BinaryOp::SMul
                        || (operator == BinaryOp::Mul && self.values.ty(value) == Type::I64) =>
                {
                    let ((mut factors, first), (others, second)) = (self.monomial(left)?, self.monomial(right)?);
                    factors.extend(others);
                    factors.sort_unstable();
                    Some((factors, first * second)).filter(|term| term.1.abs() <= LARGEST_NUMBER)
                }
                _ => self.parameter(value).map(|_| ([value][..].into(), 1)),
            }
        })
    }
}

impl AffineNest {
    pub(super) fn assume(&mut self, at_least_zero: Polynomial, loops: &Path, is_promised: bool) {
        let assumption = Assumption { at_least_zero, loops: loops.clone(), is_promised };
        if assumption.at_least_zero.as_constant().is_none_or(|number| number < 0)
            && !self.assumptions.contains(&assumption)
        {
            self.assumptions.push(assumption);
        }
    }
}

fn is_small(polynomial: &Polynomial) -> bool {
    let is_small_term =
        |(factors, number): &(Factors, i128)| factors.len() <= MOST_FACTORS && number.abs() <= LARGEST_NUMBER;
    polynomial.constant.abs() <= LARGEST_NUMBER && polynomial.terms().iter().all(is_small_term)
}

/// Whether it will do as the bound of a loop.
fn is_gentle(polynomial: &Polynomial) -> bool {
    polynomial.is_affine() && polynomial.terms().iter().map(|term| term.1.abs()).sum::<i128>() <= STEEPEST_BOUND
}
