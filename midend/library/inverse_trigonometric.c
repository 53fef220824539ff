// asin, acos, atan and atan2.
//
// Identities bring the argument near zero, where a polynomial serves. They add a multiple of pi/4 to the result.
#pragma once
#include "pair.h"

// eighths * pi/4 + offset, where the first term is zero or the larger.
INLINE real turned(real eighths, pair offset) {
  return rounded(add_smaller(multiply_real(PI, REAL(0.25) * eighths), offset));
}

// For |s| <= 1/2, whose square the caller knows.
INLINE pair reduced_asin(pair s, real square) {
  return pair_of(s.high, fma(square * s.high, asin_tail(square), fma(HALF * square, s.low, s.low)));
}

// acos x = 2 asin sqrt((1 - x) / 2), for x >= 1/2. Beyond 1 the root is a NaN.
INLINE pair acos_near_one(real x) {
  real square = HALF * (1 - x);
  return scale_pair(reduced_asin(square_root(widen(square)), square), 2);
}

static real asin(real x) {
  real a = fabs(x);
  return copysign(a <= HALF ? rounded(reduced_asin(widen(a), a * a)) : turned(2, negate(acos_near_one(a))), x);
}

static real acos(real x) {
  if (fabs(x) <= HALF) return turned(2, reduced_asin(widen(-x), x * x));
  pair angle = acos_near_one(fabs(x));
  return x > 0 ? rounded(angle) : turned(4, negate(angle));
}

// For |t| <= tan(pi/8).
INLINE pair reduced_atan(pair t) {
  pair square = exact_product(t.high, t.high), cube = multiply_real(square, t.high);
  real tail = atan_tail(square.high), correction = fma(-square.high, t.low, t.low);
  return pair_of(t.high, fma(cube.high, tail, fma(cube.low, tail, correction)));
}

// The angle of the point (x, y), for y >= 0. The larger coordinate must be neither huge nor tiny.
INLINE real upper_angle(real y, real x) {
  // Turning the point back by the nearest multiple of pi/4 leaves it at (along, across).
  real width = fabs(x), slope = REAL(0.41421356), eighths;
  pair along, across;
  if (y <= slope * width) {
    eighths = 0, along = widen(width), across = widen(y);
  } else if (width <= slope * y) {
    eighths = 2, along = widen(y), across = widen(-width);
  } else {
    eighths = 1, along = exact_sum(y, width), across = exact_sum(y, -width);
  }
  pair offset = reduced_atan(divide(across, along));
  return turned(x < 0 ? 4 - eighths : eighths, choose(x < 0, negate(offset), offset));
}

static real atan(real x) {
  real limit = HUGE * HUGE;
  return copysign(upper_angle(fabs(x) > limit ? limit : fabs(x), 1), x);
}

static real atan2(real y, real x) {
  if (is_nan(x) || is_nan(y)) return x + y;
  real height = fabs(y), larger = fmax(height, fabs(x));
  if (larger == 0) {
    x = copysign(1, x);
  } else if (larger == INFINITY) {
    height = height == INFINITY, x = copysign(fabs(x) == INFINITY, x);
  } else if (height < TINY * x) {
    // The result may be subnormal, and scaling would round it twice.
    return y / x;
  } else {
    int exponent = exponent_of(larger);
    height = scale(height, -exponent), x = scale(x, -exponent);
  }
  return copysign(upper_angle(height, x), y);
}
