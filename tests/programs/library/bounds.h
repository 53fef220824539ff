// Runs each maths function on the device, and checks its stated bound against the host's `double` function.
// The includer defines `real`, DIGITS, LARGEST_EXPONENT, REAL(name) and HOST_ERROR(name).
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef double wide;
#define WIDE(name) name
#include "../../../midend/library/tools/cases.h"

enum { TRIALS = 2000 };

#define CHECK(name, arity, bound, low, high, ...)                                               \
  static int check_##name(void) {                                                               \
    real xs[TRIALS], ys[TRIALS], found[TRIALS];                                                 \
    for (int i = 0; i < TRIALS; i++) choose_arguments(#name, arity, i, low, high, xs + i, ys + i); \
    _Pragma("omp target teams distribute parallel for map(to : xs, ys) map(from : found)")      \
    for (int i = 0; i < TRIALS; i++) {                                                          \
      real x = xs[i], y = ys[i];                                                                \
      found[i] = REAL(name)(__VA_ARGS__);                                                       \
    }                                                                                           \
    for (int i = 0; i < TRIALS; i++) {                                                          \
      real x = xs[i], y = ys[i];                                                                \
      double error = error_in_ulp(#name, x, found[i], name(__VA_ARGS__));                       \
      if (error <= (bound == 0 ? 0 : bound + HOST_ERROR(#name))) continue;                      \
      printf("%s is %a at %a, %a: off by %g ulp\n", #name, found[i], x, y, error);              \
      return 1;                                                                                 \
    }                                                                                           \
    return 0;                                                                                   \
  }
#define CHECK_ONE(name, bound, low, high) CHECK(name, 1, bound, low, high, x)
#define CHECK_TWO(name, bound, low, high) CHECK(name, 2, bound, low, high, x, y)
FUNCTIONS(CHECK_ONE, CHECK_TWO)

#define ADD_FAILURE(name, ...) failures += check_##name();

int main(void) {
  int failures = 0;
  FUNCTIONS(ADD_FAILURE, ADD_FAILURE)
  return failures;
}
