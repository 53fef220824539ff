// What the test on the software GPU and the native measurement share: the stated bounds, the arguments, and how an
// error is counted. The includer defines `real`, DIGITS and LARGEST_EXPONENT, and the more precise type `wide`.
// WIDE(name) is the host's function for that type.

// Rows of name, bound in ulp, and the range in which the function does most of its work.
#define FUNCTIONS(ONE, TWO)                                                                                   \
  ONE(sin, 1, -10, 10) ONE(cos, 1, -10, 10) ONE(tan, 1, -10, 10)                                              \
  ONE(asin, 1, -1, 1) ONE(acos, 1, -1, 1) ONE(atan, 1, -4, 4) TWO(atan2, 1, -4, 4)                            \
  ONE(sinh, 1, -4, 4) ONE(cosh, 1, -4, 4) ONE(tanh, 1, -4, 4)                                                 \
  ONE(asinh, 1, -4, 4) ONE(acosh, 1, 1, 4) ONE(atanh, 1, -1, 1)                                               \
  ONE(exp, 1, -0.75 * LARGEST_EXPONENT - 20, 0.7 * LARGEST_EXPONENT)                                          \
  ONE(exp2, 1, -LARGEST_EXPONENT - DIGITS, LARGEST_EXPONENT + 2) ONE(expm1, 1, -2, 2)                         \
  ONE(log, 1, 0, 4) ONE(log2, 1, 0, 4) ONE(log10, 1, 0, 4) ONE(log1p, 1, -1, 3)                               \
  TWO(pow, 1, 0, 4) ONE(cbrt, 1, -8, 8) TWO(hypot, 1, -4, 4)                                                  \
  ONE(erf, 2, -4, 4) ONE(erfc, 3, -2, 28) ONE(tgamma, 2, -190, 175) ONE(lgamma, 2, -20, 20)                   \
  TWO(fmod, 0, -100, 100) TWO(remainder, 0, -100, 100) ONE(round, 0, -100, 100) ONE(logb, 0, -4, 4)

static unsigned long random_state = 0x9e3779b97f4a7c15;

static unsigned long random_bits(void) {
  random_state ^= random_state << 13, random_state ^= random_state >> 7;
  return random_state ^= random_state << 17;
}

static double random_between(double low, double high) { return low + (high - low) * (random_bits() >> 11) * 0x1p-53; }

// Of either sign, with every exponent in the range as likely as the others.
static double random_magnitude(int lowest, int highest) {
  double significand = random_bits() & 1 ? random_between(1, 2) : -random_between(1, 2);
  return WIDE(ldexp)(significand, lowest + (int)(random_bits() % (highest - lowest + 1)));
}

static real random_argument(double low, double high) {
  switch (random_bits() % 8) {
  case 0: return random_magnitude(1 - LARGEST_EXPONENT - DIGITS, LARGEST_EXPONENT);
  case 1: return random_magnitude(-DIGITS, DIGITS);
  case 2: return random_magnitude(-4, 10);
  // Near integers and near multiples of pi/2 lie the zeros and the poles.
  case 3: return (int)random_between(-12, 12) + random_magnitude(-DIGITS, -1);
  case 4: return (long)random_magnitude(0, 32) * 1.5707963267948966;
  default: return random_between(low, high);
  }
}

// A power is hardest where it is about to overflow or vanish.
static real random_exponent_for(real base) {
  double exponent = random_between(-LARGEST_EXPONENT - DIGITS, LARGEST_EXPONENT) / WIDE(log2)(__builtin_fabs(base));
  return base < 0 ? __builtin_trunc(exponent) : exponent;
}

#define SMALLEST (DIGITS > 24 ? 0x1p-1074 : 0x1p-149)
#define LARGEST (DIGITS > 24 ? 0x1.fffffffffffffp1023 : 0x1.fffffep127)

// The argument that comes closest to a multiple of pi/2. glibc's `double` cos is 8 ulp off there, so it cannot judge.
#define HARDEST_ANGLE (DIGITS == 24 ? 16367173 * 0x1p72 : sizeof(wide) > sizeof(real) ? 6381956970095103 * 0x1p797 : 1e22)

// Each also stands for its negation.
static const double SPECIAL[] = {0, SMALLEST, 0.5, 1, 1.5, 2, 2.5, 3, 1e30, LARGEST, __builtin_inf(), __builtin_nan(""),
                                 HARDEST_ANGLE};
enum { SPECIALS = 2 * sizeof SPECIAL / sizeof *SPECIAL };

static real special_argument(int index) { return index % 2 ? -SPECIAL[index / 2] : SPECIAL[index / 2]; }

// The arguments of one trial. The first ones are all combinations of the special values.
static void choose_arguments(const char *name, int arity, int trial, double low, double high, real *x, real *y) {
  if (trial < (arity == 1 ? SPECIALS : SPECIALS * SPECIALS)) {
    *x = special_argument(trial % SPECIALS), *y = special_argument(trial / SPECIALS);
    return;
  }
  *x = random_argument(low, high);
  *y = trial % 2 && __builtin_strcmp(name, "pow") == 0 ? random_exponent_for(*x) : random_argument(low, high);
}

// The error in ulp. It is infinite if a NaN, an infinity or a sign is not as it should be.
static double error_in_ulp(const char *name, real x, real found, wide expected) {
  real nearest = expected;
  if (nearest != nearest || found != found) return nearest != nearest && found != found ? 0 : __builtin_inf();
  int same_sign = __builtin_copysign(1, nearest) == __builtin_copysign(1, found);
  if (__builtin_isinf(found) || __builtin_isinf(nearest) || expected == 0)
    return found == nearest && same_sign ? 0 : __builtin_inf();
  int exponent = WIDE(ilogb)(nearest);
  // Rounding may have carried into the next power of two.
  if (nearest != 0 && (expected < 0 ? -expected : expected) < WIDE(ldexp)(1, exponent)) exponent--;
  if (exponent < 1 - LARGEST_EXPONENT) exponent = 1 - LARGEST_EXPONENT;
  // Around its zeros at negative arguments, the error of lgamma is absolute.
  if (exponent < 0 && x < -2 && __builtin_strcmp(name, "lgamma") == 0) exponent = 0;
  else if (!same_sign) return __builtin_inf();
  return __builtin_fabs((found - expected) / WIDE(ldexp)(1, exponent - (DIGITS - 1)));
}
