//! Builds the vectors for the values of a flat body.
//!
//! A value has as many lanes as the narrowest type has in one vector, so a wider type takes several vectors, its
//! parts. A part is built when it is first needed, which keeps few of them alive at once. A `bool` becomes a mask
//! with the width of whatever uses it. Pointers are never vectors: each lane computes its own.

use gantry_ir::{BinaryOp, Builder, Conversion, Pattern, Pure, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use super::Plan;
use super::range::is_resizing;
use super::shape::Shape;

pub(super) struct Emitter<'a, 'b> {
    pub(super) b: &'a mut Builder<'b>,
    pub(super) plan: &'a Plan,
    pub(super) built: Built,
    /// Where the current copy starts within the round.
    pub(super) first_lane: u64,
    /// The position in the plan of the next load or store.
    pub(super) next_access: usize,
    /// Set if some op had no vector form after all.
    pub(super) has_failed: bool,
}

/// What stands for the values of the body, in the open region.
#[derive(Clone, Default)]
pub(super) struct Built {
    /// Each uniform value, and the round's first lane of each linear one.
    pub(super) scalars: FxHashMap<Value, Value>,
    /// The parts of the current copy, by value, type of lane, and number.
    pub(super) parts: FxHashMap<(Value, Type, u64), Value>,
    /// The vectors of each group of loads, as they lie in memory.
    pub(super) rows: FxHashMap<usize, Vec<Value>>,
}

impl Emitter<'_, '_> {
    pub(super) fn parts(&mut self, value: Value) -> Vec<Value> {
        (0..self.plan.parts_of(self.b.ty(value))).map(|number| self.part(value, number)).collect()
    }

    pub(super) fn define(&mut self, value: Value, parts: &[Value]) {
        for (number, &part) in (0..).zip(parts) {
            self.b.values.share_name(value, part);
            self.built.parts.insert((value, self.b.ty(value), number), part);
        }
    }

    pub(super) fn part(&mut self, value: Value, number: u64) -> Value {
        self.part_as(value, self.b.ty(value), number)
    }

    /// For a `bool`, `lane` is the integer type of the mask. For any other value it is the value's own.
    pub(super) fn part_as(&mut self, value: Value, lane: Type, number: u64) -> Value {
        if let Some(&part) = self.built.parts.get(&(value, lane, number)) {
            return part;
        }
        let ty = self.plan.vector_of(lane);
        self.has_failed |= lane == Type::PTR;
        let part = match (self.plan.shapes.get(value), self.plan.definitions.get(value)) {
            (Shape::Uniform, _) => self.splat(value, ty),
            (Shape::Linear(step), _) => {
                let (start, first) = (self.splat(value, ty), self.first_lane + number * u64::from(ty.lanes));
                let steps = self.assemble(ty, |this, at| this.b.constant(lane, step.wrapping_mul(first + at)));
                self.b.add(start, steps)
            }
            (_, Some(pure)) if self.b.ty(value) == Type::BOOL => self.mask(value, pure, lane, number),
            (_, Some(pure)) => self.pure(pure, ty, number),
            (_, None) => unreachable!("loads and carried values are defined before they are used"),
        };
        self.b.values.share_name(value, part);
        self.built.parts.insert((value, lane, number), part);
        part
    }

    fn pure(&mut self, mut pure: Pure, ty: Type, number: u64) -> Value {
        match pure {
            // A true lane of a mask is -1.
            Pure::Convert(_, from) if self.b.ty(from) == Type::BOOL => {
                pure = Pure::Unary(UnaryOp::Neg, self.part_as(from, ty.lane(), number));
            }
            Pure::Convert(conversion, from) => return self.convert(conversion, from, ty.lane(), number),
            Pure::Binary(BinaryOp::Shl | BinaryOp::SShr | BinaryOp::UShr, _, count)
                if self.plan.shapes.get(count) != Shape::Uniform =>
            {
                return self.by_lanes(pure, ty, number);
            }
            _ => self.vector_operands(&mut pure, ty.lane().as_bits(), number),
        }
        self.b.pure(pure, ty)
    }

    fn vector_operands(&mut self, pure: &mut Pure, mask: Type, number: u64) {
        pure.operands_mut(|value| {
            let lane = if self.b.ty(*value) == Type::BOOL { mask } else { self.b.ty(*value) };
            *value = self.part_as(*value, lane, number);
        });
    }

    /// Computes a mask at its own width, and from there goes to another by steps of two.
    fn mask(&mut self, value: Value, mut pure: Pure, lane: Type, number: u64) -> Value {
        let (own, ty) = (self.plan.mask_of(value), self.plan.vector_of(lane));
        if lane == own {
            self.vector_operands(&mut pure, lane, number);
            self.b.pure(pure, ty)
        } else if lane.bits() < own.bits() {
            let [first, second] = [0, 1].map(|half| self.part_as(value, doubled(lane), 2 * number + half));
            self.b.pure(Pure::Narrow(Conversion::SNarrow, first, second), ty)
        } else {
            let narrow = self.part_as(value, halved(lane), number / 2);
            let pattern = if number.is_multiple_of(2) { Pattern::ZipLower } else { Pattern::ZipUpper };
            let zipped = self.shuffle(pattern, narrow, narrow);
            self.b.convert(Conversion::Bitcast, zipped, ty)
        }
    }

    /// Changes the width of lanes by steps of two.
    fn convert(&mut self, conversion: Conversion, value: Value, lane: Type, number: u64) -> Value {
        use Conversion::*;
        let (from, ty) = (self.b.ty(value), self.plan.vector_of(lane));
        let is_direct = matches!(
            (conversion, from, lane),
            (FPromote | FDemote, ..) | (SToFloat, Type::I32, Type::F64) | (FloatToS, Type::F64, Type::I32)
        );
        if from == lane {
            self.part(value, number)
        } else if from.bits() == lane.bits() {
            let part = self.part(value, number);
            self.b.convert(conversion, part, ty)
        } else if !is_direct && !is_resizing(conversion) {
            self.by_lanes(Pure::Convert(conversion, value), ty, number)
        } else if from.bits() < lane.bits() {
            let vector = self.convert(conversion, value, if is_direct { from } else { halved(lane) }, number / 2);
            self.b.pure(Pure::Widen { conversion, vector, upper: number % 2 == 1 }, ty)
        } else {
            // What fits the last type, signed or not, fits the wider ones on the way as signed.
            let (wider, before) = (
                if is_direct { from } else { doubled(lane) },
                if conversion == UNarrow { SNarrow } else { conversion },
            );
            let [first, second] = [0, 1].map(|half| self.convert(before, value, wider, 2 * number + half));
            self.b.pure(Pure::Narrow(conversion, first, second), ty)
        }
    }

    fn by_lanes(&mut self, pure: Pure, ty: Type, number: u64) -> Value {
        self.assemble(ty, |this, at| this.pure_in_lane(pure, ty.lane(), number * u64::from(ty.lanes) + at))
    }

    fn pure_in_lane(&mut self, mut pure: Pure, ty: Type, lane: u64) -> Value {
        pure.operands_mut(|value| *value = self.lane(*value, lane));
        self.b.pure(pure, ty)
    }

    /// A value in one lane of the current copy.
    pub(super) fn lane(&mut self, value: Value, lane: u64) -> Value {
        let ty = self.b.ty(value);
        match (self.plan.shapes.get(value), self.plan.definitions.get(value)) {
            (Shape::Uniform, _) => self.scalar(value),
            (Shape::Linear(step), _) => {
                let (start, distance) = (self.scalar(value), step.wrapping_mul(self.first_lane + lane));
                if ty == Type::PTR {
                    self.b.offset_by(start, distance)
                } else {
                    self.b.binary_with(BinaryOp::Add, start, distance)
                }
            }
            // The arithmetic of an address is cheaper to repeat than to take out of a vector.
            (_, Some(pure @ (Pure::Offset { .. } | Pure::Element { .. }))) => self.pure_in_lane(pure, ty, lane),
            (_, Some(pure @ Pure::Convert(Conversion::SExtend | Conversion::UExtend, from)))
                if self.b.ty(from) != Type::BOOL =>
            {
                self.pure_in_lane(pure, ty, lane)
            }
            _ => {
                let lanes = u64::from(self.plan.vector_of(ty).lanes);
                let vector = self.part(value, lane / lanes);
                self.b.pure(Pure::ExtractLane { vector, lane: (lane % lanes) as u8 }, ty)
            }
        }
    }

    /// A uniform value, or the round's first lane of a linear one.
    pub(super) fn scalar(&mut self, value: Value) -> Value {
        if let Some(&scalar) = self.built.scalars.get(&value) {
            return scalar;
        }
        let Some(mut pure) = self.plan.definitions.get(value) else { return value };
        pure.operands_mut(|operand| *operand = self.scalar(*operand));
        let scalar = self.b.pure(pure, self.b.ty(value));
        self.b.values.share_name(value, scalar);
        self.built.scalars.insert(value, scalar);
        scalar
    }

    fn splat(&mut self, value: Value, ty: Type) -> Value {
        let mut scalar = self.scalar(value);
        if self.b.ty(scalar) == Type::BOOL {
            let one = self.b.resize(scalar, false, ty.lane());
            scalar = self.b.unary(UnaryOp::Neg, one);
        }
        self.b.convert(Conversion::Splat, scalar, ty)
    }

    /// A vector that is made lane by lane.
    pub(super) fn assemble(&mut self, ty: Type, mut make: impl FnMut(&mut Self, u64) -> Value) -> Value {
        let first = make(self, 0);
        (1..ty.lanes).fold(self.b.convert(Conversion::Splat, first, ty), |vector, lane| {
            let value = make(self, lane.into());
            self.b.pure(Pure::InsertLane { vector, lane, value }, ty)
        })
    }

    pub(super) fn shuffle(&mut self, pattern: Pattern, first: Value, second: Value) -> Value {
        self.b.pure(Pure::Shuffle(pattern, first, second), self.b.ty(first))
    }
}

fn doubled(lane: Type) -> Type {
    Type::integer(2 * lane.bits()).expect("there is a wider type on the way")
}

fn halved(lane: Type) -> Type {
    Type::integer(lane.bits() / 2).expect("there is a narrower type on the way")
}
