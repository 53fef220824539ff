// A routine takes the members that its caller has left idle, whether it is inlined or not.
// env: GANTRY_SIM_SEED=9
#include <assert.h>

enum { N = 4, M = 37 };

#pragma acc routine seq
static int triangle(int n) { return n == 0 ? 0 : n + triangle(n - 1); } // recursive: triangle

#define ROUTINES(name, attribute) \
  _Pragma("acc routine vector") attribute static int name##_row(int *row) { \
    int sum = 0; \
    _Pragma("acc loop vector reduction(+ : sum)") for (int k = 0; k < M; k++) sum += row[k] += triangle(k % 4); \
    return sum; \
  } \
  _Pragma("acc routine worker") attribute static int name##_plane(int (*plane)[M]) { \
    int sum = 0; \
    _Pragma("acc loop worker reduction(+ : sum)") for (int j = 0; j < N; j++) sum += name##_row(plane[j]); \
    return sum; \
  } \
  _Pragma("acc routine gang") attribute static void name##_cube(int (*cube)[N][M], int *sums) { \
    _Pragma("acc loop gang") for (int i = 0; i < N; i++) sums[i] += name##_plane(cube[i]); \
  }

ROUTINES(near, )
ROUTINES(far, __attribute__((noinline)))

#pragma acc routine vector
static void halve(int *row, int length) {
  if (length == 0) return;
#pragma acc loop vector
  for (int k = 0; k < length; k++) row[k]++;
  halve(row, length / 2);
}

int main(void) {
  int cube[N][N][M] = {0}, sums[N] = {0}, row[200] = {0};
#pragma acc parallel num_gangs(3) num_workers(2) copy(cube, sums)
  near_cube(cube, sums);
#pragma acc parallel num_gangs(3) num_workers(2) copy(cube, sums)
  far_cube(cube, sums);
#pragma acc parallel loop gang worker num_workers(2) copy(cube, sums)
  for (int i = 0; i < N; i++) sums[i] += far_row(cube[i][0]);
#pragma acc serial copy(cube, sums)
  far_cube(cube, sums);
  near_cube(cube, sums);
  for (int i = 0; i < N; i++) assert(sums[i] == 90 * (N * (1 + 2 + 3 + 4) + 3 + 2));

#pragma acc parallel copy(row)
  halve(row, 200);
  assert(row[0] == 8 && row[2] == 7 && row[99] == 2 && row[100] == 1);
}
