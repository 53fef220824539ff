//! Floating-point values of either width, and the rounding modes.
//!
//! The host's arithmetic rounds to nearest. The three directed modes go through a software implementation.

use std::ops::{Add, Div, Mul, Sub};

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, Round};

pub(super) const NEAREST: Round = Round::NearestTiesToEven;

/// Reads `.rn`, `.rz`, `.rm` or `.rp`.
pub(super) fn rounding_mode(name: &str) -> Option<Round> {
    match name {
        "rn" => Some(NEAREST),
        "rz" => Some(Round::TowardZero),
        "rm" => Some(Round::TowardNegative),
        "rp" => Some(Round::TowardPositive),
        _ => None,
    }
}

pub(super) trait Real:
    Copy + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + 'static
{
    type Soft: Float;
    const SMALLEST_NORMAL: f64;

    fn from_row(bits: u64) -> Self;
    fn to_row(self) -> u64;
    fn nearest(value: f64) -> Self;
    fn fused(self, factor: Self, addend: Self) -> Self;

    fn soft(self) -> Self::Soft {
        Self::Soft::from_bits(self.to_row().into())
    }

    fn from_soft(value: Self::Soft) -> Self {
        Self::from_row(value.to_bits() as u64)
    }

    /// `.ftz` turns a subnormal number into a zero of the same sign.
    fn flushed_if(self, flushes: bool) -> Self {
        let value: f64 = self.into();
        if flushes && value.abs() < Self::SMALLEST_NORMAL { Self::nearest(0_f64.copysign(value)) } else { self }
    }

    /// `.sat` clamps to the range from 0 to 1, and turns NaN into 0.
    fn saturated_if(self, saturates: bool) -> Self {
        let value: f64 = self.into();
        if saturates { Self::nearest(if value > 0.0 { value.min(1.0) } else { 0.0 }) } else { self }
    }
}

impl Real for f32 {
    type Soft = Single;
    const SMALLEST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

    fn from_row(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    /// Single-precision instructions produce one NaN, whatever went in.
    fn to_row(self) -> u64 {
        if self.is_nan() { 0x7fff_ffff } else { self.to_bits().into() }
    }

    fn nearest(value: f64) -> Self {
        value as Self
    }

    fn fused(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

impl Real for f64 {
    type Soft = Double;
    const SMALLEST_NORMAL: f64 = f64::MIN_POSITIVE;

    fn from_row(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    fn to_row(self) -> u64 {
        self.to_bits()
    }

    fn nearest(value: f64) -> Self {
        value
    }

    fn fused(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

/// Rounds to nearest, then steps to the neighbour if squaring shows that the root lies on the wrong side.
pub(super) fn square_root<R: Real>(value: R, round: Round) -> R {
    // Double precision has enough spare bits that rounding twice gives the right single-precision root.
    let nearest = R::nearest(value.into().sqrt());
    let (root, value) = (nearest.soft(), value.soft());
    let square = |round| root.mul_r(root, round).value;
    match round {
        Round::TowardZero | Round::TowardNegative if square(Round::TowardPositive) > value => {
            R::from_soft(root.next_down().value)
        }
        Round::TowardPositive if square(Round::TowardNegative) < value => R::from_soft(root.next_up().value),
        _ => nearest,
    }
}

/// Rounds to a whole number.
pub(super) fn whole(value: f64, round: Round) -> f64 {
    match round {
        Round::TowardZero => value.trunc(),
        Round::TowardNegative => value.floor(),
        Round::TowardPositive => value.ceil(),
        _ => value.round_ties_even(),
    }
}
