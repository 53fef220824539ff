// An interop object lives from `init` to `destroy`, in order with the tasks that it depends on.
#include <assert.h>
#include <omp.h>

int main(void) {
    int value = 0, problem;
    omp_interop_t object = omp_interop_none;
#pragma omp target map(value) nowait depend(out : value)
    value = 4;
#pragma omp interop init(prefer_type("cuda"), target, targetsync : object) device(0) depend(in : value)
    assert(value == 4);
    assert(object == omp_interop_none || omp_get_interop_int(object, omp_ipr_device_num, &problem) == 0);
#pragma omp interop use(object) nowait
#pragma omp interop destroy(object)
    assert(object == omp_interop_none);
}
