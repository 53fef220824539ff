// An array's reduction is reproducible too, and takes memory for the blocks that there are.
// flags: -freproducible-reductions
#include <assert.h>
#include <stdlib.h>
#include <string.h>

static float *histogram(int threads, int bins, int trips) {
  float *sums = calloc(bins, sizeof *sums);
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(+ : sums[0:bins])
  for (int i = 0; i < trips; i++) sums[i % 3] += (1 << i % 21) / (i + 1.0f);
  return sums;
}

int main(void) {
  assert(memcmp(histogram(1, 3, 200000), histogram(5, 3, 200000), 3 * sizeof(float)) == 0);
  assert(histogram(2, 4000000, 3)[1] == 1);
}
