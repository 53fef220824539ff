// Faults in kernels and on queues. An argument of 0 is a null pointer, and 1 a loop that takes for ever.
#include <omp.h>

static int data[100], resident[100];

#pragma acc routine seq
static int fail(int kind, int *null) {
    volatile unsigned long count = 0;
    if (kind == 0) return *null;
    while (kind == 1 && ++count) {}
    return 1;
}

int keep(int unused) {
#pragma omp target enter data map(to : resident)
    return 0;
}

int in_a_kernel(int kind) {
    int *null = 0;
#pragma acc data copy(data, resident)
#pragma acc parallel loop deviceptr(null)
    for (int i = 0; i < 100; i++) data[i] = resident[i] + fail(kind, null);
    return data[99];
}

int on_a_queue(int kind) {
    int *null = 0, local[2000] = {0};
#pragma acc data copy(data, local) present(resident)
    {
        for (int round = 0; round < 3; round++) {
#pragma acc parallel loop async(round) deviceptr(null)
            for (int i = 0; i < 100; i++) data[i] = local[i] = resident[i] + fail(kind, null);
#pragma acc update self(local) async(round)
        }
    }
    return data[99];
}

int not_mapped(int unused) {
#pragma acc data copy(resident)
#pragma acc parallel present(data)
    data[0] = 1;
    return 0;
}

int maps_nonsense(int unused) {
    int *wild = (int *)4096;
#pragma omp target map(wild[0 : 10])
    wild[0] = 1;
    return 0;
}

// Gives 1 if only the resident data is mapped, and with one reference.
int is_tidy(int unused) {
    int was_present = omp_target_is_present(resident, 0);
#pragma omp target exit data map(release : resident)
    return was_present && !omp_target_is_present(resident, 0) && !omp_target_is_present(data, 0);
}
