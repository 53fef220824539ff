// pow, cbrt and hypot.
#pragma once
#include "exponential.c"
#include "logarithm.c"

// x^y = e^(y log x), for x >= 0 and y != 0.
INLINE real positive_power(real x, real y) {
  if (x == 1) return 1;
  // Zero, infinity and NaN need no more than the sign of y log x.
  pair logarithm = choose(has_finite_logarithm(x), precise_log_pair(x), widen(special_logarithm(x)));
  return exp_of_pair(multiply_real(logarithm, y));
}

static real pow(real x, real y) {
  if (y == 0) return 1;
  real magnitude = positive_power(fabs(x), y);
  if (!has_minus_sign(x)) return magnitude;
  if (trunc(y) == y) return is_odd(y) ? -magnitude : magnitude;
  return x == 0 || x == -INFINITY ? magnitude : NAN;
}

static real cbrt(real x) {
  if (x == 0 || !is_finite(x)) return x;
  int exponent;
  real significand = split_exponent(fabs(x), &exponent);
  // The offset makes the division round down.
  int third = (exponent + 3 * LARGEST_EXPONENT) / 3 - LARGEST_EXPONENT;
  real reduced = significand * power_of_two(exponent - 3 * third);

  // Halley's step triples the number of correct digits. Newton's, with an exact residue, doubles it.
  real root = cbrt_estimate(reduced), cube = root * root * root;
  root = fma(root, (reduced - cube) / fma(2, cube, reduced), root);
  pair square = exact_product(root, root);
  real residue = fma(-square.low, root, fma(-square.high, root, reduced));
  root += residue / (3 * square.high);
  return copysign(root * power_of_two(third), x);
}

static real hypot(real x, real y) {
  x = fabs(x), y = fabs(y);
  if (x == INFINITY || y == INFINITY) return INFINITY;
  if (is_nan(x) || is_nan(y) || x == 0 || y == 0) return x + y;
  // Near 1 the larger square can neither overflow nor vanish.
  int exponent;
  real larger = split_exponent(fmax(x, y), &exponent), smaller = scale(fmin(x, y), -exponent);
  pair squares = add_smaller(exact_product(larger, larger), exact_product(smaller, smaller));
  return scale(rounded(square_root(squares)), exponent);
}
