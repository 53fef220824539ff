// Each kind of fault, in each place that one can happen. `kind` indexes the cases of `fail`.
#include <assert.h>
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *volatile nowhere;
static volatile int zero, sink;
static void (*volatile no_function)(void);
#pragma omp declare target(nowhere, zero, sink, no_function)
int host_callback(int);

static int recurse(int depth) {
    volatile char pad[4000];
    pad[0] = depth;
    return recurse(depth + 1) + pad[0];
}

static int recurse_in_libraries(int depth) {
    volatile char pad[2000];
    char text[zero + 32];
    free(malloc(5000));
    pad[0] = snprintf(text, sizeof text, "%d", depth);
    return recurse_in_libraries(depth + 1) + pad[0];
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void fail(int kind) {
    switch (kind) {
    case 0: *nowhere = 1; break; // null
    case 1: sink = 7 / zero; break; // division
    case 2: sink = recurse(0); break;
    case 3: assert(zero == 1); break; // assertion
    case 4: while (!zero) {} break;
    case 5: sink = strlen((char *)nowhere); break; // library
    case 6: sink = (INT_MIN + zero) / (zero - 1); break; // quotient
    case 7: abort(); // abort
    case 8: exit(3); // exit
    case 9: __builtin_trap(); // trap
    case 10: no_function(); break; // call
    case 11: sink = *(int *)(0x7000000000UL + zero); break; // wild
    case 12: { char huge[(1UL << 40) + zero]; memset(huge, 1, sink); } break; // array
    case 13: sink = recurse_in_libraries(0); break;
    case 14: again: if (!zero) goto again; break;
    case 15: sink = fibonacci(90 + zero); break;
    case 16: { unsigned long x = 1, n = -1UL + zero; for (unsigned long i = 0; i < n; i++) x = x * x + i; sink = x; } break;
    case 17: fprintf(stderr, "%s%d", (char *)nowhere + 8, 1); break; // printf
    case 18: omp_set_lock((omp_lock_t *)nowhere); break; // lock
    }
}

static int is_last(void) { return omp_get_thread_num() == omp_get_num_threads() - 1; }

int alone(int kind) {
    int scratch[zero + 1000];
    scratch[0] = kind;
    fail(scratch[0]);
    return 0;
}

int at_a_barrier(int kind) {
#pragma omp parallel
    {
        if (is_last()) fail(kind);
#pragma omp barrier
    }
    return 0;
}

int beside_endless_loops(int kind) {
#pragma omp parallel
    if (is_last()) fail(kind); else while (!zero) {}
    return 0;
}

static omp_lock_t lock;
static omp_nest_lock_t nest;

int with_locks(int kind) {
#pragma omp parallel
#pragma omp critical
    {
        omp_set_lock(&lock);
        omp_set_nest_lock(&nest);
        omp_set_nest_lock(&nest);
        fail(kind);
    }
    return 0;
}

int in_tasks(int kind) {
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup
    {
        int chain = 0, large[200] = {1};
        omp_event_handle_t never;
#pragma omp task detach(never)
        sink = 0;
        for (int i = 0; i < 50; i++) {
#pragma omp task depend(inout : chain) shared(chain) firstprivate(large)
            {
                chain += large[0];
#pragma omp task if (i == 10)
                if (i == 10) fail(kind);
            }
        }
    }
    return 0;
}

int in_nested_teams(int kind) {
    int sum = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
#pragma omp parallel for num_threads(2) ordered(1) schedule(dynamic) reduction(+ : sum)
        for (int i = 0; i < 8; i++) {
#pragma omp ordered depend(sink : i - 1)
            if (i == 3) fail(kind);
            sum += i;
#pragma omp ordered depend(source)
        }
    }
    return sum;
}

static int mapped[1000];

int on_the_host_device(int kind) {
    int own[100] = {0};
#pragma omp target data map(mapped)
#pragma omp target teams distribute parallel for num_teams(2) firstprivate(own)
    for (int i = 0; i < 1000; i++) {
        mapped[i] = own[0] + 1;
        if (i == 999) fail(kind);
    }
    return 0;
}

// Starts more threads than any other function here can use at once.
int crowd(int unused) {
#pragma omp parallel num_threads(10)
    {
        int scratch[zero + 1];
        scratch[0] = 0;
    }
    return 0;
}

int host_calls_back(int argument) { return host_callback(argument) + 1; }

// Uses all that the others may have left behind. Gives 1 + 2 + ... + 10000, in the end.
int healthy(int unused) {
    int sum = 0;
    assert(!omp_in_parallel() && !omp_target_is_present(mapped, 0) && mapped[0] == 0);
#pragma omp parallel
    {
#pragma omp critical
        {
            omp_set_lock(&lock);
            assert(omp_test_nest_lock(&nest) == 1);
            fflush(stderr);
            omp_unset_nest_lock(&nest);
            omp_unset_lock(&lock);
        }
#pragma omp for reduction(+ : sum)
        for (int i = 1; i <= 9999 + zero; i++) sum += i;
#pragma omp single
#pragma omp task shared(sum)
        sum += 10000;
    }
    return sum;
}
