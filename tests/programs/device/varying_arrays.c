// Arrays whose length is not constant: a thread's own, a team's, and sections that are reduced.
#include <assert.h>
#include <omp.h>

static int sum_of_squares(int n) {
    int squares[n], sum = 0;
    for (int i = 0; i < n; i++) squares[i] = i * i;
    for (int i = 0; i < n; i++) sum += squares[i];
    return sum;
}

static int count_in_parallel(int n) {
    _Alignas(64) int counts[n];
#pragma omp parallel for
    for (int i = 0; i < n; i++) counts[i] = 1;
    if ((unsigned long)counts % 64) return -1;
    for (int i = 1; i < n; i++) counts[0] += counts[i];
    return counts[0];
}

static void own_arrays(int n) {
    int sums[64], scratch[n];
#pragma omp target teams distribute parallel for private(scratch)
    for (int i = 0; i < 64; i++) {
        sums[i] = 0;
        // The stack would not hold them all at once.
        for (int round = 0; round < 40; round++) {
            char pad[1000 + i];
            pad[i] = scratch[n - 1] = 1;
            sums[i] += pad[i] * scratch[n - 1] * sum_of_squares(1 + i % 5);
        }
    }
    for (int i = 0; i < 64; i++) assert(sums[i] == 40 * sum_of_squares(1 + i % 5));
}

// The heap would not hold them all at once either.
static void shared_arrays(int n) {
    long total = 0;
#pragma omp target teams num_teams(2) thread_limit(8) reduction(+ : total)
    for (int round = 0; round < 20; round++) {
        long values[n * 10000];
#pragma omp parallel for
        for (int i = 0; i < n; i++) values[i * 10000] = i;
        total += values[10000] + count_in_parallel(n);
    }
    assert(total % (20 * (1 + n)) == 0 && total > 0);
}

static void sections(int n) {
    long bins[n + 2], sum = 0;
    char *flags = (char[7]){0};
    for (int i = 0; i < n + 2; i++) bins[i] = 1;
#pragma omp target teams distribute parallel for reduction(+ : bins[1 : n], sum) reduction(| : flags[0 : n % 4]) \
    num_teams(3) thread_limit(33)
    for (int i = 0; i < 10 * n; i++) bins[1 + i % n] += 2, sum++, flags[i % (n % 4)] |= 4;
    assert(bins[0] == 1 && bins[1] == 21 && bins[n] == 21 && bins[n + 1] == 1 && sum == 10 * n);
    assert(flags[0] == 4 && flags[n % 4] == 0);

#pragma omp target teams num_teams(3) reduction(+ : bins[0 : n]) reduction(+ : sum)
    {
        long large[5000];
#pragma omp parallel for num_threads(5) reduction(+ : bins[0 : n])
        for (int i = 0; i < 5000; i++) bins[n - 1] += large[i] = 1;
        sum += large[0] + large[4999];
    }
    assert(bins[n - 1] == 21 + (sum - 10 * n) / 2 * 5000 && bins[0] == 1);
}

// Each thread needs more than the usual stack.
static void long_section(int n) {
    int bins[n];
    bins[n - 1] = 0;
#pragma omp target parallel for reduction(+ : bins[0 : n]) num_threads(2)
    for (int i = 0; i < 10; i++) bins[n - 1]++;
    assert(bins[n - 1] == 10);
}

int main(void) {
    own_arrays(3);
    shared_arrays(10);
    sections(7);
    long_section(5000);
}
