// Reductions on regions, on loops of each level, and across several loops.
// env: GANTRY_SIM_SEED=7
#include <assert.h>

enum { N = 6, M = 50 };

static void on_the_region(int gangs) {
  int count = 1, sum = 2;
#pragma acc parallel num_gangs(gangs) reduction(+ : count, sum)
  {
    count++;
#pragma acc loop gang vector
    for (int i = 0; i < M; i++) sum += i;
  }
  assert(count == 1 + gangs && sum == 2 + M * (M - 1) / 2);
}

// Gangs cannot wait for one another, so each adds its share of each round by itself.
static void repeated(void) {
  long sum = 0;
#pragma acc parallel num_gangs(20) num_workers(2) copy(sum)
  for (int round = 0; round < 3; round++) {
#pragma acc loop gang worker reduction(+ : sum)
    for (int i = 0; i < M; i++) sum += i;
#pragma acc loop gang reduction(+ : sum)
    for (int i = 0; i < M; i++) sum += 1;
  }
  assert(sum == 3 * (M * (M - 1) / 2 + M));
}

static void many_gangs_with_inner_lanes(void) {
  double largest = -1;
#pragma acc parallel loop reduction(max : largest) vector_length(32)
  for (int i = 0; i < 70; i++) {
#pragma acc loop reduction(max : largest)
    for (int j = 0; j < M; j++) largest = i * j % 997 > largest ? i * j % 997 : largest;
  }
  assert(largest == 996);
}

static void sections(int *bins) {
#pragma acc parallel loop gang num_gangs(3) num_workers(2) reduction(+ : bins[1 : 3])
  for (int i = 0; i < N; i++) {
#pragma acc loop worker
    for (int j = 0; j < 3; j++) {
#pragma acc loop vector
      for (int k = 0; k < M; k++) bins[1 + k % 3]++;
    }
  }
}

static void arrays_in_a_worker(void) {
  short out[N];
#pragma acc parallel loop gang worker num_workers(4) copyout(out)
  for (int i = 0; i < N; i++) {
    short halves[2] = {1, 2};
#pragma acc loop vector reduction(+ : halves)
    for (int j = 0; j < M; j++) halves[j % 2] += i;
    out[i] = halves[0] * halves[1];
  }
  for (int i = 0; i < N; i++) assert(out[i] == (1 + 25 * i) * (2 + 25 * i));
}

int main(void) {
  on_the_region(1);
  on_the_region(11);
  repeated();
  many_gangs_with_inner_lanes();
  int bins[5] = {1, 1, 1, 1, 1};
  sections(bins);
  assert(bins[0] == 1 && bins[1] == 1 + 18 * 17 && bins[3] == 1 + 18 * 16 && bins[4] == 1);
  arrays_in_a_worker();
}
