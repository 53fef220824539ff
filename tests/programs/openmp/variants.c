// `declare variant` and `metadirective` choose by the constructs around, the device and the user's conditions.
#include <assert.h>
#include <omp.h>

static int in_parallel(void) { return 1; }
static int in_loop(void) { return 2; }
static int elsewhere(void) { return -1; }
#pragma omp declare variant(in_parallel) match(construct={parallel})
#pragma omp declare variant(in_loop) match(construct={parallel, for})
#pragma omp declare variant(elsewhere) match(implementation={vendor(score(99): cray)})
static int place(void) { return 0; }

static int side(int x) { return x; }
#pragma omp begin declare variant match(device={kind(nohost)})
static int side(int x) { return 10 * x; }
#pragma omp end declare variant
#pragma omp begin declare variant match(device={arch("amdgcn")})
static int side(int x) { return what_we_lack(x, undeclared); }
#pragma omp end declare variant
static int indirectly(int *x) { return side(++*x); }

static int count_threads(int wanted) {
  int threads = 0;
#pragma omp metadirective when(user={condition(wanted > 1)}: parallel num_threads(wanted) reduction(+: threads)) \
    when(user={condition(score(5): wanted > 3)}: parallel num_threads(3) reduction(+: threads)) otherwise()
  threads++;
  return threads;
}

int main(void) {
  assert(place() == 0);
#pragma omp parallel num_threads(2)
  {
    assert(place() == 1);
#pragma omp for
    for (int i = 0; i < 2; i++) assert(place() == 2);
  }

  int x = 1, result, sum = 0;
  assert(indirectly(&x) == 2);
#pragma omp target map(x, result)
  result = indirectly(&x);
  assert(x == 3 && result == 30);

  assert(count_threads(1) == 1 && count_threads(2) == 2 && count_threads(5) == 3);
#pragma omp target map(sum)
#pragma omp metadirective when(device={arch(nvptx)}: teams loop reduction(+: sum)) default(nothing)
  for (int i = 0; i < 10; i++) sum += i;
  assert(sum == 45);
}
