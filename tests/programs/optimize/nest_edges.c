// Nests for which the run-time check must pick the right version, or must not fault itself.
// flags: -fauto-parallel
// env: OMP_NUM_THREADS=3
#include <assert.h>
#include <stddef.h>

#define N 150
#define APART __attribute__((noinline))

struct matrix {
    int rows, columns, *data;
};

static int a[N * N], b[N * N], c[N * N], expected[N * N];

// The members may be read early only if the loops run.
APART static void product(int n, struct matrix *to, const struct matrix *left, const struct matrix *right) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            int sum = 0;
            for (int k = 0; k < n; k++) sum += left->data[i * left->columns + k] * right->data[k * right->columns + j];
            to->data[i * to->columns + j] = sum;
        }
}

APART static void shared_product(size_t n, int *to, const int *left, const int *right) {
#pragma omp parallel for
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            to[i * n + j] = 0;
            for (size_t k = 0; k < n; k++) to[i * n + j] += left[i * n + k] * right[k * n + j];
        }
}

// Each of these is called with a stride that makes its rows the same row, or puts them in falling order.
APART static void narrow_rows(unsigned n, unsigned stride, unsigned *cells) {
    for (unsigned j = 0; j < n; j++)
        for (unsigned i = 0; i < n; i++) cells[i * stride * 4 + j] = cells[i * stride * 4 + j + 1] * 3 + i;
}

APART static void wide_rows(unsigned long n, unsigned long stride, unsigned *cells) {
    for (unsigned long j = 0; j < n; j++)
        for (unsigned long i = 0; i < n; i++) cells[i * stride * 4 + j] = cells[i * stride * 4 + j + 1] * 3 + i;
}

static void check_rows(void (*run)(unsigned *), long stride) {
    unsigned found[2000] = {0};
    volatile unsigned wanted[2000] = {0};
    run(found + 1000);
    for (long j = 0; j < 20; j++)
        for (long i = 0; i < 20; i++) wanted[1000 + i * stride + j] = wanted[1000 + i * stride + j + 1] * 3 + i;
    for (int at = 0; at < 2000; at++) assert(found[at] == wanted[at]);
}

static void wrap_32(unsigned *cells) { narrow_rows(20, 1u << 30, cells); }
static void wrap_64(unsigned *cells) { wide_rows(20, 1ul << 62, cells); }
static void backwards(unsigned *cells) { wide_rows(20, -1ul, cells); }
static void apart(unsigned *cells) { narrow_rows(20, 8, cells); }

// The first store changes the stride that the later ones read.
APART static void moving_stride(int n, int *cells, const int *stride) {
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) cells[i * *stride + j] = 20;
}

int main(void) {
    for (int at = 0; at < N * N; at++) a[at] = at % 13, b[at] = at % 7;
    for (volatile int i = 0; i < N; i++)
        for (volatile int j = 0; j < N; j++)
            for (volatile int k = 0; k < N; k++) expected[i * N + j] += a[i * N + k] * b[k * N + j];

    product(0, NULL, NULL, NULL);
    product(N, &(struct matrix){N, N, c}, &(struct matrix){N, N, a}, &(struct matrix){N, N, b});
    for (int at = 0; at < N * N; at++) assert(c[at] == expected[at]), c[at] = -1;
    shared_product(N, c, a, b);
    for (int at = 0; at < N * N; at++) assert(c[at] == expected[at]), c[at] = 0;

    check_rows(wrap_32, 0);
    check_rows(wrap_64, 0);
    check_rows(backwards, -4);
    check_rows(apart, 32);

    c[0] = 30;
    moving_stride(10, c, c);
    assert(c[9 * 20 + 9] == 20 && c[9 * 30] == 0);
}
