// log, log2, log10 and log1p.
//
// With x = 2^n (1 + f) and 1 + f within a factor sqrt(2) of 1, log x is n log 2 + 2 atanh(f / (2 + f)).
// That quotient is below 0.172, and the series of atanh has only odd powers, so few terms are needed.
#pragma once
#include "pair.h"

// Returns f, for a positive, finite x.
INLINE real reduce_logarithm(real x, int *n) {
  real significand = split_exponent(x, n);
  int is_high = significand > REAL(1.41421356);
  *n += is_high;
  return (is_high ? HALF * significand : significand) - 1;
}

INLINE pair atanh_argument(pair f) {
  pair sum = ordered_sum(2, f.high);
  return divide(f, pair_of(sum.high, sum.low + f.low));
}

// n log 2 + log(1 + f), to some four bits more than a `real` holds.
INLINE pair reduced_log(int n, pair f) {
  pair s = atanh_argument(f);
  real square = s.high * s.high, correction = 2 * fma(s.low, square, s.low);
  pair series = pair_of(2 * s.high, fma(square * s.high, atanh_tail(square), correction));
  return add_smaller(multiply_real(LOG_2, n), series);
}

// For a positive, finite x.
INLINE pair log_pair(real x) {
  int n;
  real f = reduce_logarithm(x, &n);
  pair logarithm = reduced_log(n, widen(f));
  return ordered_sum(logarithm.high, logarithm.low);
}

// The same to some fifteen bits more than a `real` holds, for a result that goes on into `exp`.
INLINE pair precise_log_pair(real x) {
  int n;
  pair s = atanh_argument(widen(reduce_logarithm(x, &n))), square = multiply(s, s);
  pair series = ordered_sum(TWO_FIFTHS.high, fma(square.high, precise_atanh_tail(square.high), TWO_FIFTHS.low));
  series = add_smaller(TWO_THIRDS, multiply(square, series));
  series = add_smaller(widen(2), multiply(square, series));
  return add_smaller(multiply_real(LOG_2, n), multiply(s, series));
}

// For a finite x > -1.
INLINE real log1p_of_pair(pair x) {
  int n;
  pair sum = add_real(x, 1);
  real f = reduce_logarithm(sum.high, &n);
  return rounded(reduced_log(n, choose(n == 0, x, exact_sum(f, scale(sum.low, -n)))));
}

INLINE int has_finite_logarithm(real x) { return x > 0 && x < INFINITY; }

INLINE real special_logarithm(real x) { return x == 0 ? -INFINITY : x < 0 ? NAN : x; }

static real log(real x) { return has_finite_logarithm(x) ? log_pair(x).high : special_logarithm(x); }

static real log2(real x) {
  return has_finite_logarithm(x) ? rounded(multiply(log_pair(x), INVERSE_LOG_2)) : special_logarithm(x);
}

static real log10(real x) {
  return has_finite_logarithm(x) ? rounded(multiply(log_pair(x), INVERSE_LOG_10)) : special_logarithm(x);
}

static real log1p(real x) {
  if (fabs(x) < TINY * TINY) return x;
  return has_finite_logarithm(1 + x) ? log1p_of_pair(widen(x)) : special_logarithm(1 + x);
}
