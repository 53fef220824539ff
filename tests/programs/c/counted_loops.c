// Loops whose counters come close to the ends of their types, which the optimiser must count exactly.
#include <limits.h>

#include "check.h"

#define OPAQUE __attribute__((noinline)) static

OPAQUE long whole_range(int from, int to) {
    long count = 0;
    for (int i = from; i < to; i += 1 << 30) {
        count += 2;
        if (i >= 1 << 30) break;
    }
    return count;
}

OPAQUE int every_long(long from, long to) {
    int count = 0;
    for (long i = from; i <= to; i++)
        if (++count == 5) break;
    return count;
}

OPAQUE unsigned wraps_to_its_bound(unsigned from, unsigned to) {
    unsigned sum = 0;
    for (unsigned i = from; i != to; i++) sum += i;
    return sum;
}

OPAQUE unsigned wraps_past_its_bound(unsigned from, unsigned to, unsigned step_over) {
    unsigned count = 0, i;
    for (i = from; i <= to; i += 4)
        if (++count == step_over) break;
    return i;
}

OPAQUE unsigned long unsigned_counter(unsigned from, unsigned to) {
    unsigned long sum = 0;
    for (unsigned i = from; i > to; i--) sum += i;
    return sum;
}

OPAQUE int negative_against_unsigned(int from, unsigned long to) {
    int i;
    for (i = from; i < to; i++) {}
    return i;
}

OPAQUE int final_value(int from, int to) {
    int i;
    for (i = from; i >= to; i -= 7) {}
    return i;
}

OPAQUE long pointers(const int *first, const int *end) {
    const int *p;
    for (p = first; p < end; p += 2) {}
    return p - first;
}

OPAQUE int bound_changes(int *bound, int *same) {
    int count = 0;
    for (int i = 0; i < *bound; i++, count++) --*same;
    return count;
}

OPAQUE int never_reads(const int *nothing, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += *nothing + 100 / n;
    return sum;
}

int main(void) {
    int numbers[6] = {10};
    CHECK(whole_range(INT_MIN, INT_MAX) == 8 && whole_range(INT_MAX, INT_MIN) == 0);
    CHECK(every_long(LONG_MIN, LONG_MAX) == 5 && every_long(3, 3) == 1);
    CHECK(wraps_to_its_bound(UINT_MAX - 1, 40) == 777);
    CHECK(wraps_past_its_bound(UINT_MAX - 5, UINT_MAX - 1, 4) == 6);
    CHECK(unsigned_counter(0x80000001, 0x7fffffff) == 0x100000001);
    CHECK(negative_against_unsigned(-3, 5) == -3 && negative_against_unsigned(-3, -1) == -1);
    CHECK(final_value(20, -1) == -8 && final_value(20, 21) == 20);
    CHECK(pointers(numbers, numbers + 5) == 6 && pointers(numbers + 1, numbers) == 0);
    CHECK(bound_changes(numbers, numbers) == 5);
    CHECK(never_reads(0, 0) == 0);
}
