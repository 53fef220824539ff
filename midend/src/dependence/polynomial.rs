//! Sums of products of values, such as `8 * i * n + 8 * j - 8`, over the integers.

use std::ops::{Add, Sub};

use gantry_ir::Value;
use smallvec::{SmallVec, smallvec};

/// The values that a term multiplies, sorted.
pub(crate) type Factors = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial {
    /// Sorted by their factors, of which each has some. No coefficient is zero.
    terms: Vec<(Factors, i128)>,
    pub constant: i128,
}

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Polynomial {
        Polynomial { terms: Vec::new(), constant }
    }
}

impl From<Value> for Polynomial {
    fn from(value: Value) -> Polynomial {
        Polynomial { terms: vec![(smallvec![value], 1)], constant: 0 }
    }
}

impl Polynomial {
    pub(crate) fn terms(&self) -> &[(Factors, i128)] {
        &self.terms
    }

    pub(crate) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(crate) fn is_affine(&self) -> bool {
        self.terms.iter().all(|(factors, _)| factors.len() == 1)
    }

    /// Whether the two differ by a constant.
    pub(crate) fn is_parallel_to(&self, other: &Polynomial) -> bool {
        self.terms == other.terms
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().flat_map(|(factors, _)| factors.iter().copied())
    }

    pub(crate) fn mentions(&self, value: Value) -> bool {
        self.values().any(|factor| factor == value)
    }

    /// That of the term which has the value as its only factor.
    pub(crate) fn coefficient(&self, value: Value) -> i128 {
        self.terms.iter().find(|(factors, _)| factors[..] == [value]).map_or(0, |term| term.1)
    }

    pub(crate) fn add_term(&mut self, factors: &[Value], coefficient: i128) {
        if factors.is_empty() || coefficient == 0 {
            self.constant += coefficient;
            return;
        }
        match self.terms.binary_search_by(|(existing, _)| existing[..].cmp(factors)) {
            Ok(at) if self.terms[at].1 == -coefficient => drop(self.terms.remove(at)),
            Ok(at) => self.terms[at].1 += coefficient,
            Err(at) => self.terms.insert(at, (factors.into(), coefficient)),
        }
    }

    /// Adds `other * factors * coefficient`.
    pub(crate) fn add_product(&mut self, other: &Polynomial, factors: &[Value], coefficient: i128) {
        self.add_term(factors, other.constant * coefficient);
        for (own, own_coefficient) in &other.terms {
            let mut product: Factors = own.iter().chain(factors).copied().collect();
            product.sort_unstable();
            self.add_term(&product, own_coefficient * coefficient);
        }
    }

    pub(crate) fn times(&self, factors: &[Value], coefficient: i128) -> Polynomial {
        let mut product = Polynomial::default();
        product.add_product(self, factors, coefficient);
        product
    }

    pub(crate) fn negated(&self) -> Polynomial {
        self.times(&[], -1)
    }

    /// Replaces a value that no term has twice. `by` is told the coefficient of the term.
    pub(crate) fn substitute<'a>(&self, value: Value, by: impl Fn(i128) -> &'a Polynomial) -> Polynomial {
        let mut result = Polynomial::from(self.constant);
        for (factors, coefficient) in &self.terms {
            match quotient(factors, &[value]) {
                Some(others) => result.add_product(by(*coefficient), &others, *coefficient),
                None => result.add_term(factors, *coefficient),
            }
        }
        result
    }

    /// What the polynomial cannot exceed in size, if no value does so for `largest`.
    pub(crate) fn magnitude(&self, largest: f64) -> f64 {
        let term = |(factors, coefficient): &(Factors, i128)| {
            factors.iter().fold(coefficient.abs() as f64, |product, _| product * largest)
        };
        self.terms.iter().map(term).sum::<f64>() + self.constant.abs() as f64
    }
}

/// The factors that are left when those of the divisor are taken away, if they are all there.
pub(crate) fn quotient(factors: &[Value], divisor: &[Value]) -> Option<Factors> {
    let mut rest = Factors::from(factors);
    for factor in divisor {
        rest.remove(rest.iter().position(|each| each == factor)?);
    }
    Some(rest)
}

pub(crate) fn greatest_common_divisor(first: i128, second: i128) -> i128 {
    if second == 0 { first.abs() } else { greatest_common_divisor(second, first % second) }
}

/// Adds a bound to a list of which the least counts, unless one there plainly makes it needless.
pub(crate) fn keep_least(bounds: &mut Vec<Polynomial>, bound: Polynomial) {
    match bounds.iter_mut().find(|known| known.is_parallel_to(&bound)) {
        Some(known) => known.constant = known.constant.min(bound.constant),
        None => bounds.push(bound),
    }
}

impl Add<&Polynomial> for Polynomial {
    type Output = Polynomial;

    fn add(mut self, other: &Polynomial) -> Polynomial {
        self.add_product(other, &[], 1);
        self
    }
}

impl Sub<&Polynomial> for Polynomial {
    type Output = Polynomial;

    fn sub(mut self, other: &Polynomial) -> Polynomial {
        self.add_product(other, &[], -1);
        self
    }
}

impl Add<i128> for Polynomial {
    type Output = Polynomial;

    fn add(mut self, constant: i128) -> Polynomial {
        self.constant += constant;
        self
    }
}
