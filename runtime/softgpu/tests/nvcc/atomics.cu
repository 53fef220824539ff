// A spin lock that all lanes contend for, a histogram in shared memory, and a compare-and-swap loop.
// launch: 4 96
// result: 384 0 383 1136623616 1136656384 96 96 96 96
extern "C" __global__ void test(unsigned *result) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    while (atomicCAS(&result[1], 0, 1)) __nanosleep(20);
    __threadfence();
    result[0]++;
    __threadfence();
    atomicExch(&result[1], 0);

    atomicMax(&result[2], index);
    for (unsigned seen = 0, old; __uint_as_float(seen) < index; seen = old)
        if ((old = atomicCAS(&result[3], seen, __float_as_uint(index))) == seen) break;
    atomicAdd((float *)&result[4], 1);

    __shared__ unsigned bins[4];
    if (threadIdx.x < 4) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[index % 4], 1);
    __syncthreads();
    if (threadIdx.x < 4) atomicAdd(&result[5 + threadIdx.x], bins[threadIdx.x]);
}
