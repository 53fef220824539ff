// One float sum has one bit pattern, whatever the threads, schedule, optimisation level or device.
// The expected value comes from a sequential copy of the tree that the manual describes.
// flags: -freproducible-reductions
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { MOST = 150000 };
static float values[MOST];
static int failures;

static float fold(float *entries, long count) {
  for (; count > 1; count -= count / 2)
    for (long k = 0; k < count / 2; k++) entries[k] += entries[count - count / 2 + k];
  return entries[0];
}

static float by_the_manual(long n) {
  long size = (n + 63) / 64 < 2048 ? (n + 63) / 64 : 2048, blocks = 0;
  float sums[1024];
  for (long first = 0; first < n; first += size) {
    float lanes[32] = {0};
    long length = n - first < size ? n - first : size;
    for (long k = 0; k < length; k++) lanes[k % 32] += values[first + k];
    sums[blocks++] = fold(lanes, length < 32 ? length : 32);
  }
  return n ? 0.5f + fold(sums, blocks) : 0.5f;
}

static void check(const char *how, long n, float sum) {
  float expected = by_the_manual(n);
  if (memcmp(&sum, &expected, sizeof sum) == 0) return;
  printf("%s over %ld values gives %a, not %a\n", how, n, sum, expected);
  failures++;
}

int main(void) {
  for (int i = 0; i < MOST; i++) values[i] = (i % 2 ? -1.0f : 1.1f) * (1 << i % 23) / (i % 97 + 1);
  const long sizes[] = {0, 1, 50, 1000, 4100, MOST};
  for (int s = 0; s < 6; s++) {
    long n = sizes[s];
    float sum;
    for (int threads = 1; threads <= 5; threads++) {
      sum = 0.5f;
#pragma omp parallel for num_threads(threads) schedule(static) reduction(+ : sum)
      for (long i = 0; i < n; i++) sum += values[i];
      check("static", n, sum);

      sum = 0.5f;
#pragma omp parallel for simd num_threads(threads) schedule(dynamic, 7) reduction(+ : sum)
      for (long i = 0; i < n; i++) sum += values[i];
      check("dynamic", n, sum);

      sum = 0.5f;
#pragma omp teams distribute parallel for num_teams(3) num_threads(threads) reduction(+ : sum)
      for (long i = 0; i < n; i++) sum += values[i];
      check("teams", n, sum);
    }
    sum = 0.5f;
#pragma omp target teams distribute parallel for map(to : values[0:n]) reduction(+ : sum)
    for (long i = 0; i < n; i++) sum += values[i];
    check("target", n, sum);

    sum = 0.5f;
#pragma omp target parallel for num_threads(45) map(to : values[0:n]) reduction(+ : sum)
    for (long i = 0; i < n; i++) sum += values[i];
    check("one block", n, sum);
  }

  float sum = 0.5f;
#pragma omp parallel for collapse(2) schedule(guided) reduction(+ : sum)
  for (int i = 0; i < 100; i++)
    for (int j = 0; j < 41; j++) sum += values[41 * i + j];
  check("collapsed", 4100, sum);
  return failures;
}
