// Locks, the clock, device numbers and cancellation points in a kernel.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

static void locks(void) {
    int plain = 0, nested = 0, depth = 0;
#pragma omp target map(plain, nested, depth)
    {
        omp_lock_t lock;
        omp_nest_lock_t nest;
        omp_init_lock(&lock);
        omp_init_nest_lock_with_hint(&nest, omp_sync_hint_none);
#pragma omp parallel for num_threads(40)
        for (int i = 0; i < 80; i++) {
            omp_set_lock(&lock);
            plain += !omp_test_lock(&lock);
            omp_unset_lock(&lock);
            omp_set_nest_lock(&nest);
            depth = omp_test_nest_lock(&nest);
            omp_unset_nest_lock(&nest);
            nested++;
            omp_unset_nest_lock(&nest);
        }
        omp_destroy_lock(&lock);
        omp_destroy_nest_lock(&nest);
    }
    assert(plain == 80 && nested == 80 && depth == 2);
}

int main(void) {
    locks();
    int number, count, initial, zero, iterations = 0;
#pragma omp target map(from : number, count, initial, zero) map(iterations)
    {
        double start = omp_get_wtime();
        while (omp_get_wtime() < start + 10 * omp_get_wtick()) {}
        number = omp_get_device_num(), count = omp_get_num_devices(), initial = omp_get_initial_device();
        int *zeros = calloc(3, sizeof *zeros);
        zero = zeros[2];
        free(zeros);
        omp_set_dynamic(0);
#pragma omp parallel
#pragma omp for reduction(+ : iterations)
        for (int i = 0; i < 50; i++) {
#pragma omp cancel for
            iterations++;
        }
    }
    assert(number == omp_get_default_device() && count == omp_get_num_devices() && initial == count);
    assert(zero == 0 && iterations == 50);
}
