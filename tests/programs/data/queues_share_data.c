// Queues that do not wait for each other attach one pointer, copy one array in turn, and free what another reads.
#include <assert.h>
#include <openacc.h>

enum { N = 2000 };
struct Holder { int *cells; };
static int cells[N], weights[N], sums[2];

int main(void) {
  struct Holder holder = {cells};
#pragma acc enter data copyin(holder)
  for (int round = 0; round < 20; round++) {
#pragma acc parallel loop copy(holder.cells[0:N]) async(round % 2)
    for (int i = 0; i < N; i++) holder.cells[i] += i;
  }
#pragma acc exit data delete(holder) wait
  assert(cells[N - 1] == 20 * (N - 1));

  weights[N - 1] = 3;
#pragma acc enter data copyin(weights, sums)
#pragma acc serial present(weights, sums) async(1)
  for (int i = 0; i < 20 * N; i++) sums[0] += weights[i % N];
#pragma acc exit data delete(weights) async(2)
#pragma acc exit data copyout(sums) async(1)
#pragma acc wait(1, 2)
  assert(sums[0] == 60 && acc_async_test_all());
  return 0;
}
