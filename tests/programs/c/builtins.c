// GNU builtins. Operands are variables, so that nothing is folded.
#include "check.h"
#include <limits.h>

unsigned bits = 0x00f0;
long large = LONG_MAX;

static int sign(int x) {
    if (__builtin_expect(x > 0, 1)) return 1;
    return x <= 0 ? -1 : (__builtin_unreachable(), 0);
}

int main(void) {
    CHECK(__builtin_clz(bits) == 24 && __builtin_clzl(bits) == 56 && __builtin_ctz(bits) == 4);
    CHECK(__builtin_popcountl(large) == 63 && __builtin_parity(bits) == 0 && __builtin_ffs(bits) == 5);
    CHECK(__builtin_bswap16(bits) == 0xf000 && __builtin_bswap32(bits) == 0xf0000000);
    CHECK(__builtin_bswap64(bits) == 0xf0UL << 56);

    long product;
    unsigned char byte;
    CHECK(__builtin_mul_overflow(large, 2, &product) && product == -2);
    CHECK(!__builtin_mul_overflow(large, -1, &product) && product == -LONG_MAX);
    CHECK(__builtin_add_overflow(bits, 17, &byte) && byte == 1);

    __asm__ volatile("" ::: "memory");
    CHECK(sign(bits) == 1 && sign(0) == -1 && __builtin_frame_address(0));
}
