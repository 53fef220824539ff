//! Finds the bounds of a loop in its new place.
//!
//! ~~~text
//! constraints                  j outermost      i within j
//! 0 <= i < n,  0 <= j <= i     0 <= j < n       max(0, j) <= i < n
//! ~~~
//!
//! The counters of the loops within it are eliminated by Fourier and Motzkin's method. That may leave the range too
//! wide, which does no harm: each constraint of the source is a bound of the innermost loop that it mentions.

use gantry_ir::Value;

use crate::dependence::AffineNest;
use crate::dependence::polynomial::{Polynomial, keep_least};

/// Past this many constraints, no more are derived.
const MOST_CONSTRAINTS: usize = 48;

/// The counter is at most each of `upper`, and its negation is at most each of `lower`.
#[derive(Default)]
pub(super) struct Bounds {
    pub lower: Vec<Polynomial>,
    pub upper: Vec<Polynomial>,
}

/// The bounds of some loops, as polynomials that are not negative.
pub(super) fn constraints(nest: &AffineNest, loops: &[usize]) -> Vec<Polynomial> {
    let loops = loops.iter().map(|&id| &nest.loops[id]);
    loops
        .flat_map(|each| [Polynomial::from(each.counter) - &each.first, each.last.clone() - &each.counter.into()])
        .collect()
}

impl Bounds {
    /// Those of the loop `id`, when the counters of the loops `inner` are not known yet.
    pub(super) fn of(nest: &AffineNest, id: usize, inner: &[usize], constraints: Vec<Polynomial>) -> Bounds {
        let own = &nest.loops[id];
        let counters = inner.iter().rev().filter(|&&each| each != id).map(|&each| nest.loops[each].counter);
        let mut bounds = Bounds::on(own.counter, &counters.fold(constraints, eliminate));
        if bounds.lower.is_empty() {
            bounds.lower.push(nest.minimum(&own.first, inner).negated());
        }
        if bounds.upper.is_empty() {
            bounds.upper.push(nest.maximum(&own.last, inner));
        }
        bounds
    }

    pub(super) fn on(counter: Value, constraints: &[Polynomial]) -> Bounds {
        let mut bounds = Bounds::default();
        for constraint in constraints {
            match constraint.coefficient(counter) {
                1 => keep_least(&mut bounds.lower, constraint.clone() - &counter.into()),
                -1 => keep_least(&mut bounds.upper, constraint.clone() + &counter.into()),
                _ => {}
            }
        }
        bounds
    }
}

fn eliminate(mut constraints: Vec<Polynomial>, counter: Value) -> Vec<Polynomial> {
    let Bounds { lower, upper } = Bounds::on(counter, &constraints);
    constraints.retain(|constraint| !constraint.mentions(counter));
    for derived in lower.iter().flat_map(|lower| upper.iter().map(move |upper| lower.clone() + upper)) {
        if derived.as_constant().is_none() && constraints.len() < MOST_CONSTRAINTS {
            keep_least(&mut constraints, derived);
        }
    }
    constraints
}
