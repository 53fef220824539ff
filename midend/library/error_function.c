// erf and erfc.
//
// Near zero erf has a polynomial. Further out erfc does, once its decay is divided away. Each gives the other.
#pragma once
#include "exponential.c"

// For |x| <= 1.
INLINE pair erf_near_zero(real x) {
  pair square = exact_product(x, x);
  return multiply_real(add_smaller(TWO_OVER_ROOT_PI, multiply_real(square, erf_tail(square.high))), x);
}

// For x >= 1/2.
INLINE real erfc_far_out(real x) {
  pair square = exact_product(x, x);
  if (square.high > (LARGEST_EXPONENT + DIGITS) * LOG_2.high) return 0;
  int n;
  pair decay = reduced_exp(negate(square), &n);
  pair factor = divide(widen(scaled_erfc((x - 3) / (x + 3))), ordered_sum(x, HALF));
  return scale(rounded(multiply(decay, factor)), n);
}

static real erf(real x) {
  // A pair's correction would underflow.
  if (fabs(x) < TINY) return copysign(fma(x, TWO_OVER_ROOT_PI.high, x * TWO_OVER_ROOT_PI.low), x);
  return fabs(x) >= 1 ? copysign(1 - erfc_far_out(fabs(x)), x) : rounded(erf_near_zero(x));
}

static real erfc(real x) {
  if (!(fabs(x) >= HALF)) return add_real(negate(erf_near_zero(x)), 1).high;
  real tail = erfc_far_out(fabs(x));
  return x > 0 ? tail : 2 - tail;
}
