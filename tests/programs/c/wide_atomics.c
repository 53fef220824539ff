// `_Atomic` objects that no instruction covers.
#include "check.h"
#include <complex.h>
#include <stdatomic.h>

typedef struct { long a, b, c; } Triple;
typedef struct { char bytes[3]; } Odd;
_Atomic Triple triple;
_Atomic Odd odd;
_Atomic double complex total;

int main(void) {
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4000; i++) {
        total += 1 + 2 * I;
        Triple old = atomic_load(&triple);
        while (!atomic_compare_exchange_weak(&triple, &old, ((Triple){old.a + 1, old.b - 1, i}))) {}
    }
    CHECK(total++ == 4000 + 8000 * I && total == 4001 + 8000 * I);
    Triple seen = triple;
    CHECK(seen.a == 4000 && seen.b == -4000);
    triple = (Triple){1, 2, 3};
    CHECK(atomic_exchange(&triple, seen).c == 3);
    atomic_store(&odd, ((Odd){{1, 2, 3}}));
    Odd copy = odd;
    CHECK(copy.bytes[2] == 3 && !atomic_is_lock_free(&odd));
}
