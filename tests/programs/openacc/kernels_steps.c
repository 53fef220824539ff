// A sequential loop around the nests of a `kernels` region repeats their launches.
#include <assert.h>
#include <math.h>

enum { N = 64 };

static void runs_until_it_converges(void) {
  double a[N], change = 1;
  int steps = 0;
  for (int i = 0; i < N; i++) a[i] = i + 1;
#pragma acc kernels
  while (change > 0.5) {
    change = 0;
    for (int i = 0; i < N; i++) {
      a[i] /= 2;
      change = fmax(change, a[i]);
    }
    steps++;
  }
  assert(steps == 7 && change == 0.5 && a[N - 1] == 0.5);
}

static void keeps_its_header_on_the_device(int on_device) {
  int a[N] = {0}, steps = 1, t = -1;
#pragma acc kernels if(on_device)
  for (t = 0; t < steps; t++) {
    int amounts[2] = {t, 1};
    steps = 3;
#pragma acc loop seq
    for (int pass = 0; pass < 2; pass++)
#pragma acc loop independent
      for (int i = 0; i < N; i++) a[i] += amounts[pass];
  }
  assert(t == 3 && a[0] == 6 && a[N - 1] == 6);
}

static void tests_where_the_loop_does(int none) {
  int a[N] = {0};
#pragma acc kernels
  {
    while (none)
      for (int i = 0; i < N; i++) a[i] += 1;
    do
      for (int i = 0; i < N; i++) a[i] += 10;
    while (none);
    for (int t = 0; t < 9; t++) {
      for (int i = 0; i < N; i++) a[i] += 100;
      if (t == 0) continue;
      break;
    }
  }
  assert(a[N - 1] == 210);
}

int main(void) {
  runs_until_it_converges();
  keeps_its_header_on_the_device(1);
  keeps_its_header_on_the_device(0);
  tests_where_the_loop_does(0);
}
