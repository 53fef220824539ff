// Integer and floating operators and conversions. Operands are variables, so that nothing is folded.
#include "check.h"
#include <limits.h>
#include <math.h>

int minus_seven = -7, two = 2;
unsigned top = 0x80000000u;
unsigned long all_ones = ULONG_MAX;
double zero = 0, half = 0.5;

static void integers(void) {
    CHECK(minus_seven / two == -3 && minus_seven % two == -1);
    CHECK((unsigned)minus_seven / two == 2147483644u);
    CHECK(minus_seven >> 1 == -4 && top >> 31 == 1);
    CHECK(1L << (two + 38) == 0x10000000000);
    CHECK(top + top == 0 && -top == top && ~minus_seven == 6);
    CHECK(abs(minus_seven) == 7 && labs(two) == 2 && llabs(-(long long)top) == top);
    CHECK(minus_seven < two && !(minus_seven < (unsigned)two) && minus_seven < (long)top);
    CHECK((minus_seven & 0xff) == 0xf9 && (two | 5) == 7 && (two ^ 3) == 1);
}

static void narrow_types(void) {
    signed char small = 127;
    unsigned char byte = 255;
    _Bool flag = 0;
    CHECK(++small == -128 && byte++ == 255 && byte == 0);
    CHECK((byte -= 2) == 254 && (byte /= minus_seven) == 220);
    CHECK((small = 200) == -56 && (small >>= 2) == -14);
    CHECK(--flag == 1 && ++flag == 1 && (flag += 256) == 1 && (flag = half) == 1);
    short scaled = 100;
    CHECK((scaled *= 1.5) == 150);
}

static void conversions(void) {
    CHECK((long)minus_seven == -7 && (long)top == 2147483648);
    CHECK((double)top == 2147483648.0 && (double)all_ones == 0x1p64 && (float)all_ones == 0x1p64f);
    CHECK((unsigned long)(0x1p64 * half) == 1UL << 63 && (unsigned)(8e9 * half) == 4000000000u);
    CHECK((int)(minus_seven * half) == -3 && (unsigned char)(400 * half) == 200);
    CHECK((float)(signed char)minus_seven == -7 && (double)(unsigned short)minus_seven == 65529);
    CHECK((long)(void *)(long)minus_seven == -7 && (_Bool)&two);
}

static void floats(void) {
    double nan = zero / zero;
    CHECK(nan != nan && !(nan == nan) && !(nan < 0) && !(nan >= 0) && nan && isnan(nan));
    CHECK(!-zero && signbit(-zero) && isinf(1 / zero));
    CHECK(sqrt(half * half) == half && fabs(-half) == half && copysign(half, -zero) == -half);
    CHECK(floor(-half) == -1 && ceil(half) == 1 && trunc(-3 * half) == -1 && rint(5 * half) == 2);
    CHECK(fmin(nan, half) == half && fmax(half, nan) == half && fmaxf(half, two) == 2);
    CHECK(pow(half, two) == 0.25);
}

static int calls;
static int count(int value) { return calls++, value; }

static void short_circuits(void) {
    CHECK((count(0) && count(1)) == 0 && calls == 1);
    CHECK((count(5) || count(1)) == 1 && calls == 2);
    CHECK((count(0) ? count(1) : count(7)) == 7 && calls == 4);
    CHECK((count(3) ?: count(4)) == 3 && calls == 5);
    CHECK(!(char)(two << 7) && (long)two);
    // The call finishes before the place is read.
    calls |= count(16);
    CHECK(calls == 22);
}

int main(void) {
    integers();
    narrow_types();
    conversions();
    floats();
    short_circuits();
}
