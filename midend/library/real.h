// The type `real`, and its bits.
//
// Each function is written once, for `real`. That is `float` if SINGLE is defined, so the `sin` of such a
// compilation is C's `sinf`. All functions are static, so that only those that a kernel reaches are compiled.
#pragma once

#ifdef SINGLE
typedef float real;
typedef unsigned int real_bits;
#define DIGITS 24
#define LARGEST_EXPONENT 127
#define INSTRUCTION(name) __builtin_##name##f
#else
typedef double real;
typedef unsigned long real_bits;
#define DIGITS 53
#define LARGEST_EXPONENT 1023
#define INSTRUCTION(name) __builtin_##name
#endif

// A GPU has an instruction for each of these.
#define copysign INSTRUCTION(copysign)
#define fabs INSTRUCTION(fabs)
#define fma INSTRUCTION(fma)
#define fmax INSTRUCTION(fmax)
#define fmin INSTRUCTION(fmin)
#define rint INSTRUCTION(rint)
#define sqrt INSTRUCTION(sqrt)
#define trunc INSTRUCTION(trunc)

// A call would pass structs and pointers to locals through the stack.
#define INLINE static inline __attribute__((always_inline))

// A bare literal is a double, and would drag float arithmetic along.
#define REAL(literal) ((real)(literal))
#define HALF REAL(0.5)
#define INFINITY REAL(__builtin_inf())
#define NAN REAL(__builtin_nan(""))
#define SMALLEST_NORMAL power_of_two(1 - LARGEST_EXPONENT)
// The square of anything smaller is lost beside 1.
#define TINY REAL(1.0 / (1L << (DIGITS / 2 + 2)))
// And 1 is lost beside the square of anything larger.
#define HUGE REAL(1L << (DIGITS / 2 + 2))

typedef union {
  real value;
  real_bits bits;
} real_view;

INLINE real_bits to_bits(real x) { return (real_view){.value = x}.bits; }

INLINE real from_bits(real_bits bits) { return (real_view){.bits = bits}.value; }

INLINE int is_nan(real x) { return x != x; }

INLINE int is_finite(real x) { return fabs(x) < INFINITY; }

// Also true of -0.
INLINE int has_minus_sign(real x) { return to_bits(x) >> (8 * sizeof x - 1); }

// For an integer x.
INLINE int is_odd(real x) { return trunc(HALF * x) != HALF * x; }

// 2^n must be a normal number.
INLINE real power_of_two(int n) { return from_bits((real_bits)(n + LARGEST_EXPONENT) << (DIGITS - 1)); }

// x * 2^n, for twice the range of `power_of_two`. With x near 1, only the second step can round.
INLINE real scale(real x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

// Splits a positive, finite x into 2^exponent and the result, which is in [1, 2).
INLINE real split_exponent(real x, int *exponent) {
  int is_subnormal = x < SMALLEST_NORMAL;
  real_bits bits = to_bits(is_subnormal ? x * power_of_two(DIGITS) : x);
  *exponent = (int)(bits >> (DIGITS - 1)) - LARGEST_EXPONENT - (is_subnormal ? DIGITS : 0);
  return from_bits((bits & (((real_bits)1 << (DIGITS - 1)) - 1)) | to_bits(1));
}

// For a positive, finite x.
INLINE int exponent_of(real x) {
  int exponent;
  split_exponent(x, &exponent);
  return exponent;
}
