// Storage of varying length on the stack, under a recursive call, with each lane asking for another amount.
// launch: 1 3
// result: 1 4 10
#include <alloca.h>

__device__ __noinline__ unsigned triangles(unsigned count) {
    if (count == 0) return 0;
    volatile unsigned *numbers = (unsigned *)alloca(count * sizeof(unsigned));
    for (unsigned i = 0; i < count; i++) numbers[i] = i + 1;
    unsigned sum = triangles(count - 1);
    for (unsigned i = 0; i < count; i++) sum += numbers[i];
    return sum;
}

extern "C" __global__ void test(unsigned *buffer) { buffer[threadIdx.x] = triangles(threadIdx.x + 1); }
