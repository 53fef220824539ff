// Sums that run through two loops, filters with a few taps, and `errno` in a nest that would gain from interchange.
#include <assert.h>
#include <errno.h>
#include <math.h>

enum { N = 70 };
static float image[N * N], taps[25], out[N * N];

#define FILTER(name, qualifier, size)                                                            \
    static void name(int n, int m, qualifier float *to, const float *from, const float *by) {   \
        for (int i = 0; i < n - size; i++)                                                       \
            for (int j = 0; j < n - size; j++) {                                                 \
                float sum = 0;                                                                   \
                for (int u = 0; u < size; u++)                                                   \
                    for (int v = 0; v < size; v++) sum += from[(i + u) * n + j + v] * by[u * size + v]; \
                to[i * n + j] = sum;                                                             \
            }                                                                                    \
    }
FILTER(three, , 3)
FILTER(five, , 5)
FILTER(any, , m)
FILTER(in_order, volatile, m)

// The outer loop's value is needed after the inner loop, so the two cannot share a variable.
static float both(int n, const float *a) {
    float sum = 1;
    for (int j = 0; j < n; j++) {
        float before = sum;
        for (int i = 0; i < n; i++) sum += a[i * n + j] > 0;
        out[j] = sum - before;
    }
    return sum;
}

int main(void) {
    static float expected[N * N];
    volatile int n = N;
    for (int i = 0; i < N * N; i++) image[i] = 1.0f / (1 + i % 37);
    for (int i = 0; i < 25; i++) taps[i] = 0.3f * i - 2;
    for (int m = 0; m <= 5; m++) {
        in_order(n, m, expected, image, taps);
        (m == 3 ? three : m == 5 ? five : any)(n, m, out, image, taps);
        for (int i = 0; i < N * N; i++) assert(out[i] == expected[i]);
    }
    assert(both(n, image) == 1 + N * N && out[N - 1] == N);

    for (int i = 0; i < N * N; i++) image[i] = 1;
    image[(N - 1) * N] = 0;
    image[N - 1] = -1;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++) out[i * N + j] = logf(image[i * N + j]);
    assert(errno == EDOM);
}
