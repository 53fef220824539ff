// A pointer to a function means the same on the host and on every device.
#include <assert.h>
#include <math.h>
#include <omp.h>

#pragma omp begin declare target indirect
static int twice(int x) { return 2 * x; }
int square(int x) { return x * x; }
static int count_threads(int threads) {
    int count = 0;
#pragma omp parallel num_threads(threads) reduction(+ : count)
    count++;
    return count;
}
int (*const operations[])(int) = {twice, square};
#pragma omp end declare target

static int negate(int x) { return -x; }

int main(void) {
    struct { int (*function)(int), argument; } calls[] = {{twice, 5}, {square, 5}, {count_threads, 3}};
#pragma omp target
    for (int i = 0; i < 3; i++) calls[i].argument = calls[i].function(calls[i].argument);
    assert(calls[0].argument == 10 && calls[1].argument == 25 && calls[2].argument == 3);

    int (*passed)(int) = square, (*returned)(int) = 0, sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++) sum += passed(i) + operations[i % 2](1) + (passed == operations[1]);
    assert(sum == 285 + 15 + 10);

    double root = 27;
#pragma omp target map(from : returned) map(root)
    {
        double (*volatile maths)(double) = cbrt;
        root = maths(root);
        returned = negate;
    }
    assert(returned == negate && fabs(root - 3) < 1e-12);
}
