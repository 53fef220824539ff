// sin, cos, sincos and tan.
//
// With x = n pi/2 + r and |r| <= pi/4, each is made of sin r and cos r in a way that n mod 4 decides.
// The work lies in finding r: x may be so near a multiple of pi/2 that sixty leading bits cancel.
#pragma once
#include "pair.h"

// Below this, pi/2 in three parts leaves r enough correct digits.
#define MODERATE_ANGLE (DIGITS > 24 ? 1 << 30 : 1 << 15)

typedef struct {
  pair r;
  // n, of which only the last two bits count.
  unsigned quadrant;
} angle;

// Cody and Waite's method: subtract n pi/2 a part at a time.
INLINE angle reduce_moderate_angle(real x) {
  real n = rint(x * (2 * INVERSE_PI.high));
  pair second = exact_product(n, HALF_PI_2);
  // The first difference cancels enough digits to be exact.
  pair r = exact_sum(fma(-n, HALF_PI_1, x), -second.high);
  return (angle){ordered_sum(r.high, fma(-n, HALF_PI_3, r.low - second.low)), (int)n};
}

// The upper half of the 128-bit product.
INLINE unsigned long multiply_high(unsigned long a, unsigned long b) {
  unsigned long a_low = a & 0xffffffff, a_high = a >> 32, b_low = b & 0xffffffff, b_high = b >> 32;
  unsigned long first = a_high * b_low + (a_low * b_low >> 32), second = a_low * b_high + (first & 0xffffffff);
  return a_high * b_high + (first >> 32) + (second >> 32);
}

// The upper half of a 128-bit number that is shifted left by 0 to 63 bits.
INLINE unsigned long shifted_word(unsigned long high, unsigned long low, int shift) {
  return high << shift | low >> 1 >> (63 - shift);
}

// The 64 bits of the table that begin at this one.
INLINE unsigned long two_over_pi_bits(unsigned first) {
  return shifted_word(TWO_OVER_PI_WORDS[first / 64], TWO_OVER_PI_WORDS[first / 64 + 1], first % 64);
}

// The fraction whose 128 bits these are. No argument comes close enough to a multiple of pi/2 to make `high` zero.
INLINE pair fraction_to_pair(unsigned long high, unsigned long low) {
  int zeros = __builtin_clzl(high);
  unsigned long bits = shifted_word(high, low, zeros);
  pair digits = pair_of((real)(bits >> (64 - DIGITS)), (real)(bits << DIGITS) * REAL(0x1p-64));
  return scale_pair(digits, power_of_two(-DIGITS - zeros));
}

// Payne and Hanek's method: multiply by 2/pi in fixed point. Its bits above a window of 192 only add multiples
// of 4 to n, and those below it are too small to matter.
INLINE angle reduce_large_angle(real x) {
  int exponent;
  unsigned long integer = split_exponent(fabs(x), &exponent) * power_of_two(DIGITS - 1);
  unsigned window = exponent - (DIGITS - 1) + 62;
  unsigned long middle_bits = two_over_pi_bits(window + 64), middle = integer * middle_bits;
  unsigned long low = middle + multiply_high(integer, two_over_pi_bits(window + 128));
  unsigned long high = integer * two_over_pi_bits(window) + multiply_high(integer, middle_bits) + (low < middle);

  // Two bits stand before the point. From a half on, n is rounded up and the fraction is negative.
  unsigned rounds_up = high >> 61 & 1, n = (high >> 62) + rounds_up;
  unsigned long flip = -(unsigned long)rounds_up;
  pair fraction = fraction_to_pair(shifted_word(high, low, 2) ^ flip, low << 2 ^ flip);
  pair r = scale_pair(multiply(fraction, PI), rounds_up == (x < 0) ? HALF : -HALF);
  return (angle){ordered_sum(r.high, r.low), x < 0 ? -n : n};
}

INLINE angle reduce_angle(real x) {
  if (fabs(x) < MODERATE_ANGLE) return reduce_moderate_angle(x);
  if (is_finite(x)) return reduce_large_angle(x);
  return (angle){widen(NAN), 0};
}

INLINE pair reduced_sin(pair r) {
  pair square = exact_product(r.high, r.high), cube = multiply_real(square, r.high);
  real tail = sin_tail(square.high), correction = fma(-HALF * square.high, r.low, r.low);
  return ordered_sum(r.high, fma(cube.high, tail, fma(cube.low, tail, correction)));
}

INLINE pair reduced_cos(pair r) {
  pair square = exact_product(r.high, r.high), leading = ordered_sum(1, -HALF * square.high);
  real corrections = fma(-r.high, r.low, fma(-HALF, square.low, leading.low));
  return ordered_sum(leading.high, fma(square.high * square.high, cos_tail(square.high), corrections));
}

// sin(quadrant * pi/2 + r).
INLINE real sin_in_quadrant(pair r, unsigned quadrant) {
  real magnitude = quadrant & 1 ? reduced_cos(r).high : reduced_sin(r).high;
  return quadrant & 2 ? -magnitude : magnitude;
}

static real sin(real x) {
  if (fabs(x) < TINY) return x;
  angle a = reduce_angle(x);
  return sin_in_quadrant(a.r, a.quadrant);
}

static real cos(real x) {
  angle a = reduce_angle(x);
  return sin_in_quadrant(a.r, a.quadrant + 1);
}

static void sincos(real x, real *sine, real *cosine) {
  angle a = reduce_angle(x);
  real sign = a.quadrant & 2 ? -1 : 1, s = sign * reduced_sin(a.r).high, c = sign * reduced_cos(a.r).high;
  *sine = fabs(x) < TINY ? x : a.quadrant & 1 ? c : s;
  *cosine = a.quadrant & 1 ? -s : c;
}

static real tan(real x) {
  if (fabs(x) < TINY) return x;
  angle a = reduce_angle(x);
  pair s = reduced_sin(a.r), c = reduced_cos(a.r);
  return rounded(divide(choose(a.quadrant & 1, negate(c), s), choose(a.quadrant & 1, s, c)));
}
