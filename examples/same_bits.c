// Floating-point addition is not associative, so a parallel sum changes with the number of threads.
// With the flag, every line shows the same bits.
//
//   gantry run examples/same_bits.c
//   gantry run -freproducible-reductions examples/same_bits.c
#include <stdio.h>

enum { N = 100000 };

int main(void) {
  static float values[N];
  for (int i = 0; i < N; i++) values[i] = (i % 2 ? -1.0f : 1.1f) * (1 << i % 19) / (i % 97 + 1);

  for (int threads = 1; threads <= 5; threads++) {
    float sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += values[i];
    printf("%d threads: %a\n", threads, sum);
  }

  float sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += values[i];
  printf("device:    %a\n", sum);
  return 0;
}
