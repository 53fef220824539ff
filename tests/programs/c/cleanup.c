// The `cleanup` attribute calls its function on every way out of the variable's scope.
#include <string.h>

#include "check.h"

static char calls[16];

static void note(char *letter) {
    strncat(calls, letter, 1);
    *letter = 0;
}

#define NOTED(letter) __attribute__((cleanup(note))) char letter = #letter[0]
#define CALLED(letters) (CHECK(strcmp(calls, letters) == 0), calls[0] = 0)

static char returns_first(void) {
    NOTED(a);
    {
        NOTED(b);
        return a;
    }
}

int main(void) {
    {
        NOTED(a);
        NOTED(b);
    }
    CALLED("ba");

    CHECK(returns_first() == 'a');
    CALLED("ba");

    int round = 0;
    for (NOTED(f);; round++) {
        NOTED(a);
        if (round == 0) continue;
        NOTED(b);
        if (round == 2) break;
    }
    CALLED("ababaf");

    {
        NOTED(a);
    again:;
        NOTED(b);
        if (round--) goto again;
        goto out;
    }
out:
    CALLED("bbba");

    CHECK(({ NOTED(s); s; }) == 's');
    CALLED("s");
}
