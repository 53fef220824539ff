// The functions that make no approximation: remainders, rounding to integers, and work on a number's parts.
#pragma once
#include "real.h"

#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)

// Long division, with digits as large as can be held exactly.
static real fmod(real x, real y) {
  real rest = fabs(x), divisor = fabs(y);
  if (!is_finite(x) || !(divisor > 0)) return NAN;
  while (rest >= divisor) {
    int exponent, wanted = exponent_of(rest) - (DIGITS - 2);
    real significand = split_exponent(divisor, &exponent);
    real step = wanted > exponent ? scale(significand, wanted) : divisor;
    rest = fma(-trunc(rest / step), step, rest);
    // The quotient may have been rounded up to an integer.
    if (rest < 0) rest += step;
  }
  return copysign(rest, x);
}

static real remainder(real x, real y) {
  // Twice the divisor keeps the quotient's last bit, which breaks ties.
  real divisor = fabs(y), rest = fmod(fabs(x), 2 * divisor);
  if (2 * rest > divisor) {
    rest -= divisor;
    if (2 * rest >= divisor) rest -= divisor;
  }
  return has_minus_sign(x) ? -rest : rest;
}

static real round(real x) {
  real whole = trunc(x);
  return fabs(x - whole) >= HALF ? whole + copysign(1, x) : whole;
}

static long lround(real x) { return (long)round(x); }

static long long llround(real x) { return (long long)round(x); }

static long lrint(real x) { return (long)rint(x); }

static long long llrint(real x) { return (long long)rint(x); }

static real modf(real x, real *whole) {
  *whole = trunc(x);
  return copysign(fabs(x) == INFINITY ? 0 : x - trunc(x), x);
}

INLINE int has_exponent(real x) { return x != 0 && is_finite(x); }

INLINE int clamp(int n, int limit) { return n < -limit ? -limit : n > limit ? limit : n; }

static real ldexp(real x, int n) {
  if (!has_exponent(x)) return x;
  int exponent;
  real significand = split_exponent(fabs(x), &exponent);
  // Neither limit changes the result. The first keeps the sum from overflowing, and the second suits `scale`.
  exponent = clamp(exponent + clamp(n, 4 * LARGEST_EXPONENT), LARGEST_EXPONENT + 2 * DIGITS);
  return copysign(scale(significand, exponent), x);
}

static real scalbn(real x, int n) { return ldexp(x, n); }

static real frexp(real x, int *exponent) {
  int below;
  real significand = split_exponent(fabs(x), &below);
  *exponent = has_exponent(x) ? below + 1 : 0;
  return has_exponent(x) ? copysign(HALF * significand, x) : x;
}

// Zero and NaN give glibc's FP_ILOGB0 and FP_ILOGBNAN.
static int ilogb(real x) { return has_exponent(x) ? exponent_of(fabs(x)) : fabs(x) == INFINITY ? INT_MAX : INT_MIN; }

static real logb(real x) { return has_exponent(x) ? (real)exponent_of(fabs(x)) : x == 0 ? -INFINITY : fabs(x); }

static real fdim(real x, real y) { return x <= y ? 0 : x - y; }

// Numbers of one sign are ordered as their bits are.
static real nextafter(real x, real toward) {
  if (is_nan(x) || is_nan(toward)) return x + toward;
  if (x == toward) return toward;
  if (x == 0) return copysign(from_bits(1), toward);
  return from_bits((x < toward) == (x > 0) ? to_bits(x) + 1 : to_bits(x) - 1);
}
