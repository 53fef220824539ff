// Cancelling a region frees the threads that wait for the cancelling one, and the next region starts afresh.
// env: OMP_CANCELLATION=true
#include <assert.h>
#include <omp.h>

static long sum;

static void orphaned(void) {
#pragma omp for reduction(+ : sum) schedule(dynamic) nowait
  for (int i = 0; i < 100; i++) sum += i;
#pragma omp for reduction(+ : sum)
  for (int i = 0; i < 100; i++) sum += i;
}

int main(void) {
  for (int round = 0; round < 20; round++) {
    int before = 0, after = 0, threads = 0;
    sum = 0;
#pragma omp parallel num_threads(4) reduction(+ : threads)
    {
      int scratch[round + 1];
      scratch[round] = threads++;
#pragma omp barrier
#pragma omp atomic
      before++;
#pragma omp cancel parallel if (round % 2 && omp_get_thread_num() == round / 2 % 4)
      orphaned();
#pragma omp barrier
#pragma omp atomic
      after += 1 + scratch[round];
    }
    assert(before == 4 && (round % 2 ? after == 0 : after == 4 && sum == 9900 && threads == 4));
  }

  // The loops are far too long to run to their ends.
  for (int round = 0; round < 2; round++) {
    int count = 0;
#pragma omp parallel for num_threads(3)
    for (long i = 0; i < 1L << 60; i++) {
#pragma omp cancel for if (i == 1000)
    }
#pragma omp parallel for num_threads(3) reduction(+ : count)
    for (int i = 0; i < 30; i++) {
#pragma omp cancellation point for
      count++;
    }
    assert(count == 30);
  }
#pragma omp parallel masked taskloop num_threads(2) num_tasks(9)
  for (long i = 0; i < 1L << 60; i++) {
#pragma omp cancel taskgroup if (i % 1000 == 999)
  }
  return 0;
}
