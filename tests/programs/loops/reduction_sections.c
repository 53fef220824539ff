// Reductions over arrays, variable-length arrays, sections of both and sections behind pointers.
#include <assert.h>

typedef struct { int low, high; } Range;
#pragma omp declare reduction(hull : Range : omp_out.low = omp_in.low < omp_out.low ? omp_in.low : omp_out.low, \
    omp_out.high = omp_in.high > omp_out.high ? omp_in.high : omp_out.high) initializer(omp_priv = {1000, -1000})

static long global[6] = {1, 1, 1, 1, 1, 1};

static void orphan(int n, double *sums, char flags[n][3]) {
#pragma omp for reduction(+ : sums[1:n]) reduction(| : flags[1:n - 1][0:3]) nowait
  for (int i = 0; i < 60; i++) {
    sums[1 + i % n] += 0.5;
    flags[1 + i % (n - 1)][i % 3] |= 1 << i % 2;
  }
}

int main(void) {
  int n = 4, grid[n][2];
  Range ranges[2] = {{5, 5}, {5, 5}};
  for (int i = 0; i < n; i++) grid[i][0] = grid[i][1] = i;
#pragma omp parallel for num_threads(7) reduction(+ : grid, global[2:3]) reduction(hull : ranges)
  for (int i = 0; i < 24; i++) {
    grid[i % n][1] += i;
    global[2 + i % 3]++;
    if (i < ranges[i % 2].low) ranges[i % 2].low = i;
    if (i > ranges[i % 2].high) ranges[i % 2].high = i;
  }
  assert(grid[0][0] == 0 && grid[0][1] == 60 && grid[3][0] == 3 && grid[3][1] == 81);
  assert(global[1] == 1 && global[2] == 9 && global[4] == 9 && global[5] == 1);
  assert(ranges[0].low == 0 && ranges[0].high == 22 && ranges[1].low == 1 && ranges[1].high == 23);

  double sums[6] = {0};
  char flags[4][3] = {{0}};
#pragma omp parallel num_threads(3)
  for (int round = 0; round < 100; round++) orphan(n, sums, flags);
  assert(sums[0] == 0 && sums[1] == 750 && sums[4] == 750 && sums[5] == 0);
  assert(flags[0][0] == 0 && flags[1][0] == 3 && flags[1][1] == 0 && flags[3][2] == 3);
}
