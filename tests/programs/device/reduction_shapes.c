// Reductions over every shape of grid: partial warps, more teams than threads, and no iterations at all.
// env: GANTRY_SIM_SEED=2
#include "../c/check.h"
#include <omp.h>

static void combined(int teams, int threads, int n) {
    long sum = 7;
    int largest = -1;
#pragma omp target teams distribute parallel for num_teams(teams) num_threads(threads) \
    reduction(+ : sum) reduction(max : largest)
    for (int i = 0; i < n; i++) {
        sum += i;
        if (i > largest) largest = i;
    }
    CHECK(sum == 7 + (long)n * (n - 1) / 2 && largest == n - 1);
}

static void nested(int teams, int threads, int n) {
    long sum = 7;
#pragma omp target map(tofrom : sum)
#pragma omp teams num_teams(teams) thread_limit(threads) reduction(+ : sum)
#pragma omp distribute parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += i;
    CHECK(sum == 7 + (long)n * (n - 1) / 2);
}

static void every_member_once(int teams, int threads) {
    int heads = 0, size = 0;
#pragma omp target parallel num_threads(threads) map(from : size) reduction(+ : heads)
    {
        heads++;
        if (omp_get_thread_num() == 0) size = omp_get_num_threads();
    }
    CHECK(heads == size && size <= threads);

    heads = 0;
#pragma omp target teams num_teams(teams) reduction(+ : heads)
    heads += 1 + omp_get_team_num();
    CHECK(heads == teams * (teams + 1) / 2);
}

// Without a barrier of its own, one reduction must not disturb the next.
static void back_to_back(int threads) {
    int totals[4] = {0};
#pragma omp target parallel num_threads(threads) map(tofrom : totals)
    for (int round = 0; round < 4; round++) {
#pragma omp for reduction(+ : totals[round : 1]) nowait
        for (int i = 0; i < 100; i++) totals[round] += round + 1;
    }
    CHECK(totals[0] == 100 && totals[1] == 200 && totals[2] == 300 && totals[3] == 400);
}

int main(void) {
    static const int shapes[][2] = {{1, 1}, {5, 1}, {2, 3}, {3, 31}, {2, 32}, {40, 33}, {70, 7}, {2, 97}, {1, 200}};
    for (int i = 0; i < 9; i++) {
        int teams = shapes[i][0], threads = shapes[i][1];
        combined(teams, threads, 0);
        combined(teams, threads, 5);
        combined(teams, threads, 1500);
        nested(teams, threads, 700);
        every_member_once(teams, threads);
        back_to_back(threads);
    }
    return 0;
}
