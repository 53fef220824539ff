// An `if` that applies to several parts of a directive is evaluated once.
#include <assert.h>

static int calls;
static int yes(void) { return ++calls; }

int main(void) {
  int a[8];
#pragma omp parallel for simd if(yes()) num_threads(2)
  for (int i = 0; i < 8; i++) a[i] = i;
  assert(calls == 1);
#pragma omp target parallel for simd if(yes()) map(a)
  for (int i = 0; i < 8; i++) a[i] += i;
  assert(calls == 2);
#pragma omp simd if(yes())
  for (int i = 0; i < 8; i++) a[i] += i;
  assert(calls == 3 && a[7] == 21);
#pragma omp parallel master taskloop simd if(yes())
  for (int i = 0; i < 8; i++) a[i] += i;
  assert(calls == 4 && a[7] == 28);
}
