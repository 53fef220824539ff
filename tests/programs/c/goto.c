// Jumps forwards, backwards, into statements and through pointers.
#include "check.h"

static int clean_up(int failing_step) {
    int trace = 0;
    if (failing_step == 1) goto first;
    trace += 1;
    if (failing_step == 2) goto second;
    for (int i = 0; i < 3; i++)
        if (failing_step == 3) goto first;
    trace += 2;
second:
    trace += 10;
    if (failing_step == 4) goto last;
first:
    trace += 100;
last:
    return trace;
}

static int into_a_loop(int n) {
    int sum = 0, i = 0;
    goto inside;
    for (i = 50; i < n; i++) {
        int skipped;
        if (i == 2) continue;
        if (i == 6) break;
    inside:
        skipped = i;
        sum += skipped;
    }
    return sum;
}

static int between_branches(int x) {
    if (x > 0) {
    positive:
        if (x > 10) goto negative;
        x += 100;
    } else if (x == 0) {
        goto positive;
    } else {
    negative:
        x = -x;
    }
    return x;
}

static int backwards(int n) {
    int steps = 0;
again:
    if (n == 1) return steps;
    n = n % 2 ? 3 * n + 1 : n / 2;
    steps++;
    goto again;
}

static int interpret(const char *code) {
    static void *const operations[] = {&&stop, &&increment, &&twice};
    int value = 0;
    goto *operations[(int)*code++];
    while (1) {
    increment:
        value++;
        goto *operations[(int)*code++];
    twice:
        value *= 2;
        goto *operations[(int)*code++];
    }
stop:
    return value;
}

static int computed_beside_an_array(int n) {
    int total = 0;
    {
        int numbers[n];
        void *next = &&fill;
        goto *next;
    fill:
        numbers[total] = 1;
        total += numbers[total];
        next = total < n ? &&fill : &&done;
        goto *next;
    }
done:
    return total;
}

int main(void) {
    CHECK(clean_up(0) == 113 && clean_up(1) == 100 && clean_up(2) == 111 && clean_up(3) == 101 && clean_up(4) == 13);
    CHECK(into_a_loop(5) == 8 && into_a_loop(9) == 13);
    CHECK(between_branches(1) == 101 && between_branches(11) == -11);
    CHECK(between_branches(0) == 100 && between_branches(-3) == 3);
    CHECK(backwards(27) == 111);
    CHECK(interpret("\1\2\2\1") == 5);
    CHECK(computed_beside_an_array(4) == 4);
}
