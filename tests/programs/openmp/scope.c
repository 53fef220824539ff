// `scope` gives each thread copies, and its reduction is complete at its closing barrier.
#include <assert.h>

// A reduction may be declared before its type is complete.
struct total;
void add(struct total *, struct total *);
#pragma omp declare reduction(+ : struct total : add(&omp_out, &omp_in))
struct total { long count; };
void add(struct total *out, struct total *in) { out->count += in->count; }

int main(void) {
  int sum = 0, start = 5;
  struct total threads = {0};
#pragma omp parallel num_threads(3)
  {
#pragma omp scope reduction(+ : sum) firstprivate(start)
    {
      sum += start++;
#pragma omp for
      for (int i = 0; i < 10; i++) sum += i;
    }
    assert(sum == 60 && start == 5);
#pragma omp scope nowait reduction(+ : threads)
    threads.count++;
  }
  assert(threads.count == 3);
}
