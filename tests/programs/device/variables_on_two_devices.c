// Each device has its own copy of a variable, and keeps it when the rest of its data is dropped.
// env: GANTRY_DEVICE_COUNT=2
#include <assert.h>
#include <omp.h>

int total = 100;
#pragma omp declare target(total)

static void add(void) { total += 1 + omp_get_device_num(); }

int main(void) {
    for (int launch = 0; launch < 6; launch++) {
#pragma omp target device(launch % 2)
        add();
    }
    for (int device = 0; device < 2; device++) {
        omp_pause_resource(omp_pause_soft, device);
#pragma omp target update from(total) device(device)
        assert(total == 103 + 3 * device);
    }
}
