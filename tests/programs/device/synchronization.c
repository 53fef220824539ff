// Atomics of each size, on mapped and on private variables, and critical regions.
// env: GANTRY_SIM_SEED=4
#include "../c/check.h"
#include <omp.h>

enum { N = 600 };

static void bump(int *counter) {
#pragma omp atomic
    *counter += 2;
}

int main(void) {
    unsigned char bytes[3] = {0};
    short down = 0;
    int next = 0, taken[N] = {0}, bumped = 0, own_wrong = 0;
    long long wide = 0;
    float quarters = 0;
    double doubled = 1;
#pragma omp target teams distribute parallel for num_teams(4) thread_limit(50) \
    map(tofrom : bytes, down, next, taken, bumped, own_wrong, wide, quarters, doubled)
    for (int i = 0; i < N; i++) {
        int ticket, own = i;
#pragma omp atomic
        bytes[i % 3]++;
#pragma omp atomic
        down -= 3;
#pragma omp atomic capture
        ticket = next++;
        taken[ticket] = 1;
#pragma omp atomic
        wide += 1LL << 33;
#pragma omp atomic
        quarters += 0.25f;
        if (i % 60 == 0) {
#pragma omp atomic
            doubled *= 2;
        }
        bump(&bumped);
        bump(&own);
#pragma omp atomic
        own_wrong |= own != i + 2;
    }
    CHECK(bytes[0] == 200 && bytes[1] == 200 && bytes[2] == 200 && down == -3 * N && next == N);
    CHECK(bumped == 2 * N && !own_wrong && wide == (long long)N << 33 && quarters == N / 4 && doubled == 1024);
    for (int i = 0; i < N; i++) CHECK(taken[i]);

    double cell = 1.5, old_cell;
    float single = 0, seen;
#pragma omp target map(tofrom : cell, single) map(from : old_cell, seen)
    {
#pragma omp atomic capture seq_cst
        { old_cell = cell; cell = 2.5; }
#pragma omp atomic write release
        single = 0.75f;
#pragma omp flush
#pragma omp atomic read acquire
        seen = single;
    }
    CHECK(old_cell == 1.5 && cell == 2.5 && seen == 0.75f);

    int plain = 0, named = 0, masters = 0, threads = 0;
#pragma omp target parallel num_threads(70) map(tofrom : plain, named, masters, threads)
    {
#pragma omp critical
        {
            plain++;
#pragma omp critical(inner)
            named += 2;
        }
#pragma omp barrier
#pragma omp master
        masters += plain, threads = omp_get_num_threads();
    }
    CHECK(plain == threads && named == 2 * threads && masters == threads);
    return 0;
}
