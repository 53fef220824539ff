// Strict divisions, nests of other shapes, the combined forms, and reductions of sections.
#include <assert.h>

static long total;

static void contribute(int amount) {
#pragma omp task in_reduction(+ : total)
  total += amount;
}

int main(void) {
  int position[22], step = 0, both = 100, i, j, n = 0, bins[6] = {0}, *view = bins;
  long sum = 0;
#pragma omp parallel masked taskloop num_threads(3) grainsize(strict : 4) firstprivate(step)
  for (int k = 0; k < 22; k++) position[k] = step++;
  for (int k = 0; k < 22; k++) assert(position[k] == k % 4);

#pragma omp parallel master taskloop num_threads(3) num_tasks(strict : 22) firstprivate(both) lastprivate(both)
  for (int k = 0; k < 22; k++) position[k] = both += k;
  for (int k = 0; k < 22; k++) assert(position[k] == 100 + k);
  assert(both == 121);

#pragma omp parallel masked taskloop simd num_threads(3) collapse(2) num_tasks(7) reduction(+ : sum)
  for (i = 0; i < 10; i++)
    for (j = i; j < 10; j++) sum += i * 10 + j;
  assert(sum == 1980 && i == 10 && j == 10);

#pragma omp taskloop lastprivate(i)
  for (i = 5; i < n; i++) assert(0);
  assert(i == 5);

#pragma omp parallel num_threads(4)
#pragma omp single
  {
#pragma omp taskloop reduction(+ : view[1 : 4]) grainsize(3)
#pragma omp tile sizes(4)
    for (int k = 0; k < 40; k++) {
      view[1 + k % 4]++;
#pragma omp task in_reduction(+ : view[1 : 4])
      view[4] += 2;
    }
#pragma omp taskgroup task_reduction(+ : bins[2 : 2])
#pragma omp taskloop simd in_reduction(+ : bins[2 : 2]) nogroup
    for (int k = 0; k < 40; k++) bins[2 + k % 2]++;
  }
  assert(!bins[0] && bins[1] == 10 && bins[2] == 30 && bins[3] == 30 && bins[4] == 90 && !bins[5]);

#pragma omp parallel for num_threads(3) reduction(task, + : total)
  for (int k = 1; k <= 10; k++) {
    total += 100;
    contribute(k);
  }
  assert(total == 1055);
  return 0;
}
