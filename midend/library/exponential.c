// exp, exp2 and expm1.
//
// With x = n log 2 + r and |r| <= log(2)/2, e^x is 2^n e^r, and a polynomial gives e^r.
#pragma once
#include "pair.h"

// Beyond this, e^x overflows or rounds to zero. Within it, `scale` can take n.
#define EXP_LIMIT LARGEST_EXPONENT

// Returns e^r - 1, which keeps its digits when r is small.
INLINE pair reduced_expm1(pair x, int *n) {
  real multiple = rint(x.high * INVERSE_LOG_2.high);
  *n = (int)multiple;
  // The first difference cancels enough digits to be exact.
  pair r = ordered_sum(fma(-multiple, LOG_2.high, x.high), fma(-multiple, LOG_2.low, x.low));
  pair square = exact_product(r.high, r.high);
  pair leading = ordered_sum(r.high, HALF * square.high);
  real corrections = fma(HALF, square.low, fma(r.low, leading.high, r.low)) + leading.low;
  return pair_of(leading.high, fma(square.high * r.high, exp_tail(r.high), corrections));
}

// Returns e^r.
INLINE pair reduced_exp(pair x, int *n) {
  pair excess = reduced_expm1(x, n), sum = ordered_sum(1, excess.high);
  return pair_of(sum.high, sum.low + excess.low);
}

INLINE real exp_of_pair(pair x) {
  if (!(fabs(x.high) < EXP_LIMIT)) return x.high < 0 ? 0 : x.high * INFINITY;
  int n;
  real significand = rounded(reduced_exp(x, &n));
  return scale(significand, n);
}

// For |x| <= DIGITS.
INLINE pair expm1_pair(real x) {
  int n;
  pair excess = reduced_expm1(widen(x), &n);
  real power = power_of_two(n);
  return add(exact_sum(power, -1), scale_pair(excess, power));
}

static real exp(real x) { return exp_of_pair(widen(x)); }

static real exp2(real x) { return exp_of_pair(multiply_real(LOG_2, x)); }

static real expm1(real x) {
  if (x == 0) return x;
  if (x < -DIGITS) return -1;
  return x < DIGITS ? expm1_pair(x).high : exp(x);
}
