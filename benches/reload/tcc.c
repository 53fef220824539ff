// What examples/reload_benchmark.rs measures, with libtcc. It has no reload, so that is a fresh load.
#include <libtcc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 101, RUNS = 5 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, int count) {
    qsort(times, count, sizeof *times, compare);
    return times[count / 2];
}

static TCCState *load(const char *text) {
    TCCState *state = tcc_new();
    tcc_set_output_type(state, TCC_OUTPUT_MEMORY);
    if (tcc_compile_string(state, text) < 0 || tcc_add_library(state, "m") < 0) exit(1);
#ifdef TCC_RELOCATE_AUTO
    if (tcc_relocate(state, TCC_RELOCATE_AUTO) < 0) exit(1);
#else
    if (tcc_relocate(state) < 0) exit(1);
#endif
    return state;
}

int main(void) {
    static char text[1 << 16];
    double times[ROUNDS], checksum = 0;
    if (fread(text, 1, sizeof text - 1, stdin) == 0) return 1;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        tcc_delete(load(text));
        times[round] = now() - start;
    }
    double loading = median(times, ROUNDS);
    double (*simulate)(int) = (double (*)(int))tcc_get_symbol(load(text), "simulate");
    for (int run = 0; run < RUNS; run++) {
        double start = now();
        checksum = simulate(100);
        times[run] = now() - start;
    }
    printf("%-24s%10.2f%10.2f%10.2f%14.1f\n", "libtcc", loading, loading, median(times, RUNS), checksum);
}
