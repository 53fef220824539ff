// Variadic functions on a device.
#include <assert.h>
#include <stdarg.h>

struct pair { char tag; double value; };
struct wide { _Alignas(16) int value; };

static double add_listed(const char *kinds, va_list list) {
    double sum = 0;
    for (; *kinds; kinds++) {
        if (*kinds == 'i') sum += va_arg(list, int);
        if (*kinds == 'd') sum += va_arg(list, double);
        if (*kinds == 'p') sum += *va_arg(list, long *);
        if (*kinds == 's') sum += va_arg(list, struct pair).value;
        if (*kinds == 'w') sum += va_arg(list, struct wide).value;
    }
    return sum;
}

double add_twice(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    double sum = add_listed(kinds, list) + add_listed(kinds, copy);
    va_end(copy);
    va_end(list);
    return sum;
}

int main(void) {
    double sums[40];
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 40; i++) {
        double (*volatile pointer)(const char *, ...) = add_twice;
        long own = i;
        sums[i] = add_twice("") + add_twice("idpsw", 'a' - 'a', 0.5f, &own, (struct pair){1, 8}, (struct wide){16})
                  + pointer("i", 100);
    }
    for (int i = 0; i < 40; i++) assert(sums[i] == 2 * (i + 124.5));
}
