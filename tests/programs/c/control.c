// Branches and loops.
#include "check.h"

void never_defined(void);

#define LINK(n) else if (x == n) result = n * n;

static int long_chain(int x) {
    int result;
    if (x < 0) return -1;
    LINK(1) LINK(2) LINK(3) LINK(4) LINK(5) LINK(6) LINK(7) LINK(8) LINK(9) LINK(10) LINK(11)
    else result = 0;
    return result;
}

static int leaves_an_expression(int x) {
    return 1 + (x > 5 ? ({ return -1; 0; }) : ({ int twice = 2 * x; twice; }));
}

static void loops(void) {
    int sum = 0, i = 0;
    for (int k = 0; k < 100; k++) {
        if (k % 2) continue;
        if (k > 8) break;
        sum += k;
    }
    CHECK(sum == 20);
    do {
        if (++i < 5) continue;
        sum++;
    } while (i < 7);
    CHECK(sum == 23);
    do {
        if (i == 7) continue;
        sum = 0;
    } while (0);
    do {
        if (i == 7) break;
        sum = 0;
    } while (0);
    while (i--)
        for (;;) {
            sum += ({ if (i % 2) break; 1; });
            break;
        }
    CHECK(sum == 27);
}

int main(void) {
    loops();
    CHECK(long_chain(-4) == -1 && long_chain(3) == 9 && long_chain(11) == 121 && long_chain(12) == 0);
    CHECK(leaves_an_expression(2) == 5 && leaves_an_expression(6) == -1);
    if (sizeof(int) != 4) never_defined();
    while (0) never_defined();
}
