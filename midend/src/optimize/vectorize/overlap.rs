//! Finds the pairs of accesses whose order vectors could upset.
//!
//! A vector does the body's first access for all its lanes before the second for any. That is wrong only if the
//! second, in one iteration, touches what the first does in a later iteration of the same vector. Both step
//! alike, so it comes down to the distance from the first to the second: more than nothing and less than a vector.
//!
//! ~~~text
//! x = a[i]; a[i + 1] = y      distance 1: a later lane would read too early
//! x = a[i + 1]; a[i] = y      distance -1: safe
//! ~~~
//!
//! A load from a fixed address is done once, before the loop, so no store of any iteration may touch it.

use gantry_ir::{BinaryOp, Builder, CompareOp, For, Op, OpKind, Pure, Value, Values};

use super::Refusal;
use super::shape::{Shape, Shapes};
use crate::optimize::alias::Objects;
use crate::optimize::definitions::Definitions;

const MOST_CHECKS: usize = 32;

/// What must be tested when the loop starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    Distance { first: Value, second: Value },
    Untouched { fixed: Value, bytes: u32, store: Value },
}

pub(super) fn checks(
    counted: &For,
    ops: &[Op],
    shapes: &Shapes,
    lanes: u8,
    values: &Values,
    objects: &Objects,
) -> Result<Vec<Check>, Refusal> {
    let is_promised = counted.simd.is_some_and(|simd| simd.safelen.is_none_or(|safelen| safelen >= lanes.into()));
    let vector_bytes = u64::from(lanes) * u64::from(shapes.lane_bytes);
    let accesses = accesses(ops, shapes, values)?;
    let mut checks = Vec::new();
    for (at, second) in accesses.iter().enumerate() {
        for first in &accesses[..at] {
            let (store, other) = if first.is_store { (first, second) } else { (second, first) };
            let check = if !store.is_store || objects.are_distinct(first.address, second.address) {
                continue;
            } else if let Some(bytes) = other.fixed_bytes {
                Check::Untouched { fixed: other.address, bytes, store: store.address }
            } else if first.base == second.base {
                if (1..vector_bytes).contains(&second.offset.wrapping_sub(first.offset)) {
                    return Err("an iteration needs memory that a close one before it has used");
                }
                continue;
            } else if is_promised {
                continue;
            } else {
                Check::Distance { first: first.address, second: second.address }
            };
            if !checks.contains(&check) {
                checks.push(check);
            }
            if checks.len() > MOST_CHECKS {
                return Err("too many of its arrays may overlap");
            }
        }
    }
    Ok(checks)
}

struct Access {
    /// It equals `base + offset`.
    address: Value,
    base: Value,
    offset: u64,
    is_store: bool,
    /// The size of a load from a fixed address.
    fixed_bytes: Option<u32>,
}

fn accesses(ops: &[Op], shapes: &Shapes, values: &Values) -> Result<Vec<Access>, Refusal> {
    let (mut accesses, mut definitions) = (Vec::<Access>::new(), Definitions::default());
    for (at, op) in ops.iter().enumerate() {
        definitions.record(op);
        let (OpKind::Load { address, .. } | OpKind::Store { address, .. }) = op.kind else { continue };
        let fixed_bytes = (shapes.get(address) == Shape::Uniform).then(|| values.ty(op.result()).bytes());
        // Fixed loads run before the checks. This one could then follow a pointer that a store has yet to set.
        if fixed_bytes.is_some()
            && accesses.iter().any(|access| access.is_store)
            && ops[..at].iter().any(|earlier| earlier.results.contains(&address))
        {
            return Err("it follows a pointer that it may have changed");
        }
        let (base, offset) = match definitions.get(address) {
            Some(Pure::Offset { base, bytes }) if let Some(offset) = values.as_constant(bytes) => (base, offset),
            _ => (address, 0),
        };
        accesses.push(Access { address, base, offset, is_store: op.results.is_empty(), fixed_bytes });
    }
    Ok(accesses)
}

impl Check {
    /// Whether the vectors are safe. `at_start` gives an address's value in the first iteration.
    pub(super) fn emit(
        self,
        b: &mut Builder,
        at_start: impl Fn(Value) -> Value,
        vector_bytes: u64,
        loop_bytes: Value,
    ) -> Value {
        // One unsigned comparison tests both ends of a range, once the range is moved to start at zero.
        let (distance, unsafe_distances) = match self {
            Check::Distance { first, second } => {
                let distance = b.distance(at_start(second), at_start(first));
                (b.binary_with(BinaryOp::Sub, distance, 1), b.i64(vector_bytes - 1))
            }
            Check::Untouched { fixed, bytes, store } => {
                let (distance, overhang) = (b.distance(at_start(fixed), at_start(store)), b.i64(u64::from(bytes) - 1));
                (b.add(distance, overhang), b.add(loop_bytes, overhang))
            }
        };
        b.compare(CompareOp::ULe, unsafe_distances, distance)
    }
}
