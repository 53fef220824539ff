// The part of the C library that works in a kernel, and calls of the program's own functions.
#include "../c/check.h"
#include <assert.h>
#include <math.h>
#include <string.h>

struct __attribute__((packed)) Packed {
    char tag;
    double value;
};

static int digits(int n) { return n < 10 ? 1 : 1 + digits(n / 10); }
static int twice(int n) { return 2 * n; }

static int apply(int which, int n) {
    static int (*const table[])(int) = {digits, twice};
    return table[which](n);
}

static const char *name(int n) {
    static const char *const names[] = {"zero", "one", "two"};
    return names[n];
}

int main(void) {
    double x = -2.5, maths[9];
    float y = 6.25f, narrow[3];
    int numbers[4], which = 1;
    char text[8];
    struct Packed packed[2] = {{'a', 1.5}, {'b', 0}};
#pragma omp target map(from : maths, narrow, numbers, text) map(tofrom : packed)
    {
        maths[0] = sqrt(x * x), maths[1] = fabs(x), maths[2] = floor(x), maths[3] = ceil(x), maths[4] = trunc(x);
        maths[5] = rint(x), maths[6] = fmin(x, NAN), maths[7] = fmax(x, 1), maths[8] = copysign(3, x);
        narrow[0] = sqrtf(y), narrow[1] = floorf(y), narrow[2] = fmaxf(-y, fabsf(y));
        numbers[0] = abs(-which), numbers[1] = apply(0, 12345), numbers[2] = apply(which, 21);

        char *heap = malloc(8);
        assert(heap != NULL);
        memset(heap, '-', 8);
        memcpy(heap, name(which), 3);
        memmove(heap + 1, heap, 4);
        heap[7] = 0;
        memcpy(text, heap, 7 + which);
        free(heap);
        packed[1].value = packed[0].value * 2;
        numbers[3] = (int)labs(-5L * which);

        printf("%c %.2f %hd %ld %d %s\n", 'k', y, (short)-3, 1L << 40, which, name(2));
        puts("done");
    }
    static const double expected[] = {2.5, 2.5, -3, -2, -2, -2, -2.5, 1, -3};
    for (int i = 0; i < 9; i++) CHECK(maths[i] == expected[i]);
    CHECK(narrow[0] == 2.5f && narrow[1] == 6 && narrow[2] == 6.25f);
    CHECK(numbers[0] == 1 && numbers[1] == 5 && numbers[2] == 42 && numbers[3] == 5);
    CHECK(strcmp(text, "oone---") == 0 && packed[1].tag == 'b' && packed[1].value == 3);
    return 0;
}
