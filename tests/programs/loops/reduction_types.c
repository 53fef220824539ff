// Every operator on every arithmetic type gives what the sequential loop gives, with more threads than iterations too.
#include <complex.h>
#include <stdio.h>

#define PRAGMA(text) _Pragma(#text)
#define TRY(type, op, start, update)                                         \
  for (int n = 0; n < 40; n += 3) {                                          \
    type x = start, expected;                                                \
    for (int i = 0; i < n; i++) update;                                      \
    expected = x, x = start;                                                 \
    PRAGMA(omp parallel for num_threads(5) reduction(op : x))                \
    for (int i = 0; i < n; i++) update;                                      \
    if (x != expected) failures += printf("%s %s %d\n", #type, #op, n) > 0;  \
  }
#define ARITHMETIC(type)                     \
  TRY(type, +, 3, x += i % 4)                \
  TRY(type, -, 100, x -= -(i % 3))          \
  TRY(type, *, 3, x *= i % 16 ? 1 : 2)       \
  TRY(type, &&, 1, x = x && i != 20)         \
  TRY(type, ||, 0, x = x || i == 20)
#define REAL(type)                                                   \
  ARITHMETIC(type)                                                   \
  TRY(type, min, 120, if ((type)(110 - i) < x) x = 110 - i)          \
  TRY(type, max, -120, if ((type)(i - 110) > x) x = i - 110)
#define INTEGER(type)                        \
  REAL(type)                                 \
  TRY(type, &, -1, x &= ~(1 << i % 5))       \
  TRY(type, |, 0, x |= 1 << i % 7)           \
  TRY(type, ^, 5, x ^= (type)(i * 3))

int main(void) {
  int failures = 0;
  INTEGER(_Bool) INTEGER(char) INTEGER(unsigned char) INTEGER(short) INTEGER(unsigned short)
  INTEGER(int) INTEGER(unsigned) INTEGER(long) INTEGER(unsigned long long)
  REAL(float) REAL(double)
  ARITHMETIC(float complex) ARITHMETIC(double complex)
  TRY(double complex, *, 1, x *= i % 5 ? 1 : 1 + I)
  return failures;
}
