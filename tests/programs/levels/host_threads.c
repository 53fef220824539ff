// Whichever level a region has enough of, it keeps all the host's threads busy.
// env: GANTRY_DEVICE=host OMP_NUM_THREADS=4
// flags: -Wno-host-only-region
#include <assert.h>
#include <pthread.h>

enum { N = 64, THREADS = 4 };

static pthread_t runners[N];

static int count_runners(void) {
  int count = 0;
  for (int i = 0; i < N; i++) {
    int first = 0;
    while (runners[first] != runners[i]) first++;
    count += first == i;
  }
  return count;
}

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define COUNT(expected, rows, region, outer, inner) \
  PRAGMA(acc region copyout(runners)) PRAGMA(acc loop outer) for (int i = 0; i < rows; i++) \
    PRAGMA(acc loop inner) for (int j = 0; j < N / rows; j++) runners[i * (N / rows) + j] = pthread_self(); \
  assert(count_runners() == expected)

int main(void) {
  COUNT(THREADS, 8, parallel, gang, vector);
  COUNT(THREADS, 8, parallel, gang worker, vector);
  COUNT(THREADS, 8, parallel num_gangs(2), gang, seq);
  COUNT(THREADS, 8, parallel num_gangs(1000000), gang, worker);
  COUNT(THREADS, 8, parallel num_gangs(1), gang worker, vector);
  COUNT(THREADS, 8, parallel, worker, vector);
  COUNT(THREADS, 1, parallel, seq, vector);
  COUNT(THREADS, 2, parallel, gang, vector);
  COUNT(THREADS, 8, kernels, independent, independent);
  COUNT(THREADS, 8, kernels, independent worker, seq);
  COUNT(THREADS, 1, kernels, seq, independent);
  COUNT(1, 8, serial, gang, vector);
}
