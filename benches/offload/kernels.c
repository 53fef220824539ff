// Saxpy, a sum and a five-point stencil as target regions, with their data already on the device.
// kernels.cu has the same three in CUDA. Each line of output is a name, a checksum and the median seconds.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

// -DWITH_OPENACC gives the same kernels in the other dialect.
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef WITH_OPENACC
#define PARALLEL_LOOP(...) PRAGMA(acc parallel loop __VA_ARGS__)
#define READS(section) PRAGMA(acc data copyin(section))
#define UPDATES(section) PRAGMA(acc data copy(section))
#else
#define PARALLEL_LOOP(...) PRAGMA(omp target teams distribute parallel for __VA_ARGS__)
#define READS(section) PRAGMA(omp target data map(to : section))
#define UPDATES(section) PRAGMA(omp target data map(tofrom : section))
#endif

static void saxpy(int n, float a, const float *x, float *y) {
    PARALLEL_LOOP()
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}

static double sum(int n, const double *values) {
    double total = 0;
    PARALLEL_LOOP(reduction(+ : total))
    for (int i = 0; i < n; i++) total += values[i];
    return total;
}

static void stencil(int side, const double *in, double *out) {
    PARALLEL_LOOP(collapse(2))
    for (int i = 1; i < side - 1; i++)
        for (int j = 1; j < side - 1; j++) {
            int at = i * side + j;
            out[at] = 0.25 * (in[at - side] + in[at + side] + in[at - 1] + in[at + 1]);
        }
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void report(const char *name, double checksum, double *seconds, int rounds) {
    qsort(seconds, rounds, sizeof *seconds, ascending);
    printf("%s %.9e %.9f\n", name, checksum, seconds[rounds / 2]);
}

// The first run loads the module, so its time is overwritten.
#define TIME(call) \
    for (int round = -1; round < rounds; round++) { \
        double start = omp_get_wtime(); \
        call; \
        seconds[round < 0 ? 0 : round] = omp_get_wtime() - start; \
    }

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: %s SIDE ROUNDS\n", argv[0]), 2;
    int side = atoi(argv[1]), rounds = atoi(argv[2]), n = side * side;
    float *x = malloc(n * sizeof *x), *y = calloc(n, sizeof *y);
    double *in = malloc(n * sizeof *in), *out = calloc(n, sizeof *out), *seconds = malloc(rounds * sizeof *seconds);
    if (!x || !y || !in || !out || !seconds) return fputs("out of memory\n", stderr), 1;
    for (int i = 0; i < n; i++) in[i] = x[i] = i % 17;

    double checksum = 0;
    READS(x[0:n]) UPDATES(y[0:n])
    TIME(saxpy(n, 0.5f, x, y))
    for (int i = 0; i < n; i++) checksum += y[i];
    report("saxpy", checksum, seconds, rounds);

    READS(in[0:n])
    TIME(checksum = sum(n, in))
    report("sum", checksum, seconds, rounds);

    READS(in[0:n]) UPDATES(out[0:n])
    TIME(stencil(side, in, out))
    checksum = 0;
    for (int i = 0; i < n; i++) checksum += out[i] * (i % 7 + 1);
    report("stencil", checksum, seconds, rounds);
    return 0;
}
