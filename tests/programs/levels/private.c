// Each level has its own copies, which the levels below share.
// env: GANTRY_SIM_SEED=5
#include <assert.h>

enum { N = 12, M = 40 };

struct point {
  char tag;
  _Alignas(32) int x;
};

static void shared_by_lanes(void) {
  int out[N], cells[M];
  struct point point;
#pragma acc parallel loop gang worker num_gangs(2) num_workers(4) private(cells, point) copyout(out)
  for (int i = 0; i < N; i++) {
    int found = -1, *alias = &found;
    point.x = i;
#pragma acc loop vector
    for (int j = 0; j < M; j++) {
      cells[j] = point.x + j;
      if (j == 33) *alias = j;
    }
    out[i] = cells[0] + cells[M - 1] + found + (unsigned long)&point % 32;
  }
  for (int i = 0; i < N; i++) assert(out[i] == 2 * i + M - 1 + 33);
}

// These fit no block's shared memory.
static void large(void) {
  int out[N], big[20000];
#pragma acc parallel loop gang private(big) num_gangs(2) vector_length(32) copyout(out)
  for (int i = 0; i < N; i++) {
#pragma acc loop vector
    for (int j = 0; j < M; j++) big[500 * j] = i + j;
    out[i] = big[500 * (M - 1)];
  }
#pragma acc parallel loop worker num_workers(2) copy(out)
  for (int i = 0; i < N; i++) {
    int own[5000];
#pragma acc loop vector
    for (int j = 0; j < M; j++) own[100 * j] = j;
    out[i] += own[100 * (M - 1)];
  }
  for (int i = 0; i < N; i++) assert(out[i] == i + 2 * (M - 1));
}

static void kept_by_a_gang(void) {
  int out[N], kept = 7, table[2] = {1, 2};
#pragma acc parallel num_gangs(N) firstprivate(kept, table) copyout(out)
  {
#pragma acc loop gang(static : 1)
    for (int i = 0; i < N; i++) kept += i, table[1] += i;
#pragma acc loop gang(static : 1)
    for (int i = 0; i < N; i++) out[i] = kept + table[1];
  }
  for (int i = 0; i < N; i++) assert(out[i] == 9 + 2 * i && kept == 7 && table[1] == 2);
}

// No clause names `k`, `sum` or `flag`. The first two never outlive an iteration, and the last does.
static void temporaries(void) {
  int out[N][M], flags[N], i, j, k, sum, flag;
#pragma acc parallel loop gang copyout(out, flags)
  for (i = 0; i < N; i++) {
    flag = 0;
#pragma acc loop vector
    for (j = 0; j < M; j++) {
      for (sum = k = 0; k <= j; k++) sum += k;
      out[i][j] = sum;
      if (j == 3 * i + 10) flag = 1;
    }
    flags[i] = flag;
  }
  for (i = 0; i < N; i++)
    for (j = 0; j < M; j++) assert(out[i][j] == j * (j + 1) / 2 && flags[i] == (i < 10));
}

// Here the scalars are mapped, so each gets the value of the latest iteration that set it.
static void last_values(void) {
  int out[N][M], always = 0, sometimes = 0, in_tile = 0;
#pragma acc kernels loop independent gang worker(2) copyout(out)
  for (int i = 0; i < N; i++) {
    always = i;
    if (i % 5 == 0) sometimes = i, always += sometimes;
#pragma acc loop independent vector
    for (int j = 0; j < M; j++) out[i][j] = always;
  }
#pragma acc kernels loop independent gang vector tile(8, 5) copy(out)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) {
      in_tile = i + j;
      out[i][j] += in_tile;
    }
  assert(always == N - 1 && sometimes == 10 && in_tile == N + M - 2 && out[5][7] == 22);
}

int main(void) {
  last_values();
  shared_by_lanes();
  large();
  kept_by_a_gang();
  temporaries();
}
