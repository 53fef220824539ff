// OpenMP 5.2's forms of `doacross` and `linear`.
#include <assert.h>

int main(void) {
  unsigned hash = 0, expected = 0;
#pragma omp parallel for ordered(1) num_threads(4) schedule(static, 1)
  for (int i = 90; i > 0; i -= 3) {
#pragma omp ordered doacross(sink : omp_cur_iteration - 1)
    hash = 31 * hash + i;
#pragma omp ordered doacross(source : omp_cur_iteration)
  }
  for (int i = 90; i > 0; i -= 3) expected = 31 * expected + i;
  assert(hash == expected);

  int ticket = 1, seen[10];
#pragma omp parallel for num_threads(3) linear(ticket : val, step(3))
  for (int i = 0; i < 10; i++) seen[i] = ticket, ticket += 3;
  assert(seen[9] == 28 && ticket == 31);
}
