// Regular switches, fall-through, ranges, and cases inside other statements.
#include "check.h"
#include <limits.h>

static int falls(int x) {
    int trace = 0;
    switch (x) {
        int declared_early;
        trace = 9;
    case 1: trace += 1;
    default: trace += 10;
    case 2: trace += 100; break;
    case 3:
    case 4: declared_early = 4; trace = declared_early; break;
    case 5: if (trace) break; else return 5;
    case 6: abort();
    case 7: goto shared;
    case 8: trace = 1;
    shared:
    case 9: trace += 2;
    }
    return trace;
}

static int classify(long x) {
    switch (x) {
    case LONG_MIN: return 1;
    case -5 ... 5: return 2;
    case 1L << 40: return 3;
    case 100 ... 1000000: return 4;
    }
    return 0;
}

static int duff(int count) {
    int copies = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { copies++;
    case 3:      copies++;
    case 2:      copies++;
    case 1:      copies++;
            } while (--rounds > 0);
    }
    return copies;
}

static int nested(void) {
    int sum = 0;
    for (signed char c = -2; c < 3; c++) {
        switch (c) {
        case -1: continue;
        case 254: sum += 1000; break;
        case 1:
            switch (sum) default: break;
            sum += 10;
        }
        sum++;
    }
    return sum;
}

int main(void) {
    CHECK(falls(0) == 110 && falls(1) == 111 && falls(2) == 100 && falls(3) == 4 && falls(5) == 5);
    CHECK(falls(7) == 2 && falls(8) == 3 && falls(9) == 2);
    CHECK(classify(LONG_MIN) == 1 && classify(-5) == 2 && classify(5) == 2 && classify(-6) == 0);
    CHECK(classify(1L << 40) == 3 && classify(777) == 4 && classify(1L << 32) == 0);
    for (int count = 1; count < 10; count++) CHECK(duff(count) == count);
    CHECK(nested() == 14);
}
