// Prints each function's largest error, measured natively against the C library's `long double` functions.
//
//     gcc -O2 -mfma -ffp-contract=off -fno-builtin [-DSINGLE] measure.c -lm -o measure && ./measure TRIALS
#include <stdio.h>
#include <stdlib.h>

#include "../error_function.c"
#include "../exact.c"
#include "../gamma.c"
#include "../hyperbolic.c"
#include "../inverse_trigonometric.c"
#include "../power.c"

typedef long double wide;
#define WIDE(name) __builtin_##name##l
#include "cases.h"

#define MEASURE(name, arity, bound, low, high, ...)                                           \
  {                                                                                           \
    double worst = 0;                                                                         \
    real x, y, worst_x = 0, worst_y = 0;                                                      \
    for (int trial = 0; trial < trials; trial++) {                                            \
      choose_arguments(#name, arity, trial, low, high, &x, &y);                               \
      double error = error_in_ulp(#name, x, name(__VA_ARGS__), WIDE(name)(__VA_ARGS__)); \
      if (error > worst) worst = error, worst_x = x, worst_y = y;                             \
    }                                                                                         \
    printf(arity == 1 ? "%-10s %.3f at %a\n" : "%-10s %.3f at %a, %a\n", #name, worst, worst_x, worst_y); \
    failures += worst > bound;                                                                \
  }
#define MEASURE_ONE(name, bound, low, high) MEASURE(name, 1, bound, low, high, x)
#define MEASURE_TWO(name, bound, low, high) MEASURE(name, 2, bound, low, high, x, y)

int main(int argc, char **argv) {
  int trials = argc > 1 ? atoi(argv[1]) : 1000000, failures = 0;
  FUNCTIONS(MEASURE_ONE, MEASURE_TWO)
  return failures != 0;
}
