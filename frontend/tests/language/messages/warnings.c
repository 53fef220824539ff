int printf(const char *, ...);
int scanf(const char *, ...);
void report(int level, const char *, ...) __attribute__((format(printf, 2, 3)));
void old(void) __attribute__((deprecated));
_Noreturn void stop(void);
enum colour { RED, GREEN };

static int lonely; // warning: `lonely` is never used
static void idle(void) {} // warning: the function `idle` is never used

void formats(int i, long l, double d, char *s) {
    printf("%d %5lu %-*.*f %s %p %% %c %zu\n", i, l, i, i, d, s, s, *s, sizeof i);
    scanf("%d %*d %lf %10[^]%]", &i, &d, s);
    printf("%d", l); // warning: `%d` expects `int`, but `l` has type `long`
    printf("%s %s", s); // warning: `%s` has no argument
    printf("%d", i, i); // warning: no conversion for this argument
    printf("%y", i); // warning: `%y` is not a valid conversion
    scanf("%f", &d); // warning: expects `float *`
    report(1, "%s", i); // warning: expects `char *`
}

int variables(int ignored, int list[4]) { // warning: `ignored` is a parameter that is never used
    int unused; // warning: `unused` is never used
    int written; // warning: assigned but never read
    int unset; // warning: read but never given a value
    int silenced, *measured;
    (void)silenced;
    written = sizeof *measured;
    return unset + sizeof list; // warning: the size of a pointer
}

int operators(int a, int b, unsigned u, char *s) {
    if (a = b) old(); // warning: assignment is used as a condition // warning: `old` is deprecated
    if ((a = b)) a == b; // warning: the value of `a == b` is not used
    if (a) if (b) a++; else b++; // warning: the inner of two
    a = a & b == 1; // warning: `==` is applied before `&`
    a = a || b && u; // warning: `&&` is applied before `||`
    a = a << 32; // warning: shift count 32
    a = b / 0; // warning: division by zero
    a = 2147483647 + 1; // warning: overflows `int`
    *s = 300; // warning: 300 becomes 44
    a = s == "text"; // warning: use `strcmp`
    return a < u; // warning: comparing `int` with `unsigned int`
}

int *escapes(void) { int local; return &local; } // warning: the address of `local` is returned
int falls_off(int x) { if (x) return 1; } // warning: without returning a value
int leaves_loop(int x) { for (;;) if (x) break; } // warning: without returning a value
int loops(int x) { while (1) if (x) return 1; }
int stops(int x) { if (x) return 1; else stop(); }
int covers(enum colour c) { switch (c) { case RED: return 1; case GREEN: return 2; } }
void misses(enum colour c) { switch (c) { case RED: break; } } // warning: does not handle `GREEN`
