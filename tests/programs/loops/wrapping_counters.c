// With `!=`, an unsigned or narrow counter may wrap around, and the direction may be known only at run time.
#include <assert.h>
#include <stddef.h>

int main(void) {
  long sum = 0;
  unsigned char byte;
#pragma omp parallel for reduction(+ : sum) lastprivate(byte)
  for (byte = 250; byte != 3; byte++) sum += byte;
  assert(sum == 250 + 251 + 252 + 253 + 254 + 255 + 0 + 1 + 2 && byte == 3);

  sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (size_t i = 4; i != (size_t)-1; i += -1) sum += i + 1;
  assert(sum == 15);

  for (int step = -1; step <= 1; step += 2) {
    sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i != 5 * step; i += step) sum += i;
    assert(sum == 10 * step);
  }
}
