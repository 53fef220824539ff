// Accesses that may alias keep their order, whatever the optimiser knows of types, objects and `restrict`.
#include <assert.h>
#include <stdlib.h>
#define SEPARATE __attribute__((noinline)) static

union Word { float number; unsigned bits; unsigned short halves[2]; };

SEPARATE unsigned through_characters(unsigned *word, unsigned char *bytes, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) {
        sum += *word;
        bytes[i] = 0;
    }
    return sum;
}

SEPARATE unsigned through_a_union(union Word *first, union Word *second, int n) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) {
        sum += first->bits + first->halves[1];
        second->number = 1;
    }
    return sum;
}

SEPARATE int of_either_sign(int *number, unsigned *same, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) {
        sum += *number;
        *same += 1;
    }
    return sum;
}

static int *kept;
SEPARATE void keep(int *pointer) { kept = pointer; }

SEPARATE int after_escaping(int n) {
    int local[40] = {1}, sum = 0, *allocated = calloc(1, sizeof(int));
    keep(local);
    for (int i = 0; i < n; i++) sum += local[0], ++*kept;
    keep(allocated);
    for (int i = 0; i < n; i++) sum += *allocated, ++*kept;
    free(allocated);
    return sum;
}

// The promise holds within one call, and says nothing of two.
static void add(int *restrict to, const int *restrict from, int n) {
    for (int i = 0; i < n; i++) to[i] += from[0];
}

SEPARATE void add_in_parallel(int *restrict to, const int *restrict from, int *first, int *second, int n) {
#pragma omp parallel num_threads(1)
    for (int i = 0; i < n; i++) {
        to[i] = from[i] + *first;
        ++*second;
    }
}

int main(void) {
    unsigned word = 0x01010101;
    assert(through_characters(&word, (unsigned char *)&word, 2) == 0x02020201);
    union Word both = {.bits = 0};
    assert(through_a_union(&both, &both, 2) == 0x3f803f80);
    int number = 1;
    assert(of_either_sign(&number, (unsigned *)&number, 3) == 6);
    assert(after_escaping(3) == 9);

    int sums[40] = {1}, copies[40];
    for (int i = 1; i < 40; i++) add(&sums[i], &sums[i - 1], 1);
    assert(sums[39] == 1);
    add_in_parallel(copies, sums, &number, &number, 40);
    assert(copies[0] == 5 && copies[39] == 44);
}
