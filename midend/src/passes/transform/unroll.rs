//! Replaces iterations of a loop by copies of its body.
//!
//! Unrolling by a factor is tiling by it, with each complete tile written out. So one loop is left,
//! whose iterations are whole groups, as a worksharing directive above it expects.

use gantry_ir::{BinaryOp, Builder, Value};

use super::{Budget, tile};
use crate::nest::Nest;

const TOO_BIG: &str = "kept the loop: unrolled, it would be too large";

/// Unrolls a single loop with a constant trip count, and says what was done.
pub(super) fn full(b: &mut Builder, nest: Nest, budget: &mut Budget) -> String {
    match b.values.as_constant(nest.dimensions[0].trip_count) {
        Some(trips) if budget.spend(&nest, trips.saturating_sub(1)) => {
            let zero = b.i64(0);
            write_out(b, &nest, zero, trips);
            format!("unrolled all {trips} iterations of the loop")
        }
        _ => {
            nest.emit(b);
            TOO_BIG.to_owned()
        }
    }
}

pub(super) fn partial(b: &mut Builder, nest: Nest, factor: u64, budget: &mut Budget) -> String {
    if !budget.spend(&nest, factor) {
        tile::split(b, nest, &[factor], budget);
        return TOO_BIG.to_owned();
    }
    tile::for_each_tile(b, nest, &[factor], |b, nest, sides| write_out(b, nest, sides[0].first, factor));
    format!("unrolled the loop by {factor}")
}

fn write_out(b: &mut Builder, nest: &Nest, first: Value, copies: u64) {
    for step in 0..copies {
        let index = b.binary_with(BinaryOp::Add, first, step);
        let mut copy = tile::copy_body(b, nest, &[index]);
        b.ops.append(&mut copy);
    }
}
