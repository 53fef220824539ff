// Variadic, old-style, inline and aliased functions, constructors, and setjmp.
#include "check.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

struct pair { long whole; double fraction; };
struct triple { long a, b, c; };

static double sum_list(const char *kinds, va_list list) {
    double sum = 0;
    for (; *kinds; kinds++) {
        if (*kinds == 'i') sum += va_arg(list, int);
        if (*kinds == 'd') sum += va_arg(list, double);
        if (*kinds == 't') sum += va_arg(list, struct triple).c;
        if (*kinds == 'p') {
            struct pair pair = va_arg(list, struct pair);
            sum += pair.whole + pair.fraction;
        }
    }
    return sum;
}

static double sum(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    double result = sum_list(kinds, list);
    CHECK(sum_list(kinds, copy) == result);
    va_end(copy);
    va_end(list);
    return result;
}

static int old_style(c, f) char c; float f; { return c + f; }
static signed char narrow(unsigned char c) { return c; }
static inline int twice(int x) { return 2 * x; }
int original(int x) { return x + 1; }
int other_name(int) __attribute__((alias("original")));
extern void absent(void) __attribute__((weak));

static int order;
__attribute__((constructor(200))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { order = order * 10 + 1; }

static jmp_buf back;
static void leap(int value) { longjmp(back, value); }

int main(void) {
    struct pair p = {1, 0.5};
    CHECK(sum("idpt", (char)1, 2.0f, p, (struct triple){0, 0, 4}) == 8.5);
    CHECK(sum("iiiippdddddddd", 1, 1, 1, 1, p, p, 1., 1., 1., 1., 1., 1., 1., 1.) == 15);
    char text[32];
    snprintf(text, sizeof text, "%d %.1f %s", 1, 2.5, "three");
    CHECK(strcmp(text, "1 2.5 three") == 0);

    int (*pointer)(int) = twice;
    CHECK(old_style(257, 2.5) == 3 && narrow(200) == -56 && (**pointer)(4) == 8);
    CHECK(other_name(1) == 2 && !absent && order == 12);

    volatile int leaps = 0;
    if (setjmp(back) < 3) leap(++leaps);
    CHECK(leaps == 3);
}
