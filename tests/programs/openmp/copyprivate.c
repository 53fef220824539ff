// `copyprivate` hands scalars, aggregates, variable-length arrays and threadprivate variables to the whole team.
#include <assert.h>
#include <omp.h>

struct pair { char tag; double value; };
static int own = -1;
#pragma omp threadprivate(own)

static int orphaned(int n) {
  int row[n];
#pragma omp single copyprivate(row)
  for (int i = 0; i < n; i++) row[i] = i * i;
  return row[n - 1];
}

int main(void) {
#pragma omp parallel num_threads(4)
  for (int round = 0; round < 50; round++) {
    char small;
    struct pair pair;
#pragma omp single copyprivate(small, pair) copyprivate(own)
    small = round, pair = (struct pair){'p', round / 2.0}, own = 3 * round;
    assert(small == round && pair.tag == 'p' && pair.value == round / 2.0 && own == 3 * round);
    assert(orphaned(round + 1) == round * round);
  }
  assert(orphaned(4) == 9);

  // Each thread finds its own value again in the next region, until `copyin` replaces it.
#pragma omp parallel num_threads(4)
  own = 10 + omp_get_thread_num();
#pragma omp parallel num_threads(4)
  assert(own == 10 + omp_get_thread_num());
#pragma omp parallel num_threads(4) copyin(own)
  assert(own == 10);
}
