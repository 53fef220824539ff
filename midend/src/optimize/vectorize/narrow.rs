//! Undoes C's promotions where that changes nothing, since a vector holds more of a narrower type.
//!
//! ~~~text
//! before                       after
//! %a: i32 = uextend %x         %a: i16 = uextend %x
//! %b: i32 = uextend %y         %b: i16 = uextend %y
//! %0 = sadd %a, %b             %0 = add %a, %b
//! %1 = sshr %0, 1              %1 = ushr %0, 1
//! %2: i8 = truncate %1         %2: i8 = unarrow %1
//! ~~~
//!
//! Each value is computed when its low bits are asked for. The low bits of a sum or a product need only the low bits
//! of its operands. A comparison, a shift to the right or a division needs them whole, and their ranges say how wide
//! that is. Divisions become multiplications here, and conversions to and from floats go by way of `i32`.

use gantry_ir::{BinaryOp, Builder, CompareOp, Conversion, Op, OpKind, Pure, Region, Type, UnaryOp, Value, Values};
use rustc_hash::FxHashMap;

use super::range::{Range, Ranges, is_resizing};
use super::shape::Shapes;
use crate::optimize::definitions::Definitions;
use crate::optimize::divide;

/// Takes and gives a flat body. Pure ops that vary and are not needed are dropped.
pub(super) fn narrow(body: Region, outside: &Definitions, values: &mut Values) -> Region {
    let (shapes, ranges) = (Shapes::of(&body, values), Ranges::new(outside));
    let (definitions, floors, made) = Default::default();
    Narrower { b: Builder::new(values), shapes, ranges, definitions, floors, made }.region(body)
}

struct Narrower<'a> {
    b: Builder<'a>,
    shapes: Shapes,
    ranges: Ranges<'a>,
    /// Those of the values that vary.
    definitions: Definitions,
    /// The width that an integer's inputs come in. To compute in less, each of them would have to be cut down.
    floors: FxHashMap<Value, u32>,
    /// What stands for the low bits of a value, by their number.
    made: FxHashMap<(Value, u32), Value>,
}

impl Narrower<'_> {
    fn region(&mut self, region: Region) -> Region {
        let outside = self.made.clone();
        self.b.open();
        region.ops.into_iter().for_each(|op| self.op(op));
        let yields: Vec<_> = region.yields.iter().map(|&value| self.whole(value)).collect();
        self.made = outside;
        self.b.close(&region.parameters, &yields)
    }

    fn op(&mut self, mut op: Op) {
        self.b.span = op.span;
        match &mut op.kind {
            // An address keeps its identity, by which `alias` knows it.
            &mut OpKind::Pure(pure) if self.shapes.varies(op.results[0]) && self.b.ty(op.results[0]) != Type::PTR => {
                self.ranges.add(op.result(), pure, &self.definitions, self.b.values);
                self.floors.insert(op.result(), self.floor_of(pure, op.result()));
                return self.definitions.record(&op);
            }
            OpKind::If { then, .. } => then.ops[0].operands_mut(|value| *value = self.whole(*value)),
            OpKind::For(inner) => inner.body = self.region(std::mem::take(&mut inner.body)),
            _ => {}
        }
        op.operands_mut(|value| *value = self.whole(*value));
        self.b.push(op);
    }

    fn floor_of(&self, pure: Pure, result: Value) -> u32 {
        match pure {
            Pure::Convert(op, from) if is_resizing(op) => self.floor(from).min(self.bits(result)),
            Pure::Select { condition, then, otherwise } => {
                self.floor(then).max(self.floor(otherwise)).max(self.floor(condition)).min(self.bits(result).max(8))
            }
            Pure::Unary(UnaryOp::Neg | UnaryOp::Not, x) => self.floor(x),
            Pure::Binary(_, left, right) | Pure::Compare(_, left, right) => self.floor(left).max(self.floor(right)),
            _ => self.bits(result).max(8),
        }
    }

    fn floor(&self, value: Value) -> u32 {
        let is_input = self.shapes.varies(value);
        self.floors.get(&value).copied().unwrap_or(if is_input { self.bits(value).max(8) } else { 8 })
    }

    fn whole(&mut self, value: Value) -> Value {
        self.low(value, self.bits(value))
    }

    /// The low bits of a value. Only an integer is ever asked for less than all.
    fn low(&mut self, value: Value, bits: u32) -> Value {
        if let Some(&made) = self.made.get(&(value, bits)) {
            return made;
        }
        let made = match self.definitions.get(value) {
            Some(pure) if self.b.ty(value).is_integer() => self.integer(value, pure, bits),
            Some(pure) => self.other(value, pure),
            None => self.resize(value, value, bits),
        };
        self.b.values.share_name(value, made);
        self.made.insert((value, bits), made);
        made
    }

    fn integer(&mut self, value: Value, pure: Pure, bits: u32) -> Value {
        use BinaryOp::*;
        let (own, count) = (self.bits(value), |this: &Self, count| this.b.values.as_constant(count));
        // More bits than the value has are had by extension. Machines have few operations on bytes.
        let enough = bits.min(self.range(value).bits()).max(self.floor(value)).min(own);
        let enough = if matches!(pure, Pure::Binary(Mul | SMul | Shl, ..)) { enough.max(16).min(own) } else { enough };
        let computed = match pure {
            Pure::Convert(Conversion::UExtend, from) if self.b.ty(from) == Type::BOOL => {
                let (from, ty) = (self.whole(from), integer(enough));
                self.b.convert(Conversion::UExtend, from, ty)
            }
            Pure::Convert(op, from) if is_resizing(op) && bits <= self.bits(from) => return self.low(from, bits),
            Pure::Convert(op, from) if is_resizing(op) => {
                let from = self.whole(from);
                return self.b.convert(op, from, integer(bits));
            }
            // A float that does not fit is undefined. Programs expect it to wrap, as it does in scalar code.
            Pure::Convert(Conversion::FloatToS | Conversion::FloatToU, from) if own < 32 => {
                let from = self.whole(from);
                let wide = self.b.convert(Conversion::FloatToS, from, Type::I32);
                return self.b.convert(Conversion::Truncate, wide, integer(bits));
            }
            Pure::Binary(Add | SAdd | Sub | SSub | Mul | SMul | And | Or | Xor, ..)
            | Pure::Unary(UnaryOp::Neg | UnaryOp::Not, _)
            | Pure::Select { .. } => self.wrapping(value, pure, enough, bits),
            Pure::Binary(Shl, _, by) if count(self, by).is_some_and(|by| by < enough.into()) => {
                self.wrapping(value, pure, enough, bits)
            }
            Pure::Binary(SMax, x, negated) if let Some((left, right)) = self.distance_of_bytes(x, negated) => {
                let (left, right) = (self.low(left, 8), self.low(right, 8));
                let [greater, less] = [UMax, UMin].map(|op| self.b.binary(op, left, right));
                self.b.sub(greater, less)
            }
            Pure::Binary(op @ (SMin | SMax | UMin | UMax | SShr | UShr | SDiv | UDiv | SRem | URem), left, right) => {
                self.exact(value, op, left, right, bits)
            }
            _ if bits < own => self.whole(value),
            _ => self.other(value, pure),
        };
        self.resize(value, computed, bits)
    }

    /// The two bytes, if `x` is their difference and the other value is `-x`. The greater of these is their distance.
    fn distance_of_bytes(&self, x: Value, negated: Value) -> Option<(Value, Value)> {
        let Pure::Binary(BinaryOp::Sub | BinaryOp::SSub, left, right) = self.definitions.get(x)? else { return None };
        let is_byte = |value| self.floor(value) == 8 && self.range(value).fits(8, false);
        let is_negated = self.definitions.get(negated) == Some(Pure::Unary(UnaryOp::Neg, x));
        (is_negated && self.bits(x) > 8 && is_byte(left) && is_byte(right)).then_some((left, right))
    }

    /// Does an op on the low bits of its operands. A lane's share of a sum may overflow where the sum did not.
    fn wrapping(&mut self, value: Value, mut pure: Pure, bits: u32, asked: u32) -> Value {
        if bits != asked {
            return self.low(value, bits);
        }
        match &mut pure {
            Pure::Binary(op @ BinaryOp::SAdd, ..) => *op = BinaryOp::Add,
            Pure::Binary(op @ BinaryOp::SSub, ..) => *op = BinaryOp::Sub,
            Pure::Binary(op @ BinaryOp::SMul, ..) => *op = BinaryOp::Mul,
            _ => {}
        }
        pure.operands_mut(|operand| *operand = self.low(*operand, bits.min(self.bits(*operand))));
        self.b.pure(pure, integer(bits))
    }

    /// Does an op that needs its operands whole.
    fn exact(&mut self, value: Value, op: BinaryOp, left: Value, right: Value, asked: u32) -> Value {
        use BinaryOp::*;
        let is_extremum = matches!(op, SMin | SMax | UMin | UMax);
        let least = match self.b.values.as_constant(right) {
            _ if is_extremum => 8,
            Some(count) if matches!(op, SShr | UShr) => (count.min(63) as u32 + 1).next_power_of_two().max(16),
            Some(_) => 16,
            None => 64,
        };
        let (bits, is_signed) = self.room(left, right, matches!(op, SMin | SMax | SShr | SDiv | SRem), least);
        if bits != asked {
            return self.low(value, bits);
        }
        let is_natural = self.range(left).low >= 0 && self.range(right).low >= 0;
        let (signed, unsigned) = [(SMin, UMin), (SMax, UMax), (SShr, UShr), (SDiv, UDiv), (SRem, URem)]
            .into_iter()
            .find(|&(signed, unsigned)| op == signed || op == unsigned)
            .expect("each has a twin");
        // Where both would do, machines are better at the unsigned form, but for the extrema of wider lanes.
        let op = if !is_signed || (is_natural && (!is_extremum || bits == 8)) { unsigned } else { signed };
        let (left, right) = (self.low(left, bits), self.low(right, bits));
        divide::by_constant(&mut self.b, op, left, right).unwrap_or_else(|| self.b.binary(op, left, right))
    }

    /// A width of at least `least` that holds both operands, and whether they are signed in it.
    fn room(&self, left: Value, right: Value, is_signed: bool, least: u32) -> (u32, bool) {
        let (range, own) = (self.range(left).union(self.range(right)), self.bits(left));
        let bits = range.bits().max(self.floor(left)).max(self.floor(right)).max(least).min(own);
        if is_signed || range.low >= 0 { (bits, range.fits(bits, true)) } else { (own, false) }
    }

    fn other(&mut self, value: Value, mut pure: Pure) -> Value {
        use CompareOp::*;
        let ty = self.b.ty(value);
        match pure {
            Pure::Compare(op, left, right) if self.b.ty(left).is_integer() => {
                let (bits, is_signed) = self.room(left, right, !matches!(op, ULt | ULe), 8);
                let op = match (op, is_signed) {
                    (SLt | ULt, true) => SLt,
                    (SLt | ULt, false) => ULt,
                    (SLe | ULe, true) => SLe,
                    (SLe | ULe, false) => ULe,
                    _ => op,
                };
                let (left, right) = (self.low(left, bits), self.low(right, bits));
                pure = self.strictly(op, left, right).unwrap_or(Pure::Compare(op, left, right));
            }
            Pure::Convert(op @ (Conversion::SToFloat | Conversion::UToFloat), from)
                if self.bits(from) < 32
                    || (self.range(from).fits(32, true)
                        && (op == Conversion::SToFloat || self.range(from).low >= 0)) =>
            {
                let from = self.low(from, self.bits(from).min(32));
                pure = Pure::Convert(Conversion::SToFloat, self.b.resize(from, op == Conversion::SToFloat, Type::I32));
            }
            _ => pure.operands_mut(|operand| *operand = self.whole(*operand)),
        }
        self.b.pure(pure, ty)
    }

    /// `x <= 9` as `x < 10`, which machines have an instruction for.
    fn strictly(&mut self, op: CompareOp, left: Value, right: Value) -> Option<Pure> {
        let ty = self.b.ty(left);
        let mut moved = |value: Value, by: i64| {
            let number = ty.sign_extend(self.b.values.as_constant(value)?).checked_add(by)?;
            (op == CompareOp::SLe && ty.sign_extend(number as u64) == number)
                .then(|| self.b.constant(ty, number as u64))
        };
        let (left, right) = moved(right, 1).map(|right| (left, right)).or_else(|| Some((moved(left, -1)?, right)))?;
        Some(Pure::Compare(CompareOp::SLt, left, right))
    }

    /// Gives `computed`, which stands for `value`, another width. If that is greater, `computed` has all of the value.
    fn resize(&mut self, value: Value, computed: Value, bits: u32) -> Value {
        let (range, from) = (self.range(value), self.bits(computed));
        let conversion = match () {
            _ if from == bits => return computed,
            _ if from < bits && range.low >= 0 => Conversion::UExtend,
            _ if from < bits => Conversion::SExtend,
            _ if range.fits(bits, true) => Conversion::SNarrow,
            _ if range.fits(bits, false) => Conversion::UNarrow,
            // One mask at the start is cheaper than one at each step.
            _ if from > 2 * bits && self.shapes.varies(value) => {
                let masked = self.b.binary_with(BinaryOp::And, computed, (1 << bits) - 1);
                return self.b.convert(Conversion::UNarrow, masked, integer(bits));
            }
            _ => Conversion::Truncate,
        };
        self.b.convert(conversion, computed, integer(bits))
    }

    fn range(&self, value: Value) -> Range {
        self.ranges.get(value, self.b.values)
    }

    fn bits(&self, value: Value) -> u32 {
        self.b.ty(value).bits()
    }
}

fn integer(bits: u32) -> Type {
    Type::integer(bits).expect("the width is that of an integer")
}
