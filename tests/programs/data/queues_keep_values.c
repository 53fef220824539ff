// Queued work keeps the values that it was given, and finishes before the program ends.
#include <assert.h>
#include <stdio.h>

static void add(long *totals, int n, int step) {
  int weights[2] = {step, 1};
#pragma acc parallel loop async(step % 3) firstprivate(weights) present(totals[0:n])
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    totals[i] += weights[0] * weights[1];
  }
}

int main(void) {
  long totals[8] = {0};
#pragma acc data copy(totals)
  for (int step = 1; step <= 60; step++) add(totals, 8, step);
  assert(totals[0] == 1830 && totals[7] == 1830);
#pragma acc serial async
  printf("printed with no wait\n");
  return 0;
}
