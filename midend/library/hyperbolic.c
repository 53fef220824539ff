// sinh, cosh, tanh and their inverses: the textbook formulas, arranged so that nothing cancels near zero.
#pragma once
#include "exponential.c"
#include "logarithm.c"

// From here on, e^-x is lost beside e^x.
#define ONE_SIDED (DIGITS / 2)

// e^x / 2, which may be finite when e^x is not.
INLINE real half_exp(real x) { return x < EXP_LIMIT ? exp_of_pair(add_real(negate(LOG_2), x)) : x * INFINITY; }

static real sinh(real x) {
  real a = fabs(x);
  if (a < TINY) return x;
  if (!(a < ONE_SIDED)) return copysign(half_exp(a), x);
  pair excess = expm1_pair(a);
  return copysign(HALF * rounded(add_smaller(excess, divide(excess, add_real(excess, 1)))), x);
}

static real cosh(real x) {
  real a = fabs(x);
  if (!(a < ONE_SIDED)) return half_exp(a);
  pair power = add_real(expm1_pair(a), 1);
  return HALF * rounded(add_smaller(power, divide(widen(1), power)));
}

static real tanh(real x) {
  real a = fabs(x);
  if (!(a >= TINY)) return x;
  pair excess = expm1_pair(2 * fmin(a, ONE_SIDED));
  return copysign(rounded(divide(excess, add_real(excess, 2))), x);
}

// log 2x, which both asinh and acosh approach.
INLINE real log_of_twice(real x) { return is_finite(x) ? rounded(add_smaller(log_pair(x), LOG_2)) : x; }

// log(x + sqrt(x^2 + offset)).
INLINE real log_with_root(real x, real offset) {
  pair root = square_root(add_real(exact_product(x, x), offset));
  return log1p_of_pair(add(root, exact_sum(x, -1)));
}

static real asinh(real x) {
  real a = fabs(x);
  if (a < TINY) return x;
  return copysign(a < HUGE ? log_with_root(a, 1) : log_of_twice(a), x);
}

static real acosh(real x) {
  if (x < 1) return NAN;
  return x < HUGE ? log_with_root(x, -1) : log_of_twice(x);
}

static real atanh(real x) {
  real a = fabs(x);
  if (a < TINY) return x;
  if (!(a < 1)) return a == 1 ? x * INFINITY : NAN;
  return copysign(HALF * log1p_of_pair(divide(widen(2 * a), ordered_sum(1, -a))), x);
}
