// With this flag, an object may be written as any type.
// flags: -fno-strict-aliasing
#include <assert.h>

typedef float Number;

__attribute__((noinline)) static unsigned sum(unsigned *bits, Number *number, int n) {
    unsigned total = 0;
    for (int i = 0; i < n; i++) {
        total += *bits;
        *number = 1;
    }
    return total;
}

int main(void) {
    unsigned bits = 0;
    assert(sum(&bits, (Number *)&bits, 2) == 0x3f800000);
}
