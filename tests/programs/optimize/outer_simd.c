// An outer loop under `simd` gives each lane its own run of the inner loop, also when that runs no times.
#include <assert.h>

__attribute__((noinline)) static void horner(float *to, const float *x, const float *terms, int degree, int n) {
#pragma omp simd
    for (int i = 0; i < n; i++) {
        float sum = 1;
        for (int k = 0; k < degree; k++) sum = sum * x[i] + terms[k];
        to[i] = sum;
    }
}

int main(void) {
    float x[21], y[21], terms[] = {2, 3};
    for (int i = 0; i < 21; i++) x[i] = i;
    horner(y, x, terms, 2, 21);
    for (int i = 0; i < 21; i++) assert(y[i] == i * i + 2 * i + 3);
    horner(y, 0, 0, 0, 21);
    for (int i = 0; i < 21; i++) assert(y[i] == 1);
}
