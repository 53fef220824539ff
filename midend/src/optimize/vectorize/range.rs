//! Finds bounds on the integers of a loop body, as signed numbers.

use gantry_ir::{BinaryOp, Conversion, Pure, Type, UnaryOp, Value, Values};
use rustc_hash::FxHashMap;

use crate::optimize::definitions::Definitions;

#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) low: i128,
    pub(super) high: i128,
}

impl Range {
    fn signed(bits: u32) -> Range {
        Range { low: -1 << (bits - 1), high: (1 << (bits - 1)) - 1 }
    }

    fn unsigned(bits: u32) -> Range {
        Range { low: 0, high: (1 << bits) - 1 }
    }

    fn spanning<const N: usize>(numbers: [i128; N]) -> Range {
        numbers.into_iter().map(|number| Range { low: number, high: number }).reduce(Range::union).expect("N is not 0")
    }

    pub(super) fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub(super) fn fits(self, bits: u32, signed: bool) -> bool {
        let room = if signed { Range::signed(bits) } else { Range::unsigned(bits) };
        room.low <= self.low && self.high <= room.high
    }

    /// The width of the narrowest type that holds it, signed or not.
    pub(super) fn bits(self) -> u32 {
        [8, 16, 32].into_iter().find(|&bits| self.fits(bits, true) || self.fits(bits, false)).unwrap_or(64)
    }
}

pub(super) struct Ranges<'a> {
    known: FxHashMap<Value, Range>,
    /// Those of the values that are defined before the loop.
    outside: &'a Definitions,
}

impl<'a> Ranges<'a> {
    pub(super) fn new(outside: &'a Definitions) -> Self {
        Ranges { known: FxHashMap::default(), outside }
    }

    pub(super) fn get(&self, value: Value, values: &Values) -> Range {
        let ty = values.ty(value);
        match (values.as_constant(value), self.known.get(&value), self.outside.get(value)) {
            (Some(bits), ..) => Range::spanning([ty.sign_extend(bits).into()]),
            (_, Some(&range), _) => range,
            (.., Some(Pure::Convert(Conversion::UExtend, from))) => Range::unsigned(values.ty(from).bits()),
            (.., Some(Pure::Convert(Conversion::SExtend, from))) => Range::signed(values.ty(from).bits()),
            _ => Range::signed(ty.bits()),
        }
    }

    /// Takes in the next op of the body, whose earlier ops are in `definitions`.
    pub(super) fn add(&mut self, result: Value, pure: Pure, definitions: &Definitions, values: &Values) {
        let range = match pure {
            Pure::Binary(BinaryOp::SMax, x, negated)
                if definitions.get(negated) == Some(Pure::Unary(UnaryOp::Neg, x)) =>
            {
                let Range { low, high } = self.get(x, values);
                Some(Range { low: 0, high: high.max(-low) })
            }
            Pure::Binary(op, left, right) => binary(op, self.get(left, values), self.get(right, values)),
            Pure::Unary(UnaryOp::Neg, x) => binary(BinaryOp::Sub, Range::spanning([0]), self.get(x, values)),
            Pure::Select { then, otherwise, .. } => Some(self.get(then, values).union(self.get(otherwise, values))),
            Pure::Convert(Conversion::UExtend, x) if values.ty(x) == Type::BOOL || self.get(x, values).low < 0 => {
                Some(Range::unsigned(values.ty(x).bits()))
            }
            Pure::Convert(op, x) if is_resizing(op) => Some(self.get(x, values)),
            _ => None,
        };
        // A result that may wrap around can be anything.
        self.known.extend(range.filter(|range| range.fits(values.ty(result).bits(), true)).map(|it| (result, it)));
    }
}

pub(super) fn is_resizing(conversion: Conversion) -> bool {
    use Conversion::*;
    matches!(conversion, SExtend | UExtend | Truncate | SNarrow | UNarrow)
}

fn binary(op: BinaryOp, a: Range, b: Range) -> Option<Range> {
    use BinaryOp::*;
    let (is_natural, constant) = (a.low >= 0 && b.low >= 0, (b.low == b.high).then_some(b.low));
    let count = constant.filter(|count| (0..64).contains(count));
    Some(match op {
        UShr | UDiv | URem | UMin | UMax | Or | Xor if !is_natural => return None,
        Add | SAdd => Range { low: a.low + b.low, high: a.high + b.high },
        Sub | SSub => Range { low: a.low - b.high, high: a.high - b.low },
        Mul | SMul => Range::spanning([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high]),
        Shl => Range { low: a.low << count?, high: a.high << count? },
        SShr | UShr => Range { low: a.low >> count?, high: a.high >> count? },
        SDiv | UDiv => Range::spanning([a.low.checked_div(constant?)?, a.high / constant?]),
        SRem | URem => Range { low: if a.low < 0 { 1 - constant?.abs() } else { 0 }, high: constant?.abs() - 1 },
        SMin | UMin => Range { low: a.low.min(b.low), high: a.high.min(b.high) },
        SMax | UMax => Range { low: a.low.max(b.low), high: a.high.max(b.high) },
        And => Range { low: 0, high: [a, b].iter().filter(|range| range.low >= 0).map(|range| range.high).min()? },
        Or | Xor => Range::unsigned(128 - a.high.max(b.high).leading_zeros()),
        _ => return None,
    })
}
