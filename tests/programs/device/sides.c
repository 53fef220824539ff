// Code that only the initial device runs is no obstacle to a GPU.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

int host_calls;
int on_gpu(void) { return 2; }
#pragma omp declare variant(on_gpu) match(device = {kind(nohost)})
int side(void) { return host_calls += !getenv("GANTRY_NO_SUCH_VARIABLE"); }

static int early(void) {
    if (!omp_is_initial_device()) return 10;
    return atoi("20");
}

static int recurse(int depth) {
    if (depth > 0) return depth;
#pragma omp target map(depth)
    depth = recurse(3);
    return depth;
}

int first = 1, *pointer = &first;
#pragma omp declare target(pointer)

int main(void) {
    for (int offload = 0; offload < 2; offload++) {
        int sum = 0, number = -5;
#pragma omp target if (offload) map(sum, number)
        sum = side() + early(), number = omp_get_device_num();
        assert(sum == (offload ? 12 : 21) && number == (offload ? 0 : omp_get_initial_device()));
    }
    assert(recurse(0) == 3);
#pragma omp target
    assert(pointer == &first);
}
