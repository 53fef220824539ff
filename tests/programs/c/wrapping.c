// flags: -fwrapv -fno-builtin
#include "check.h"
#include <errno.h>
#include <limits.h>
#include <math.h>

__attribute__((noinline)) long successor(int x) { return x + 1; }

__attribute__((noinline)) long sum_across_the_top(int first, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++) sum += first + i;
    return sum;
}

__attribute__((noinline)) int steps_until_negative(int first) {
    int steps = 0;
    for (int i = first; i >= 0; i++) steps++;
    return steps;
}

int main(void) {
    CHECK(successor(INT_MAX) == INT_MIN);
    CHECK(sum_across_the_top(INT_MAX - 7, 16) == -8);
    CHECK(steps_until_negative(INT_MAX - 4) == 5);
    CHECK(isnan(sqrt(-1.0)) && errno == EDOM);
}
