//! Runs several iterations of an innermost loop at once, in the lanes of vectors.
//!
//! ~~~text
//! before                         after
//! for %i < %n {                  %rounds = %to and %from are far enough apart ? %n / 4 : 0
//!   %x: f32 = load %from[%i]     for %round < %rounds {
//!   store %to[%i], %x              %x: f32x4 = load %from[4 * %round]
//! }                                store %to[4 * %round], %x
//!                                }
//!                                ... the loop as it was, from 4 * %rounds on ...
//! ~~~
//!
//! 1. `flatten` turns the body's branches into selects.
//! 2. `reduction` finds how each carried value can be split among the lanes.
//! 3. `shape` finds how each value differs from lane to lane.
//! 4. `overlap` finds the accesses that may depend on each other.
//! 5. `emit` builds the new loops.
//!
//! Any of the first four may refuse, and a remark then gives the reason. Results stay the same to the bit,
//! except in a floating-point reduction that the program lets us reorder.

mod emit;
mod flatten;
mod overlap;
mod reduction;
mod shape;

use gantry_ir::{For, Module, Op, OpKind, Value, Values};
use rustc_hash::FxHashSet;

use super::alias::Objects;
use super::simplify::simplify;
use super::with_loops;
use crate::context::{Context, Message, Options};

/// Why a loop stays as it is, in words that follow "loop not vectorised: ".
type Refusal = &'static str;

/// A round does up to this many vectors, to spread the loop's overhead and keep several sums going at once.
const MOST_COPIES: u64 = 4;
/// Copies are added while the ops and the accumulators of a round stay within these.
const MOST_OPS: u64 = 40;
const MOST_ACCUMULATORS: u64 = 8;

pub(crate) fn run(module: &mut Module, context: &mut Context) {
    let mut remarked = FxHashSet::default();
    for function in with_loops(&mut module.functions) {
        let (objects, mut changed) = (Objects::of(function, &module.symbols), false);
        function.rewrite(|b, op| {
            let plan = match &op.kind {
                OpKind::For(counted) => Plan::new(counted, b.values, &objects, context.options),
                // A loop that has another name was made by a pass, and is not in the source.
                OpKind::Loop { exit, .. } if b.values.label_name(*exit) == Some("break") => {
                    Err("its trip count is not known when it starts")
                }
                _ => return b.push(op),
            };
            let (name, text) = match &plan {
                Ok(plan) => ("vectorized", plan.describe()),
                Err(refusal) => ("not-vectorized", format!("loop not vectorised: {refusal}")),
            };
            if remarked.insert((op.span, text.clone())) {
                context.remarks.push(Message::new(name, text, op.span, &module.files));
            }
            changed |= plan.is_ok();
            match (plan, op.kind) {
                (Ok(plan), OpKind::For(counted)) => emit::loops(b, &plan, *counted, &op.results),
                (_, kind) => b.define(kind, &op.results),
            }
        });
        if changed {
            simplify(function);
        }
    }
}

/// All that is needed to vectorise one loop.
struct Plan {
    /// The body, with no branches.
    ops: Vec<Op>,
    /// What the body yields.
    next: Vec<Value>,
    /// One for each carried value. `None` if the body never reads it, so that only the last iteration matters.
    reductions: Vec<Option<reduction::Reduction>>,
    shapes: shape::Shapes,
    checks: Vec<overlap::Check>,
    lanes: u8,
    copies: u64,
}

impl Plan {
    fn new(counted: &For, values: &mut Values, objects: &Objects, options: &Options) -> Result<Plan, Refusal> {
        let (ops, next) = flatten::flatten(&counted.body, values)?;
        let reductions = reduction::classify(counted, &ops, &next, values)?;
        let reorders = |(next, reduction): (&Value, &Option<_>)| reduction.is_some() && values.ty(*next).is_float();
        if options.reproducible_reductions && next.iter().zip(&reductions).any(reorders) {
            return Err("its reduction must give the same bits at every vector width");
        }
        let shapes = shape::Shapes::of(counted, &ops, &reductions, values)?;
        let lanes = u8::try_from(options.vector_bytes / shapes.lane_bytes).unwrap_or(0);
        let trip_count = values.as_constant(counted.trip_count).unwrap_or(u64::MAX);
        if lanes < 2 || trip_count < lanes.into() {
            return Err("it is too short to fill a vector");
        }
        let checks = overlap::checks(counted, &ops, &shapes, lanes, values, objects)?;

        let vector_ops = ops.iter().filter(|op| shapes.is_vector_op(op)).count() as u64;
        let accumulators = reductions.iter().flatten().count() as u64;
        let limits =
            [MOST_OPS / vector_ops.max(1), MOST_ACCUMULATORS / accumulators.max(1), trip_count / u64::from(lanes)];
        let copies = 1 << limits.into_iter().fold(MOST_COPIES, u64::min).max(1).ilog2();
        Ok(Plan { ops, next, reductions, shapes, checks, lanes, copies })
    }

    /// How many iterations one round does.
    fn step(&self) -> u64 {
        u64::from(self.lanes) * self.copies
    }

    fn describe(&self) -> String {
        let checks = if self.checks.is_empty() { "" } else { ", if its arrays do not overlap" };
        format!("loop vectorised with {} lanes, {} iterations at a time{checks}", self.lanes, self.step())
    }
}
