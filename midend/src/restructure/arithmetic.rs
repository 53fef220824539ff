//! Turns polynomials back into ops.

use gantry_ir::{BinaryOp, Builder, Type, Value};
use rustc_hash::FxHashMap;

use crate::dependence::polynomial::Polynomial;

#[derive(Default)]
pub(super) struct Arithmetic {
    /// What stands for the nest's invariants and counters in the new code, with the number of loops around it there.
    known: FxHashMap<Value, (Value, usize)>,
}

impl Arithmetic {
    pub(super) fn bind(&mut self, old: Value, new: Value, depth: usize) {
        self.known.insert(old, (new, depth));
    }

    /// A value from outside the nest stands for itself.
    pub(super) fn get(&self, old: Value) -> Value {
        self.known.get(&old).map_or(old, |known| known.0)
    }

    /// As an `i64`.
    pub(super) fn value(&self, b: &mut Builder, polynomial: &Polynomial) -> Value {
        let mut sum = b.i64(0);
        for (value, scale) in self.terms(b, polynomial) {
            let term = b.mul(value, scale);
            sum = b.add(sum, term);
        }
        b.binary_with(BinaryOp::Add, sum, polynomial.constant as u64)
    }

    pub(super) fn address(&self, b: &mut Builder, base: Value, offset: &Polynomial) -> Value {
        let address =
            self.terms(b, offset).into_iter().fold(base, |address, (index, stride)| b.element(address, index, stride));
        b.offset_by(address, offset.constant as u64)
    }

    /// The least of some polynomials.
    pub(super) fn least(&self, b: &mut Builder, polynomials: &[Polynomial]) -> Value {
        let values: Vec<_> = polynomials.iter().map(|polynomial| self.value(b, polynomial)).collect();
        values.into_iter().reduce(|first, second| b.binary(BinaryOp::SMin, first, second)).expect("there is one")
    }

    /// The greatest of some polynomials, which are given negated.
    pub(super) fn greatest(&self, b: &mut Builder, negated: &[Polynomial]) -> Value {
        let values: Vec<_> = negated.iter().map(|polynomial| self.value(b, &polynomial.negated())).collect();
        values.into_iter().reduce(|first, second| b.binary(BinaryOp::SMax, first, second)).expect("there is one")
    }

    /// Each term as the factor that changes most often, and the product of the rest. Those that change least come
    /// first, so that the start of a sum can move out of the inner loops.
    fn terms(&self, b: &mut Builder, polynomial: &Polynomial) -> Vec<(Value, Value)> {
        let depth = |value: &Value| self.known.get(value).map_or(0, |known| known.1);
        let mut terms = polynomial.terms().to_vec();
        terms.iter_mut().for_each(|(factors, _)| factors.sort_by_key(depth));
        terms.sort_by_key(|(factors, _)| factors.last().map(depth));
        let split = |(mut factors, coefficient): (crate::dependence::polynomial::Factors, i128)| {
            let last = factors.pop().expect("a term has a factor");
            let mut scale = b.i64(coefficient as u64);
            for factor in factors {
                let factor = b.resize(self.get(factor), true, Type::I64);
                scale = b.mul(factor, scale);
            }
            (b.resize(self.get(last), true, Type::I64), scale)
        };
        terms.into_iter().map(split).collect()
    }
}
