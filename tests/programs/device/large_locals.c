// A team's large variables need neither the device's heap nor a thread's local memory.
#include <assert.h>
#include <stdint.h>

int main(void) {
    double sum = 0;
#pragma omp target teams distribute reduction(+ : sum) num_teams(3) thread_limit(8)
    for (int team = 0; team < 6; team++) {
        double huge[400000];
        _Alignas(128) int aligned[9001];
        assert((uintptr_t)aligned % 128 == 0);
#pragma omp parallel for
        for (int i = 0; i < 10; i++) huge[399990 + i] = aligned[8991 + i] = team * i;
        sum += huge[399999] + aligned[9000];
    }
    assert(sum == 2 * 9 * 15);

    int last = 99999;
#pragma omp target map(from : sum)
    {
        double serial[100000];
        serial[last] = 4;
        sum = serial[99999];
    }
    assert(sum == 4);
}
