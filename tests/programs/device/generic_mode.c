// Serial code runs once, and shares its variables with the parallel regions that it and its callees open.
// env: GANTRY_SIM_SEED=1
#include "../c/check.h"
#include <omp.h>

struct Row {
    int cells[6];
};

static void shift(int *values, int n, int by) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) values[i] += by;
}

static int total(const int *values, int n) {
    int sum = 0;
#pragma omp parallel for num_threads(37) reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += values[i];
    return sum;
}

static int doubled(struct Row row) {
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 6; i++) row.cells[i] *= 2;
    return total(row.cells, 6);
}

// Deep enough that its frames outgrow shared memory.
static int descend(int depth) {
    int own[200] = {0};
    shift(own, 200, depth);
    return (depth > 0 ? descend(depth - 1) : 0) + total(own, 200);
}

static void rounds(void) {
    int serial = 0, history[3];
#pragma omp target map(tofrom : serial) map(from : history)
    {
        int work[70];
        for (int i = 0; i < 70; i++) work[i] = i;
        for (int round = 0; round < 3; round++) {
            serial++;
            shift(work, 70, round);
            history[round] = total(work, 70);
        }
    }
    CHECK(serial == 3 && history[0] == 2415 && history[1] == 2485 && history[2] == 2625);
}

static void barriers_in_a_part_of_the_block(void) {
    int rows[5];
#pragma omp target teams distribute num_teams(3) map(from : rows)
    for (int row = 0; row < 5; row++) {
        int stage[48], mirrored = 0;
#pragma omp parallel num_threads(33 + row)
        {
#pragma omp for
            for (int i = 0; i < 48; i++) stage[i] = row * i;
#pragma omp for reduction(+ : mirrored)
            for (int i = 0; i < 48; i++) mirrored += stage[47 - i] * (i == 0);
        }
        rows[row] = mirrored;
    }
    for (int row = 0; row < 5; row++) CHECK(rows[row] == 47 * row);
}

static void frames(void) {
    int results[4];
#pragma omp target map(from : results)
    {
        struct Row row = {{1, 2, 3, 4, 5, 6}};
        int (*volatile chosen)(const int *, int) = total;
        int large[20000];
        results[0] = doubled(row);
        results[1] = chosen(row.cells, 6);
        results[2] = descend(7);
#pragma omp parallel for
        for (int i = 0; i < 20000; i++) large[i] = i & 1;
        results[3] = total(large, 20000);
    }
    CHECK(results[0] == 42 && results[1] == 21 && results[2] == 200 * 28 && results[3] == 10000);
}

static void nested_regions(void) {
    int sums[40];
#pragma omp target parallel for num_threads(40) map(from : sums)
    for (int i = 0; i < 40; i++) {
        int own[3] = {i, i, i};
        shift(own, 3, 1);
        sums[i] = total(own, 3);
    }
    for (int i = 0; i < 40; i++) CHECK(sums[i] == 3 * i + 3);
}

int main(void) {
    rounds();
    barriers_in_a_part_of_the_block();
    frames();
    nested_regions();
    return 0;
}
