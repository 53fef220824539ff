// The functions whose result the standard fixes must give the host's very bits. sincos must agree with sin and cos.
#define _GNU_SOURCE
#include <limits.h>
#include <math.h>
#include <stdio.h>

static const double MAGNITUDES[] = {0,   0x1p-1074, 0x1.8p-1060, 0x1p-149, 0x1.8p-140, 0x1.fffffffffffffp-2, 0x1.fffffep-2,
                                    0.5, 0.1,       1,           2.5,      3.5,        8388609,              0x1p52 + 1,
                                    3e38, 1.7e308,  INFINITY,    NAN};
static const int SHIFTS[] = {0, 1, -1, 30, -127, -149, -150, 277, -1023, -1074, -1075, 2097, -2098, INT_MAX, INT_MIN};
enum { VALUES = 2 * sizeof MAGNITUDES / sizeof *MAGNITUDES, RESULTS = 16 };

static double value(int index) { return index % 2 ? -MAGNITUDES[index / 2] : MAGNITUDES[index / 2]; }

static int same(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

#define EVALUATE(real, f)                                                                     \
  static void evaluate##f(int trial, double *out) {                                           \
    real x = value(trial % VALUES), y = value(trial / VALUES), whole, sine, cosine;           \
    real in_range = fabs(x) < 0x1p62 ? x : 0;                                                 \
    int shift = SHIFTS[trial / VALUES % (sizeof SHIFTS / sizeof *SHIFTS)], exponent;          \
    *out++ = ldexp##f(x, shift), *out++ = scalbn##f(x, shift), *out++ = ilogb##f(x);          \
    *out++ = frexp##f(x, &exponent), *out++ = exponent;                                       \
    *out++ = modf##f(x, &whole), *out++ = whole;                                              \
    *out++ = lround##f(in_range), *out++ = llround##f(in_range);                              \
    *out++ = lrint##f(in_range), *out++ = llrint##f(in_range), *out++ = nearbyint##f(x);      \
    *out++ = fdim##f(x, y), *out++ = nextafter##f(x, y), *out++ = fma##f(x, y, -(x * y));     \
    sincos##f(x, &sine, &cosine);                                                             \
    *out++ = same(sine, sin##f(x)) && same(cosine, cos##f(x));                                \
  }
EVALUATE(double, )
EVALUATE(float, f)

int main(void) {
  static double found[VALUES * VALUES][2 * RESULTS];
#pragma omp target teams distribute parallel for map(from : found)
  for (int trial = 0; trial < VALUES * VALUES; trial++) evaluate(trial, found[trial]), evaluatef(trial, found[trial] + RESULTS);

  for (int trial = 0; trial < VALUES * VALUES; trial++) {
    double expected[2 * RESULTS];
    evaluate(trial, expected), evaluatef(trial, expected + RESULTS);
    for (int i = 0; i < 2 * RESULTS; i++) {
      if (same(found[trial][i], expected[i])) continue;
      printf("result %d of trial %d is %a, not %a\n", i, trial, found[trial][i], expected[i]);
      return 1;
    }
  }
  return 0;
}
