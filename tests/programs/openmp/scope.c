// `scope` gives each thread copies, and its reduction is complete at its closing barrier.
#include <assert.h>

int main(void) {
  int sum = 0, start = 5, threads = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp scope reduction(+ : sum) firstprivate(start)
    {
      sum += start++;
#pragma omp for
      for (int i = 0; i < 10; i++) sum += i;
    }
    assert(sum == 60 && start == 5);
#pragma omp scope nowait
#pragma omp atomic
    threads++;
  }
  assert(threads == 3);
}
