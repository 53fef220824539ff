// A GPU keeps indices in 32 bits where the counters allow, and repeats the body of a reduction.
#include <assert.h>
#include <limits.h>

int main(void) {
    int values[50];
    for (int i = 0; i < 50; i++) values[i] = i;
    for (int n = 0; n <= 50; n++) {
        int sum = 0, last = -1;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) num_teams(2) thread_limit(3)
        for (int i = 0; i < n; i++) sum += last = values[i];
        assert(sum == n * (n - 1) / 2 && last == n - 1);
    }

    // The counters come close to the ends of their types.
    long total = 0;
#pragma omp target teams distribute parallel for collapse(3) reduction(+ : total) num_teams(2) thread_limit(5)
    for (unsigned i = UINT_MAX - 7; i < UINT_MAX; i++)
        for (int j = INT_MIN; j < INT_MAX - (1 << 30); j += 1 << 30)
            for (unsigned char k = 250; k > 245; k--) total += (UINT_MAX - i) * (long)j * k;
    assert(total == 28 * -3 * (1L << 30) * 1240);

    total = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : total)
    for (long i = 1L << 40; i < (1L << 40) + 3; i++)
        for (int j = 0; j < 4; j++) total += i / (values[j] + 1) + -i % (values[j] + 2) + j / (long)values[2];
    long expected = 0;
    for (long i = 1L << 40; i < (1L << 40) + 3; i++)
        for (int j = 0; j < 4; j++) expected += i / (j + 1) + -i % (j + 2) + j / 2;
    assert(total == expected);
}
