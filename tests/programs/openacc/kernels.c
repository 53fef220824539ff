// A `kernels` region gives the results of its code run in order, however it is cut into launches.
#include <assert.h>

enum { N = 100 };

static void passes_variables_between_launches(void) {
  int a[N], last = 0, i, n = N;
#pragma acc kernels
  {
    const int base = 7;
    int local[2] = {1, 2}, *alias = local, k;
#pragma acc loop independent
    for (k = 0; k < n; k++) a[k] = base + alias[1];
    local[1] = a[N - 1];
    for (i = 1; i < n; i++) a[i] += a[i - 1];
    last = a[N - 1] + alias[1];
  }
  assert(a[0] == 9 && last == 9 * N + 9 && i == N);
}

static void keeps_temporaries_apart(void) {
  int a[N], t = -1, j, only = -1;
#pragma acc kernels loop independent
  for (int i = 0; i < N; i++) {
    t = 0;
    for (j = 0; j <= i; j++) t += 2;
    a[i] = t;
    if (i == 40) {
      only = i;
      a[i] += only;
    }
  }
  for (int i = 0; i < N; i++) assert(a[i] == 2 * i + 2 + (i == 40 ? 40 : 0));
  assert(t == 2 * N && only == 40);
}

static void runs_inner_loops_one_after_another(void) {
  int a[N] = {0}, b[N];
#pragma acc kernels num_gangs(4) create(b)
  for (int step = 0; step < 3; step++) {
#pragma acc loop independent gang vector(32)
    for (int i = 0; i < N; i++) b[i] = a[N - 1 - i] + i;
#pragma acc loop independent
    for (int i = 0; i < N; i++) a[i] = b[i];
  }
  for (int i = 0; i < N; i++) assert(a[i] == N - 1 + i);
}

static void leaves_irregular_loops_alone(void) {
  int a[N] = {0}, b[N] = {0}, *p = a, *q = b, n = 10, i, stop;
#pragma acc kernels copy(a, b)
  {
    for (i = 0; i < n; i++) n -= i % 2;
    for (stop = 0; stop < N; stop++)
      if (stop * stop > 50) break;
    int *swap = p;
    p = q;
    q = swap;
    for (int k = 0; k < N; k++) p[k] = 1;
  }
  assert(n == 7 && i == 7 && stop == 8 && a[0] == 0 && b[N - 1] == 1);
}

static void evaluates_its_clauses_once(int *p) {
  int first = 10, gangs = 2, tests = 0;
#pragma acc kernels copy(p[first++:20]) num_gangs(gangs++) if(++tests)
  {
#pragma acc loop independent
    for (int i = 10; i < 30; i++) p[i] = i;
    p[10] = p[29];
  }
  assert(first == 11 && gangs == 3 && tests == 1 && p[10] == 29);
}

int main(void) {
  int storage[N];
  passes_variables_between_launches();
  keeps_temporaries_apart();
  runs_inner_loops_one_after_another();
  leaves_irregular_loops_alone();
  evaluates_its_clauses_once(storage);
}
