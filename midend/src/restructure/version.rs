//! The one run-time check that picks the new nest or the old one. It tests that:
//!
//! - the analysis's assumptions hold, each at its worst iteration;
//! - the ranges of bytes that two arrays span do not meet, if either is written;
//! - the nest is large enough to gain;
//! - no parameter is larger than a limit.
//!
//! The limit is worked out here so that, below it, nothing in the check or in the new bounds reaches 2^62. Above it
//! the other tests may wrap, but then they do not matter.

use gantry_ir::{BinaryOp, Builder, CompareOp, Value};

use super::arithmetic::Arithmetic;
use super::plan::Plan;
use crate::dependence::polynomial::{Polynomial, keep_least};
use crate::dependence::{AffineNest, Obstacle};

const MOST_PAIRS: usize = 64;
/// The limit is a power of two with an exponent in this range.
const LIMIT_BITS: std::ops::RangeInclusive<u32> = 8..=40;
/// How large a sum in the check may be, and a counter, of which bounds add up a few multiples.
const LARGEST_SUM: f64 = (1_u64 << 61) as f64;
const LARGEST_COUNTER: f64 = (1_u64 << 52) as f64;

pub(super) struct Check {
    /// None of them may be negative.
    conditions: Vec<Polynomial>,
    /// Nor may these. A wrong guess about the gain costs only time, so they may wrap.
    pays_if: Vec<Polynomial>,
    /// One for each array.
    ranges: Vec<Range>,
    parameters: Vec<Value>,
    limit_bits: u32,
    pub has_assumptions: bool,
}

/// The offsets from an array's base that the nest may touch: from the least of the starts to the greatest of the ends.
#[derive(Default)]
struct Range {
    starts: Vec<Polynomial>,
    negated_ends: Vec<Polynomial>,
}

/// Fails if two arrays may overlap and no check could tell.
pub(super) fn is_possible(nest: &AffineNest) -> Result<(), Obstacle> {
    let has_range = |&array: &usize| {
        nest.arrays[array].local.is_none()
            && nest.accesses.iter().all(|access| access.array != array || access.offset.is_some())
    };
    match nest.must_be_disjoint.iter().find(|pair| !pair.iter().all(has_range)) {
        Some(&pair) => Err(nest.explain_overlap(pair)),
        None if nest.must_be_disjoint.len() > MOST_PAIRS => Err("too many of its arrays may overlap".into()),
        None => Ok(()),
    }
}

impl Check {
    pub(super) fn new(nest: &AffineNest, plan: &Plan) -> Result<Check, Obstacle> {
        let mut conditions = Vec::new();
        for assumption in &nest.assumptions {
            keep_least(&mut conditions, nest.minimum(&assumption.at_least_zero, &assumption.loops));
        }
        if conditions.iter().any(|condition| condition.as_constant().is_some_and(|number| number < 0)) {
            return Err("a subscript may leave its row, or wrap around".into());
        }
        let has_assumptions = conditions.iter().any(|condition| condition.as_constant().is_none());
        let mut ranges: Vec<Range> = nest.arrays.iter().map(|_| Range::default()).collect();
        for access in &nest.accesses {
            let Some(offset) = &access.offset else { continue };
            keep_least(&mut ranges[access.array].starts, nest.minimum(offset, &access.loops));
            keep_least(
                &mut ranges[access.array].negated_ends,
                (nest.maximum(offset, &access.loops) + i128::from(access.bytes)).negated(),
            );
        }

        let offsets = nest.accesses.iter().filter_map(|access| access.offset.as_ref());
        let bounds = nest.loops.iter().flat_map(|each| [&each.first, &each.last]);
        let all = offsets.chain(bounds).chain(nest.assumptions.iter().map(|assumption| &assumption.at_least_zero));
        let mut parameters = Vec::new();
        for (factors, _) in all.flat_map(Polynomial::terms) {
            let is_stride = factors.iter().any(|&factor| nest.is_counter(factor));
            for &parameter in factors.iter().filter(|&&factor| !nest.is_counter(factor)) {
                parameters.push(parameter);
                // The worst iteration was found on this condition.
                if is_stride {
                    keep_least(&mut conditions, parameter.into());
                }
            }
        }
        parameters.sort_unstable();
        parameters.dedup();

        let sums = ranges.iter().flat_map(|range| range.starts.iter().chain(&range.negated_ends)).chain(&conditions);
        let limit_bits = limit_bits(nest, &sums.collect::<Vec<_>>()).ok_or("its subscripts are too large")?;
        let limit = (1_u64 << limit_bits) as f64;
        conditions.retain(|condition| {
            condition.constant < 0 || condition.magnitude(limit) >= 2.0 * condition.constant as f64
        });
        Ok(Check { conditions, pays_if: plan.pays_if.clone(), ranges, parameters, limit_bits, has_assumptions })
    }

    /// Adds the nest's invariants, which `arithmetic` then knows, and the check.
    pub(super) fn emit(&self, b: &mut Builder, nest: &AffineNest, arithmetic: &mut Arithmetic) -> Value {
        let all_run = invariants(b, nest, arithmetic);
        // A nest that is too small has the least time to spare, so it skips the rest of the check.
        let pays = self.pays_if.iter().fold(all_run, |pays, condition| {
            let (zero, value) = (b.i64(0), arithmetic.value(b, condition));
            let holds = b.compare(CompareOp::SLe, zero, value);
            b.binary(BinaryOp::And, pays, holds)
        });
        b.choose(pays, |b| self.is_legal(b, nest, arithmetic), |b| b.bool(false))
    }

    fn is_legal(&self, b: &mut Builder, nest: &AffineNest, arithmetic: &Arithmetic) -> Value {
        let mut passes = b.bool(true);
        let mut require = |b: &mut Builder, test, left, right| {
            let holds = b.compare(test, left, right);
            passes = b.binary(BinaryOp::And, passes, holds);
        };
        let (zero, limit, width) = (b.i64(0), 1_i128 << self.limit_bits, b.i64(2 << self.limit_bits));
        for &parameter in &self.parameters {
            if b.ty(parameter).bits() > self.limit_bits + 1 {
                let shifted = arithmetic.value(b, &(Polynomial::from(parameter) + limit));
                require(b, CompareOp::ULe, shifted, width);
            }
        }
        for condition in &self.conditions {
            let value = arithmetic.value(b, condition);
            require(b, CompareOp::SLe, zero, value);
        }
        let mut spans = vec![None; nest.arrays.len()];
        for pair in &nest.must_be_disjoint {
            let [first, second] = pair.map(|array| {
                *spans[array].get_or_insert_with(|| {
                    let Range { starts, negated_ends } = &self.ranges[array];
                    let (start, end) = (arithmetic.least(b, starts), arithmetic.greatest(b, negated_ends));
                    (b.offset(arithmetic.get(nest.arrays[array].base), start), b.sub(end, start))
                })
            });
            // Each must end before the other starts, going round the address space.
            for ((start, size), (other, _)) in [(first, second), (second, first)] {
                let room = b.distance(other, start);
                require(b, CompareOp::ULe, size, room);
            }
        }
        passes
    }
}

fn limit_bits(nest: &AffineNest, sums: &[&Polynomial]) -> Option<u32> {
    let mut counters = Vec::new();
    for (id, each) in nest.loops.iter().enumerate() {
        let around: Vec<_> = (0..id).collect();
        counters.extend([nest.minimum(&each.first, &around), nest.maximum(&each.last, &around)]);
    }
    LIMIT_BITS.rev().find(|bits| {
        let limit = (1_u64 << bits) as f64;
        sums.iter().all(|sum| sum.magnitude(limit) < LARGEST_SUM)
            && counters.iter().all(|counter| counter.magnitude(limit) < LARGEST_COUNTER)
    })
}

/// Copies the ops that need run only once. Tells whether the loops around the loads among them all run.
fn invariants(b: &mut Builder, nest: &AffineNest, arithmetic: &mut Arithmetic) -> Value {
    let mut all_run = b.bool(true);
    for invariant in &nest.invariants {
        let (mut op, old) = (invariant.op.clone(), invariant.op.result());
        op.operands_mut(|value| *value = arithmetic.get(*value));
        let copy = b.values.like(old);
        op.results[0] = copy;
        for &trip_count in &invariant.guards {
            let runs = b.compare_with(CompareOp::Ne, arithmetic.get(trip_count), 0);
            all_run = b.binary(BinaryOp::And, all_run, runs);
        }
        let run = |b: &mut Builder| {
            b.push(op);
            copy
        };
        let new =
            if invariant.guards.is_empty() { run(b) } else { b.choose(all_run, run, |b| b.constant(b.ty(old), 0)) };
        arithmetic.bind(old, new, 0);
    }
    all_run
}
