//! Runs the analyses on one loop, and chooses how many iterations go together.

use gantry_ir::{Builder, For, OpKind, Pure, Region, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::access::{self, Access, Layout};
use super::reduction::{self, Reduction};
use super::shape::{Shape, Shapes};
use super::{Refusal, cost, emit, flatten, narrow, overlap};
use crate::context::Options;
use crate::optimize::alias::Objects;
use crate::optimize::definitions::Definitions;
use crate::optimize::effects::is_loop;
use crate::optimize::pack;

/// A round does up to this many copies, to spread the loop's overhead and keep several sums going at once.
const MOST_COPIES: u64 = 4;
/// Copies are added while the cost, the accumulators and the iterations of a round stay within these.
const MOST_COST: u64 = 32;
const MOST_ACCUMULATORS: u64 = 8;
const MOST_ITERATIONS: u64 = 16;
/// What a loop spends on counting and branching.
const OVERHEAD: u64 = 1;

/// All that is needed to vectorise one loop.
pub(super) struct Plan {
    /// Flat and narrowed.
    pub(super) body: Region,
    /// The conditions that the body takes to be true.
    pub(super) assumed: Vec<Value>,
    pub(super) definitions: Definitions,
    pub(super) shapes: Shapes,
    /// One for each carried value. `None` if the body never reads it, so that only the last iteration matters.
    pub(super) reductions: Vec<Option<Reduction>>,
    pub(super) accesses: Vec<Access>,
    /// The value that each access loads or stores.
    pub(super) moved: Vec<Value>,
    pub(super) checks: Vec<overlap::Check>,
    /// The body has loops of its own.
    pub(super) is_nest: bool,
    /// The type of the lanes in which each `bool` that varies is computed.
    masks: FxHashMap<Value, Type>,
    vector_bytes: u32,
    /// The iterations of one copy.
    pub(super) lanes: u64,
    pub(super) copies: u64,
}

impl Plan {
    /// `outside` has the definitions before the loop.
    pub(super) fn new(
        counted: &For,
        values: &mut Values,
        objects: &Objects,
        outside: &Definitions,
        options: &Options,
    ) -> Result<Plan, Refusal> {
        let (flat, assumed) = flatten::flatten(counted, values, objects)?;
        // A loop that is refused may still have its fields packed, and vectors must beat that.
        let packed = pack::saving(&counted.body, values, objects, options.vector_bytes);
        let scalar_cost = cost::of_body(&flat, values).saturating_sub(packed) + OVERHEAD;
        let body = narrow::narrow(flat, outside, values);
        let reductions = reduction::classify(counted, &body.ops, &body.yields, values)?;
        let reorders = |(next, reduction): (&Value, &Option<_>)| reduction.is_some() && values.ty(*next).is_float();
        if options.reproducible_reductions && body.yields.iter().zip(&reductions).any(reorders) {
            return Err("its reduction must give the same bits at every vector width");
        }
        let shapes = Shapes::of(&body, values);
        let accesses = access::accesses(&body, &shapes, outside, values)?;
        let (is_nest, vector_bytes) = (body.contains(&mut is_loop), options.vector_bytes);
        let (definitions, moved, checks, masks) = Default::default();
        let (lanes, copies) = (0, 1);
        let mut plan = Plan {
            body,
            assumed,
            definitions,
            shapes,
            reductions,
            accesses,
            moved,
            checks,
            is_nest,
            masks,
            vector_bytes,
            lanes,
            copies,
        };
        plan.survey(values)?;
        let trip_count = values.as_constant(counted.trip_count).unwrap_or(u64::MAX);
        if trip_count < plan.lanes {
            return Err("it is too short to fill a vector");
        }
        plan.check_overlap(counted, objects)?;
        plan.choose_copies(values, scalar_cost, trip_count)?;
        Ok(plan)
    }

    /// Notes what defines each value, and finds the number of lanes.
    fn survey(&mut self, values: &Values) -> Result<(), Refusal> {
        let mut vectors: Vec<_> = self.accumulated().map(|(position, _)| self.body.yields[position]).collect();
        let (mut is_uneven, mut carried) = (false, vectors.clone());
        self.body.walk(&mut |op| {
            self.definitions.record(op);
            vectors.extend(op.results.iter().filter(|&&result| self.shapes.varies(result)));
            match op.kind {
                OpKind::Load { .. } => self.moved.push(op.result()),
                OpKind::Store { value, .. } => {
                    self.moved.push(value);
                    vectors.push(value);
                }
                OpKind::For(ref inner) => {
                    is_uneven |= self.shapes.get(inner.trip_count) != Shape::Uniform;
                    carried.extend(&op.results);
                }
                OpKind::Pure(pure) if self.shapes.varies(op.result()) => {
                    let mut masks = Vec::new();
                    pure.operands(|value| masks.extend(self.masks.get(value)));
                    if let Pure::Compare(_, operand, _) | Pure::Convert(_, operand) = pure {
                        vectors.push(operand);
                        masks.extend(Type::integer(values.ty(operand).bits()));
                    }
                    if values.ty(op.result()) == Type::BOOL {
                        self.masks.extend(masks.into_iter().min_by_key(|ty| ty.bits()).map(|ty| (op.result(), ty)));
                    }
                }
                _ => {}
            }
        });
        if is_uneven {
            return Err("its inner loop has another trip count in each iteration");
        }
        if carried.iter().any(|&value| values.ty(value) == Type::BOOL) {
            return Err("it gathers truth values");
        }
        let types = vectors.into_iter().map(|value| values.ty(value)).filter(|&ty| ty != Type::BOOL);
        if types.clone().any(Type::is_vector) {
            return Err("it has vectors already");
        }
        let narrowest = types.map(Type::bytes).min().ok_or("it has no work for vectors")?;
        let lanes_for = |access: &Access| match access.layout {
            Layout::Field { fields, .. } => self.block_lanes(fields, access.bytes),
            _ => 0,
        };
        self.lanes = self.accesses.iter().map(lanes_for).fold((self.vector_bytes / narrowest).into(), u64::max);
        Ok(())
    }

    /// The iterations that one block of a group has.
    fn block_lanes(&self, fields: u64, bytes: u64) -> u64 {
        super::memory::block_length(fields) as u64 / fields * u64::from(self.vector_bytes) / bytes
    }

    fn check_overlap(&mut self, counted: &For, objects: &Objects) -> Result<(), Refusal> {
        let allows = |safelen: u32| u64::from(safelen) >= self.lanes;
        let is_promised = counted.simd.is_some_and(|simd| simd.safelen.is_none_or(allows));
        if self.is_nest {
            // Every access stays in its place, so the promise is all that is needed.
            return if is_promised { Ok(()) } else { Err("its `safelen` is less than a vector") };
        }
        // Fixed loads run before the checks. One could then follow a pointer that a store has yet to set.
        let after_store = self.accesses.iter().skip_while(|access| !access.is_store);
        let is_computed = |base| self.definitions.get(base).is_some() || self.moved.contains(&base);
        if after_store.into_iter().any(|access| access.layout == Layout::Fixed && is_computed(access.base)) {
            return Err("it follows a pointer that it may have changed");
        }
        self.checks = overlap::checks(&self.accesses, self.lanes, is_promised, objects)?;
        Ok(())
    }

    fn choose_copies(&mut self, values: &mut Values, scalar_cost: u64, trip_count: u64) -> Result<(), Refusal> {
        let body = emit::trial(&mut Builder::new(values), self).ok_or("it works on values that do not fit in lanes")?;
        let cost = cost::of_body(&body, values);
        if 8 * (cost + OVERHEAD) > 7 * scalar_cost * self.lanes {
            return Err("vectors would be no faster");
        }
        let accumulators = body.yields.len() as u64;
        let branches = body.ops.iter().any(|op| matches!(op.kind, OpKind::If { .. }));
        let limits = [
            if branches { 1 } else { MOST_COST / cost.max(1) },
            MOST_ACCUMULATORS / accumulators.max(1),
            MOST_ITERATIONS.min(trip_count) / self.lanes,
        ];
        self.copies = 1 << limits.into_iter().fold(MOST_COPIES, u64::min).max(1).ilog2();
        Ok(())
    }

    /// The position of each carried value that is a reduction.
    pub(super) fn accumulated(&self) -> impl Iterator<Item = (usize, Reduction)> {
        self.reductions.iter().enumerate().filter_map(|(position, &reduction)| Some((position, reduction?)))
    }

    pub(super) fn vector_of(&self, lane: Type) -> Type {
        lane.with_lanes((self.vector_bytes / lane.bytes()) as u8)
    }

    /// How many vectors a value of this type takes in one copy.
    pub(super) fn parts_of(&self, lane: Type) -> u64 {
        self.lanes / u64::from(self.vector_of(lane).lanes)
    }

    /// A condition that is the same in every lane can have a mask of any width.
    pub(super) fn mask_of(&self, condition: Value) -> Type {
        self.masks.get(&condition).copied().unwrap_or(Type::I64)
    }

    /// How many iterations one round does.
    pub(super) fn step(&self) -> u64 {
        self.lanes * self.copies
    }

    pub(super) fn describe(&self) -> String {
        let checks = if self.checks.is_empty() { "" } else { ", if its arrays do not overlap" };
        format!("loop vectorised with {} lanes, {} iterations at a time{checks}", self.lanes, self.step())
    }
}
