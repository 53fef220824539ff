//! Builds the vector loop, and after it the scalar loop for the iterations that are left.
//!
//! Uniform ops run once, before the vector loop. Linear ops run once a round, for its first lane. The other ops
//! run once for each copy, one copy after another, so only the lanes of one vector are ever out of order.

use gantry_ir::{
    BinaryOp, Builder, Carried, CompareOp, Conversion, For, Op, OpKind, Pure, Type, UnaryOp, Value, ValueList,
};
use rustc_hash::FxHashMap;

use super::Plan;
use super::reduction::Reduction;
use super::shape::Shape;

pub(super) fn loops(b: &mut Builder, plan: &Plan, mut counted: For, results: &[Value]) {
    // A value that only the last iteration gives must come from the scalar loop.
    let reserved = u64::from(plan.reductions.contains(&None));
    let fewest = b.i64(plan.step() + reserved);
    let condition = b.compare(CompareOp::ULe, fewest, counted.trip_count);

    b.open();
    let mut emitter = Emitter { b, plan, scalars: FxHashMap::default(), vectors: FxHashMap::default(), first_lane: 0 };
    let outcome = emitter.vector_part(&counted, reserved);
    let then = b.close(&[], &outcome);
    let mut initial = vec![b.i64(0)];
    initial.extend(counted.carried.iter().map(|carried| carried.initial));
    b.open();
    let otherwise = b.close(&[], &initial);
    let joined: ValueList = initial.iter().map(|&value| b.values.fresh(b.ty(value))).collect();
    b.define(OpKind::If { condition, then, otherwise }, &joined);

    let (done, index) = (b.name(joined[0], "done"), counted.index());
    counted.carried.iter_mut().zip(&joined[1..]).for_each(|(carried, &value)| carried.initial = value);
    counted.trip_count = b.sub(counted.trip_count, done);
    counted.body.parameters[0] = b.values.named(Type::I64, "rest");
    let sum = OpKind::Pure(Pure::Binary(BinaryOp::Add, done, counted.index()));
    counted.body.ops.insert(0, Op { kind: sum, results: [index][..].into(), span: b.span });
    b.define(OpKind::For(Box::new(counted)), results);
}

struct Emitter<'a, 'b> {
    b: &'a mut Builder<'b>,
    plan: &'a Plan,
    /// Each uniform value, and the round's first lane of each linear one.
    scalars: FxHashMap<Value, Value>,
    /// Each varying value in the current copy.
    vectors: FxHashMap<Value, Value>,
    /// Where the current copy starts within the round.
    first_lane: u64,
}

/// A reduction, with one accumulator for each copy.
struct Accumulated {
    position: usize,
    reduction: Reduction,
}

impl Emitter<'_, '_> {
    /// Gives how many iterations were done, and then the carried values after them.
    fn vector_part(&mut self, counted: &For, reserved: u64) -> Vec<Value> {
        let rounds = self.rounds(counted, reserved);
        let reductions = self.plan.reductions.iter().enumerate();
        let accumulated: Vec<_> =
            reductions.filter_map(|(position, &kind)| Some(Accumulated { position, reduction: kind? })).collect();
        let partials = self.vector_loop(counted, rounds, &accumulated);

        let mut outcome = vec![self.b.binary_with(BinaryOp::Mul, rounds, self.plan.step())];
        outcome.extend(counted.carried.iter().map(|carried| carried.initial));
        for (at, &Accumulated { position, reduction }) in accumulated.iter().enumerate() {
            let copies = partials.iter().copied().skip(at).step_by(accumulated.len());
            let vector =
                copies.reduce(|first, second| reduction.combine(self.b, first, second)).expect("there is a copy");
            for lane in 0..self.plan.lanes {
                let partial = self.b.pure(Pure::ExtractLane { vector, lane }, self.b.ty(vector).lane());
                outcome[1 + position] = reduction.combine(self.b, outcome[1 + position], partial);
            }
        }
        outcome
    }

    /// How many rounds the vector loop runs: none if a check fails.
    fn rounds(&mut self, counted: &For, reserved: u64) -> Value {
        let zero = self.b.i64(0);
        self.scalar_ops(counted, zero, |shape| shape != Shape::Varying);
        let available = self.b.binary_with(BinaryOp::Sub, counted.trip_count, reserved);
        let rounds = self.b.binary_with(BinaryOp::UDiv, available, self.plan.step());

        let lane_bytes = u64::from(self.plan.shapes.lane_bytes);
        let loop_bytes = self.b.binary_with(BinaryOp::Mul, counted.trip_count, lane_bytes);
        let mut is_safe = self.b.bool(true);
        for check in &self.plan.checks {
            let at_start = |value| *self.scalars.get(&value).unwrap_or(&value);
            let passes = check.emit(self.b, at_start, lane_bytes * u64::from(self.plan.lanes), loop_bytes);
            is_safe = self.b.binary(BinaryOp::And, is_safe, passes);
        }
        let rounds = self.b.select(is_safe, rounds, zero);
        self.b.name(rounds, "rounds")
    }

    /// Gives the accumulators: all those of the first copy, then all of the second, and so on.
    fn vector_loop(&mut self, counted: &For, rounds: Value, accumulated: &[Accumulated]) -> ValueList {
        let mut starts = Vec::new();
        for &Accumulated { position, reduction } in accumulated {
            let Carried { initial, reduction: may_reorder } = counted.carried[position];
            let start = reduction.identity(self.b, initial).unwrap_or(initial);
            starts.push(Carried { initial: self.splat(start), reduction: may_reorder });
        }
        let round = self.b.values.named(Type::I64, "round");
        let (mut parameters, mut yields) = (vec![round], Vec::new());
        self.b.open();
        let index = self.b.binary_with(BinaryOp::Mul, round, self.plan.step());
        self.scalar_ops(counted, index, |shape| matches!(shape, Shape::Linear(_)));
        for copy in 0..self.plan.copies {
            self.first_lane = copy * u64::from(self.plan.lanes);
            for (each, start) in accumulated.iter().zip(&starts) {
                let accumulator = self.b.values.fresh(self.b.ty(start.initial));
                self.define_vector(counted.body.parameters[1 + each.position], accumulator);
                parameters.push(accumulator);
            }
            self.plan.ops.iter().filter(|op| self.plan.shapes.is_vector_op(op)).for_each(|op| self.vector_op(op));
            yields.extend(accumulated.iter().map(|each| self.vectors[&self.plan.next[each.position]]));
        }
        let (body, carried) = (self.b.close(&parameters, &yields), starts.repeat(self.plan.copies as usize));
        let results: ValueList = parameters[1..].iter().map(|&parameter| self.b.values.like(parameter)).collect();
        self.b.define(OpKind::For(Box::new(For { trip_count: rounds, carried, simd: None, body })), &results);
        results
    }

    /// Copies the ops of some shapes, for the iteration with this index.
    fn scalar_ops(&mut self, counted: &For, index: Value, is_wanted: impl Fn(Shape) -> bool) {
        self.scalars.insert(counted.index(), index);
        for op in &self.plan.ops {
            if let [result] = op.results[..]
                && is_wanted(self.plan.shapes.get(result))
            {
                let mut copy = op.clone();
                copy.operands_mut(|value| *value = self.scalar(*value));
                copy.results[0] = self.b.values.like(result);
                self.scalars.insert(result, copy.result());
                self.b.push(copy);
            }
        }
    }

    fn vector_op(&mut self, op: &Op) {
        let loop_span = std::mem::replace(&mut self.b.span, op.span);
        match op.kind {
            OpKind::Store { address, value, access } => {
                let (address, value) = (self.lane(address, 0), self.vector(value));
                self.b.effect(OpKind::Store { address, value, access });
            }
            OpKind::Load { address, access } => {
                let address = self.lane(address, 0);
                let vector = self.b.value(OpKind::Load { address, access }, self.vector_type(op.result()));
                self.define_vector(op.result(), vector);
            }
            OpKind::Pure(pure) => {
                let vector = self.pure(pure, op.result());
                self.define_vector(op.result(), vector);
            }
            _ => unreachable!("`flatten` leaves no other op"),
        }
        self.b.span = loop_span;
    }

    fn pure(&mut self, mut pure: Pure, result: Value) -> Value {
        let ty = self.vector_type(result);
        match &mut pure {
            &mut Pure::Convert(op, operand) if self.plan.shapes.get(operand) != Shape::Varying => {
                return self.assemble(ty, |this, lane| {
                    let scalar = this.lane(operand, lane);
                    this.b.convert(op, scalar, ty.lane())
                });
            }
            // A true lane of a mask is -1.
            &mut Pure::Convert(_, operand) if self.b.ty(operand) == Type::BOOL => {
                pure = Pure::Unary(UnaryOp::Neg, operand)
            }
            // A lane's partial result may overflow where the program's did not.
            Pure::Binary(op @ BinaryOp::SAdd, ..) => *op = BinaryOp::Add,
            Pure::Binary(op @ BinaryOp::SSub, ..) => *op = BinaryOp::Sub,
            Pure::Binary(op @ BinaryOp::SMul, ..) => *op = BinaryOp::Mul,
            _ => {}
        }
        pure.operands_mut(|value| *value = self.vector(*value));
        self.b.pure(pure, ty)
    }

    fn define_vector(&mut self, scalar: Value, vector: Value) {
        self.b.values.share_name(scalar, vector);
        self.vectors.insert(scalar, vector);
    }

    /// Any value of the old body, for all lanes of the current copy.
    fn vector(&mut self, value: Value) -> Value {
        match self.plan.shapes.get(value) {
            Shape::Varying => self.vectors[&value],
            Shape::Uniform => self.splat(self.scalar(value)),
            Shape::Linear(step) => {
                let (ty, first_lane) = (self.vector_type(value), self.first_lane);
                let start = self.splat(self.scalar(value));
                let steps =
                    self.assemble(ty, |this, lane| this.b.constant(ty.lane(), step.wrapping_mul(first_lane + lane)));
                self.b.add(start, steps)
            }
        }
    }

    /// A linear value in one lane of the current copy.
    fn lane(&mut self, value: Value, lane: u64) -> Value {
        let Shape::Linear(step) = self.plan.shapes.get(value) else { unreachable!("`shape` found the value linear") };
        let (start, distance) = (self.scalar(value), step.wrapping_mul(self.first_lane + lane));
        if self.b.ty(start) == Type::PTR {
            self.b.offset_by(start, distance)
        } else {
            self.b.binary_with(BinaryOp::Add, start, distance)
        }
    }

    fn scalar(&self, value: Value) -> Value {
        self.scalars.get(&value).copied().unwrap_or(value)
    }

    fn splat(&mut self, mut scalar: Value) -> Value {
        let ty = self.vector_type(scalar);
        if self.b.ty(scalar) == Type::BOOL {
            let one = self.b.resize(scalar, false, ty.lane());
            scalar = self.b.unary(UnaryOp::Neg, one);
        }
        self.b.convert(Conversion::Splat, scalar, ty)
    }

    /// A vector that is made lane by lane.
    fn assemble(&mut self, ty: Type, mut make: impl FnMut(&mut Self, u64) -> Value) -> Value {
        let first = make(self, 0);
        (1..ty.lanes).fold(self.splat(first), |vector, lane| {
            let value = make(self, lane.into());
            self.b.pure(Pure::InsertLane { vector, lane, value }, ty)
        })
    }

    fn vector_type(&self, scalar: Value) -> Type {
        let mask = Type::integer(8 * self.plan.shapes.lane_bytes).expect("lanes have the size of a scalar");
        (if self.b.ty(scalar) == Type::BOOL { mask } else { self.b.ty(scalar) }).with_lanes(self.plan.lanes)
    }
}
