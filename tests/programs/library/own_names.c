// The program's own definitions win, and the library does not see them. Its functions have addresses, too.
double expm1(double), log(double), cbrt(double);

static double exp(double x) { return x + 1; }
static double fma(double a, double b, double c) { return a + b + c; }
static const int TWO_OVER_PI_WORDS[] = {1, 2};

int main(void) {
  double own, library, through[3];
#pragma omp target map(from : own, library, through)
  {
    own = exp(fma(1, 2, 3)) + TWO_OVER_PI_WORDS[(int)__builtin_cos(0)];
    library = expm1(100);
    double (*functions[])(double) = {log, cbrt, exp};
    for (int i = 0; i < 3; i++) through[i] = functions[i](8);
  }
  int is_right = own == 9 && library > 2.68e43 && library < 2.69e43;
  return !(is_right && through[0] > 2.079 && through[0] < 2.08 && through[1] == 2 && through[2] == 9);
}
