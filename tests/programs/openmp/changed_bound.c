// A loop's iterations are counted before it starts, so assigning its bound inside is only worth a warning.
#include <assert.h>

int main(void) {
  int n = 10, count = 0;
#pragma omp parallel for firstprivate(n) reduction(+ : count) num_threads(2)
  for (int i = 0; i < n; i++) n = 0, count++;
  assert(count == 10);
}
