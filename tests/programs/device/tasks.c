// Tasks inside a target region, and device directives that are tasks themselves.
#include <assert.h>
#include <omp.h>

static int fibonacci(int n) { // recursive: fibonacci
  int a, b;
  if (n < 2) return n;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static void pipeline(void) {
  int data[8] = {0}, scale = 2;
  struct { int offset[3]; } options = {{0, 0, 1}};
  omp_event_handle_t event;
#pragma omp task detach(event) depend(out : data) shared(data)
  for (int i = 0; i < 8; i++) data[i] = i;
#pragma omp target enter data map(to : data) depend(inout : data) nowait
#pragma omp target teams distribute parallel for firstprivate(options) depend(inout : data) nowait
  for (int i = 0; i < 8; i++) data[i] = data[i] * scale + options.offset[2];
#pragma omp target update from(data) depend(inout : data) nowait
  scale = options.offset[2] = 0;
  omp_fulfill_event(event);
#pragma omp target exit data map(delete : data) depend(in : data)
  assert(data[7] == 15);
}

int main(void) {
  int result = 0, sum = 0, kept = 0;
#pragma omp target map(result, sum, kept)
  {
    int local = 4;
#pragma omp task depend(out : result)
    result = fibonacci(++local);
#pragma omp taskwait
    kept = local;
#pragma omp parallel num_threads(4)
#pragma omp single
#pragma omp taskloop grainsize(3) reduction(+ : sum)
    for (int i = 0; i < 20; i++) sum += i;
  }
  assert(result == 5 && kept == 4 && sum == 190);
  pipeline();
#pragma omp parallel num_threads(2)
  pipeline();
  return 0;
}
