// `ordered`, doacross dependences and `scan` among the threads of a team.
#include <assert.h>
#include <omp.h>

static void append(int *list, int *length, int value) {
#pragma omp ordered
    list[(*length)++] = value;
}

static void ordered(int n) {
    int list[200], owners[100], length = 0;
#pragma omp target parallel num_threads(5) map(length)
    {
#pragma omp for ordered schedule(static, 2) nowait
        for (int i = 0; i < n; i++) {
            owners[i] = omp_get_thread_num() - i / 2 % omp_get_num_threads();
            if (i % 2) continue;
#pragma omp ordered
            list[length++] = i / 2;
        }
#pragma omp barrier
#pragma omp for ordered collapse(2) schedule(dynamic)
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 9; j++) append(list, &length, n / 2 + 9 * i + j);
    }
    assert(length == n / 2 + 36);
    for (int i = 0; i < length; i++) assert(list[i] == i);
    for (int i = 0; i < n; i++) assert(owners[i] == 0);
}

static void wavefront(int n) {
    long paths[12][12];
    for (int round = 0; round < 2; round++) {
#pragma omp target parallel for ordered(2) num_threads(7)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
                paths[i][j] = i && j ? paths[i - 1][j] + paths[i][j - 1] : 1;
#pragma omp ordered depend(source)
            }
        assert(paths[11][11] == 705432);
    }
}

static void prefix_sums(int n) {
    int sums[300], sum = 5;
#pragma omp target parallel for reduction(inscan, + : sum) map(sum) num_threads(40)
    for (int i = 0; i < n; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        sums[i] = sum;
    }
    for (int i = 0; i < n; i++) assert(sums[i] == 5 + i * (i + 1) / 2);
    assert(sum == sums[n - 1]);
}

int main(void) {
    ordered(100);
    wavefront(12);
    prefix_sums(300);
}
