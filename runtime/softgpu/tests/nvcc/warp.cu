// Warp intrinsics, bit intrinsics, vectors and divergent recursion, each checked against plain code.
// launch: 2 64
// result: 128
#include <assert.h>

__device__ __noinline__ int depth_sum(int n, const int *above) {
    int here[2] = {*above + n, n};
    return n == 0 ? *above : depth_sum(n - 1, &here[0]) + here[1] - n;
}

extern "C" __global__ void test(unsigned *result) {
    unsigned lane = threadIdx.x % 32, word = 0x9e3779b9u * (threadIdx.x + 1);
    assert(__shfl_sync(~0u, lane, 3, 8) == lane / 8 * 8 + 3);
    assert(__shfl_up_sync(~0u, lane, 2, 16) == (lane % 16 < 2 ? lane : lane - 2));
    assert(__shfl_down_sync(~0u, lane, 5, 8) == (lane % 8 > 2 ? lane : lane + 5));
    assert(__ballot_sync(~0u, lane % 4 == 1) == 0x22222222);
    assert(__any_sync(~0u, lane == 7) && !__all_sync(~0u, lane != 7) && __uni_sync(~0u, threadIdx.x < 32));
    assert(__match_any_sync(~0u, lane / 4) == 15u << lane / 4 * 4);
    if (lane % 2) assert(__shfl_xor_sync(0xaaaaaaaa, lane, 2) == (lane ^ 2));

    unsigned ones = 0, reversed = 0, length = 0;
    for (unsigned rest = word; rest; rest /= 2, length++) ones += rest & 1, reversed |= (rest & 1) << (31 - length);
    assert(__popc(word) == ones && __brev(word) == reversed && __clz(word) == 32 - length && __ffs(reversed) == 33 - length);
    assert(__byte_perm(word, lane, 0x4012) == (lane << 24 | (word & 255) << 16 | (word & 0xff00) | (word >> 16 & 255)));
    assert(__funnelshift_r(word, ones, lane) == unsigned((1ULL * ones << 32 | word) >> lane));
    assert(__umulhi(word, reversed) == 1ULL * word * reversed >> 32);
    float divisor = 3 << lane % 8;
    assert(__float_as_int(__fdiv_ru(1, divisor)) == __float_as_int(__fdiv_rd(1, divisor)) + 1);
    assert(__dsqrt_ru(divisor) == nextafter(__dsqrt_rd(divisor), 100.0));

    __shared__ float4 vectors[64];
    vectors[threadIdx.x] = make_float4(lane, 1, 2, threadIdx.x);
    __syncwarp();
    float4 other = vectors[threadIdx.x ^ 1];
    assert(other.x == (lane ^ 1) && other.y + other.z == 3 && other.w == (threadIdx.x ^ 1));

    int start = 100, n = lane % 7;
    assert(depth_sum(n, &start) == 100 + n * (n + 1) / 2);
    assert(__syncthreads_count(lane < 5) == 10);
    atomicAdd(result, 1);
}
