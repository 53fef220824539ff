// Private variables and sections, and the clauses that programs leave out.
#include <assert.h>
#include <complex.h>

enum { N = 70 };

static void temporaries_and_counters(void) {
  int a[N][8], y[N], i = -1, j = -2, k, t, sum;
#pragma acc parallel loop
  for (i = 0; i < N; i++) {
    sum = 0;
#pragma acc loop reduction(+ : sum)
    for (j = 0; j < 8; j++) {
      t = 0;
      for (k = 0; k < j; k++) t += i;
      a[i][j] = t;
      sum += t;
    }
    y[i] = sum;
  }
  assert(i == -1 && j == -2);
  for (i = 0; i < N; i++) assert(a[i][7] == 7 * i && y[i] == 28 * i);
}

static void one_reduction_clause(void) {
  int outer = 1, inner = 1, region = 1, bins[3] = {0}, *counts = bins;
#pragma acc parallel loop reduction(+ : outer)
  for (int i = 0; i < N; i++)
#pragma acc loop reduction(+ : inner)
    for (int j = 0; j < 3; j++) outer++, inner++;
#pragma acc parallel reduction(+ : region)
#pragma acc loop
  for (int i = 0; i < N; i++) region++;
#pragma acc parallel loop reduction(+ : counts[0:3])
  for (int i = 0; i < N; i++) counts[i % 3]++;
  assert(outer == 3 * N + 1 && inner == outer && region == N + 1 && bins[0] == 24 && bins[2] == 23);
}

static void sections(int n) {
  int table[8] = {0, 1, 2, 3, 4, 5, 6, 7}, spare[4] = {0}, *given = table, *scratch = spare, out[N];
#pragma acc parallel loop gang firstprivate(given[2:n]) private(scratch[0:4])
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < 4; k++) scratch[k] = given[2 + k] * i;
    out[i] = scratch[0] + scratch[3];
  }
  assert(out[N - 1] == 7 * (N - 1) && spare[0] == 0);
#pragma acc parallel num_gangs(3) firstprivate(given[1:2])
  {
    given[1] += 10;
#pragma acc loop gang
    for (int i = 0; i < 3; i++) out[i] = given[1];
  }
  assert(out[0] == 11 && out[2] == 11 && table[1] == 1);
}

static void each_gang_moves_its_own_pointer(void) {
  int a[8] = {0}, *p = a;
#pragma acc parallel num_gangs(4) copy(p[0:8])
  {
    p += 4;
#pragma acc loop gang
    for (int i = 0; i < 4; i++) p[i] = 1;
  }
  assert(p == a && a[3] == 0 && a[4] == 1 && a[7] == 1);
}

static void sequential_loops_have_any_form(void) {
  int i = 5, steps = 0;
#pragma acc serial loop seq reduction(+ : steps)
  for (i = 1; i * i < 1000; i *= 2) {
    if (i == 16) break;
    steps++;
  }
  assert(i == 5 && steps == 4);
#pragma acc parallel
#pragma acc loop seq reduction(+ : steps)
  for (i = 0; i < 3; i++) steps++;
  assert(steps == 7);
}

static void complex_reduction(void) {
  double complex total = 0;
  float parts = 0;
#pragma acc parallel loop reduction(+ : total, parts)
  for (int i = 0; i < 4; i++) {
    float complex z = i + 2 * I;
    total += conj(z);
    parts += crealf(z) * cimagf(z);
  }
  assert(total == 6 - 8 * I && parts == 12);
}

int main(void) {
  temporaries_and_counters();
  one_reduction_clause();
  complex_reduction();
  sections(4);
  each_gang_moves_its_own_pointer();
  sequential_loops_have_any_form();
}
