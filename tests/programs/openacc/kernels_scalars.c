// `kernels` reduces what a loop only accumulates, and leaves alone the scalars that a pointer may reach.
#include <assert.h>
#include <math.h>

enum { N = 100 };

static int limit = 10;

static void reduces_accumulators(void) {
  int a[N], odd = 2, most = -5, least = 3, mixed = 0, pairs = 0, counted = 0;
  float peak = -1;
  double sum = 1;
  for (int i = 0; i < N; i++) a[i] = i * 37 % N - 9;
#pragma acc kernels
  {
    for (int i = 0; i < N; i++) {
      if (a[i] & 1) odd++;
      if (a[i] > most) most = a[i];
      least = a[i] < least ? a[i] : least;
      peak = fmaxf(a[i], peak);
    }
    for (int i = 0; i < 4; i++) {
      mixed += i;
      mixed *= 2;
    }
#pragma acc loop independent
    for (int i = 0; i < N; i++) {
      sum = sum + a[i];
#pragma omp atomic
      counted++;
#pragma acc loop independent
      for (int j = 0; j < i; j++) pairs++;
    }
  }
  assert(odd == 52 && most == 90 && least == -9 && peak == 90 && mixed == 22);
  assert(sum == 4051 && pairs == 4950 && counted == N);
}

static void sees_stores_to_the_header(int *outer) {
  int n = 10, i, *bound = &n, *counter = &i, trips = 0;
  struct { int n; } size = {10}, *alias = &size;
#pragma acc kernels copy(n, i, limit, size)
  {
    for (int k = 0; k < n; k++, trips++) *bound = 5;
    n = 10;
    for (int k = 0; k < n; k++) *bound = 5, trips += 10;
    for (i = 0; i < 10; i++) *counter += 1, trips += 100;
    for (int k = 0; k < limit; k++) *outer = 5, trips += 1000;
    for (int k = 0; k < alias->n; k++) size.n = 5, trips += 10000;
  }
  assert(trips == 55555);
}

static void sees_loads_of_its_scalars(void) {
  int sum = 0, last = 0, *to_sum = &sum, *to_last = &last, a[9];
#pragma acc kernels copy(sum, last)
  {
    for (int i = 0; i < 9; i++) {
      sum += i;
      a[i] = *to_sum;
    }
    for (int i = 0; i < 9; i++) {
      last = i;
      a[i] += *to_last + last;
    }
  }
  assert(a[8] == 52);
}

int main(void) {
  reduces_accumulators();
  sees_stores_to_the_header(&limit);
  sees_loads_of_its_scalars();
}
