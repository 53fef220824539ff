// A store gives allocated memory a new type, so accesses of two types may meet there.
#include <assert.h>
#include <stdlib.h>

enum { N = 96 };

__attribute__((noinline)) static void two_stores(int *whole, float *real, int n) {
  for (int i = 0; i < n; i++) {
    whole[i] = i;
    real[i] = 1;
  }
}

__attribute__((noinline)) static void store_then_load(int *whole, const float *real, float *restrict seen, int n) {
  for (int i = 0; i < n; i++) {
    whole[i] = -1;
    seen[i] = real[i];
  }
}

__attribute__((noinline)) static void last_store_wins(float *real, int *whole, int n) {
  for (int i = 0; i < n; i++) {
    *real = i;
    whole[i] = 7;
  }
}

__attribute__((noinline)) static void columns(int (*whole)[N], float (*real)[N], int n) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      whole[i][j] = 3;
      real[i][j] = 1;
    }
}

int main(void) {
  void *memory = malloc(4 * (N + 2) * N);
  int *whole = memory;
  float *real = memory, seen[N];

  two_stores(whole, real + 1, N);
  for (int i = 0; i < N; i++) assert(whole[i] == i);

  for (int i = 0; i <= N; i++) real[i] = i;
  store_then_load(whole, real + 1, seen, N);
  for (int i = 0; i < N; i++) assert(seen[i] == i + 1);

  last_store_wins(real + N - 1, whole, N);
  assert(whole[N - 1] == 7);

  columns((void *)(whole + N - 1), memory, N);
  for (int i = 1; i < N; i++) assert(whole[i * N] == 3);
  free(memory);
}
