// A `long double` can be stored and moved about inside a struct, though nothing computes with it.
#include "check.h"
#include <string.h>

struct small { long double x; };
struct large { char tag; long double x; };

__attribute__((noinline)) struct large echo(long a, long b, long c, long d, long e, long f, struct large value, int tag) {
    value.tag = tag + a + b + c + d + e + f;
    return value;
}

int main(void) {
    struct small first, second;
    memcpy(&first.x, "0123456789abcde", 16);
    second = first;
    struct large value;
    memcpy(&value.x, &second.x, 16);
    value = echo(1, 1, 1, 1, 1, 1, value, 3);
    CHECK(value.tag == 9 && !memcmp(&value.x, "0123456789", 10));
}
