// `thread_limit` on `target`, and `scope` and `copyprivate` on a device.
#include <assert.h>
#include <omp.h>

int main(void) {
  int limit = 3, threads = 0, sum = 0, agreed = 0;
#pragma omp target thread_limit(limit) map(threads, sum, agreed)
#pragma omp parallel num_threads(8)
  {
    for (int round = 0; round < 3; round++) {
      int value;
#pragma omp single copyprivate(value)
      value = threads = omp_get_num_threads();
#pragma omp atomic
      agreed += value;
    }
#pragma omp scope reduction(+ : sum)
    sum += 2;
  }
  assert(threads == 3 && agreed == 27 && sum == 6);

#pragma omp target parallel thread_limit(2) num_threads(8) map(threads)
#pragma omp master
  threads = omp_get_num_threads();
  assert(threads == 2);

#pragma omp target thread_limit(limit + 1) map(threads)
#pragma omp teams num_teams(1)
#pragma omp parallel num_threads(8)
#pragma omp master
  threads = omp_get_num_threads();
  assert(threads == 4);
}
