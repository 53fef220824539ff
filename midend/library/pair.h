// Numbers of about twice the precision: a `real`, and a much smaller one that corrects it.
//
// A function that keeps its leading terms in pairs rounds only once, at the end. Nothing here allows for overflow.
#pragma once
#include "real.h"

typedef struct {
  real high, low;
} pair;

INLINE pair pair_of(real high, real low) { return (pair){high, low}; }

INLINE pair widen(real x) { return pair_of(x, 0); }

INLINE real rounded(pair x) { return x.high + x.low; }

INLINE pair negate(pair x) { return pair_of(-x.high, -x.low); }

// `?:` on structs chooses between their addresses, which keeps them out of registers.
INLINE pair choose(int condition, pair a, pair b) {
  return pair_of(condition ? a.high : b.high, condition ? a.low : b.low);
}

// The factor is a power of two, so nothing is rounded.
INLINE pair scale_pair(pair x, real factor) { return pair_of(x.high * factor, x.low * factor); }

// Needs |a| >= |b|. Then `sum - a` is exact, and is the part of b that reached the sum.
INLINE pair ordered_sum(real a, real b) {
  real sum = a + b;
  return pair_of(sum, b - (sum - a));
}

INLINE pair exact_sum(real a, real b) {
  real sum = a + b, from_b = sum - a, from_a = sum - from_b;
  return pair_of(sum, (a - from_a) + (b - from_b));
}

// `fma` sees the product before it is rounded.
INLINE pair exact_product(real a, real b) {
  real product = a * b;
  return pair_of(product, fma(a, b, -product));
}

INLINE pair add(pair a, pair b) {
  pair sum = exact_sum(a.high, b.high);
  return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

INLINE pair add_real(pair a, real b) {
  pair sum = exact_sum(a.high, b);
  return ordered_sum(sum.high, sum.low + a.low);
}

// A shorter `add`, for |a| >= |b| when the two do not nearly cancel.
INLINE pair add_smaller(pair a, pair b) {
  pair sum = ordered_sum(a.high, b.high);
  return pair_of(sum.high, sum.low + (a.low + b.low));
}

INLINE pair multiply(pair a, pair b) {
  pair product = exact_product(a.high, b.high);
  return pair_of(product.high, fma(a.high, b.low, fma(a.low, b.high, product.low)));
}

INLINE pair multiply_real(pair a, real b) {
  pair product = exact_product(a.high, b);
  return pair_of(product.high, fma(a.low, b, product.low));
}

// Long division with two digits.
INLINE pair divide(pair a, pair b) {
  real inverse = 1 / b.high, quotient = a.high * inverse;
  real rest = fma(-quotient, b.low, fma(-quotient, b.high, a.high) + a.low);
  return pair_of(quotient, rest * inverse);
}

// One step of Newton's method corrects the rounded root.
INLINE pair square_root(pair x) {
  real root = sqrt(x.high);
  return pair_of(root, root == 0 ? 0 : (fma(-root, root, x.high) + x.low) / (2 * root));
}

#ifdef SINGLE
#include "constants_float.h"
#else
#include "constants_double.h"
#endif
