// lgamma and tgamma. Both come from log |gamma(x)| as a pair. `signgam` is not set.
#pragma once
#include "exponential.c"
#include "logarithm.c"
#include "trigonometric.c"

// Stirling's series serves from here on.
#define STIRLING_START 10

// For |t| <= 1/2.
INLINE pair log_gamma_of_two_plus(real t) {
  pair series = add_smaller(LOG_GAMMA_QUADRATIC, exact_product(t, log_gamma_tail(t)));
  return multiply_real(add_smaller(LOG_GAMMA_LINEAR, multiply_real(series, t)), t);
}

// (t + first) (t + first + 1) ... (t + end - 1).
INLINE pair rising_product(real t, int first, int end) {
  pair product = widen(1);
  for (int i = first; i < end; i++) product = multiply(product, exact_sum(t, i));
  return product;
}

INLINE pair stirling(real x) {
  real inverse = 1 / x;
  pair leading = add_real(multiply(precise_log_pair(x), ordered_sum(x, -HALF)), -x);
  return add(leading, add_real(HALF_LOG_TWO_PI, inverse * stirling_tail(inverse * inverse)));
}

// For 0 <= t <= 1/2.
INLINE pair sin_of_pi_times(real t) {
  if (4 * t <= 1) return reduced_sin(multiply_real(PI, t));
  return reduced_cos(multiply_real(PI, HALF - t));
}

INLINE pair log_of_magnitude(pair x) { return add_real(precise_log_pair(fabs(x.high)), x.low / x.high); }

// For an x that is not a pole, and neither huge nor tiny.
INLINE pair log_gamma(real x) {
  real nearest = rint(x), t = x - nearest;
  // |gamma(x)| is e^base times the factor from x = 3/2 on, and divided by it before.
  pair base, factor;
  if (fabs(x) < STIRLING_START) {
    // gamma(x + 1) = x gamma(x) leads to 2 + t.
    base = log_gamma_of_two_plus(t);
    factor = rising_product(t, (int)fmin(nearest, 2), (int)fmax(nearest, 2));
  } else {
    base = stirling(fabs(x));
    if (x > 0) return base;
    // gamma(x) gamma(-x) = -pi / (x sin(pi x)).
    base = negate(base);
    factor = multiply(multiply_real(sin_of_pi_times(fabs(t)), x), INVERSE_PI);
  }
  return add(base, scale_pair(log_of_magnitude(factor), nearest < 2 ? -1 : 1));
}

static real lgamma(real x) {
  if (!is_finite(x)) return fabs(x);
  if (x <= 0 && trunc(x) == x) return INFINITY;
  if (fabs(x) < TINY * TINY) return -log(fabs(x));
  if (x < HUGE * HUGE) return log_gamma(x).high;
  // Only x (log x - 1) is left of Stirling's series, and it may overflow.
  pair factor = add_real(log_pair(x), -1);
  return fma(x, factor.high, x * factor.low);
}

static real tgamma(real x) {
  if (fabs(x) < TINY * TINY) return 1 / x;
  if (!(x < EXP_LIMIT)) return x * INFINITY;
  if (x < 0 && trunc(x) == x) return NAN;
  real magnitude = exp_of_pair(log_gamma(x));
  return x < 0 && !is_odd(trunc(x)) ? -magnitude : magnitude;
}
