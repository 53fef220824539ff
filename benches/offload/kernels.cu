// The kernels of kernels.c in hand-written CUDA, and the sum from CUB too, with the same data and output.
// Each time runs from the launch until the host has the result, as it must for a target region.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_reduce.cuh>
#include <vector>

constexpr int THREADS = 256, SUM_BLOCKS = 1024;

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

__device__ double warp_sum(double value) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    return value;
}

// Leaves one total for each block.
__global__ void sum(int n, const double *values, double *totals) {
    __shared__ double warps[THREADS / 32];
    double total = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) total += values[i];
    total = warp_sum(total);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = total;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    total = warp_sum(threadIdx.x < THREADS / 32 ? warps[threadIdx.x] : 0);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

__global__ void stencil(int side, const double *in, double *out) {
    int i = 1 + blockIdx.y * blockDim.y + threadIdx.y, j = 1 + blockIdx.x * blockDim.x + threadIdx.x;
    int at = i * side + j;
    if (i < side - 1 && j < side - 1) out[at] = 0.25 * (in[at - side] + in[at + side] + in[at - 1] + in[at + 1]);
}

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    std::exit(1);
}

template <typename T> static T *upload(const std::vector<T> &host) {
    T *device;
    check(cudaMalloc(&device, host.size() * sizeof(T)));
    check(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

template <typename T> static std::vector<T> download(const T *device, int count) {
    std::vector<T> host(count);
    check(cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

// The first run loads the module, so it does not count.
template <typename Run> static double median_seconds(int rounds, Run run) {
    std::vector<double> seconds;
    for (int round = -1; round < rounds; round++) {
        auto start = std::chrono::steady_clock::now();
        run();
        check(cudaGetLastError());
        check(cudaDeviceSynchronize());
        std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        if (round >= 0) seconds.push_back(taken.count());
    }
    std::sort(seconds.begin(), seconds.end());
    return seconds[rounds / 2];
}

static void report(const char *name, double checksum, double seconds) {
    std::printf("%s %.9e %.9f\n", name, checksum, seconds);
}

int main(int argc, char **argv) {
    if (argc != 3) return std::fprintf(stderr, "usage: %s SIDE ROUNDS\n", argv[0]), 2;
    int side = std::atoi(argv[1]), rounds = std::atoi(argv[2]), n = side * side;
    std::vector<double> data(n);
    for (int i = 0; i < n; i++) data[i] = i % 17;
    float *x = upload(std::vector<float>(data.begin(), data.end())), *y = upload(std::vector<float>(n));
    double *in = upload(data), *out = upload(std::vector<double>(n));
    double *partials = upload(std::vector<double>(SUM_BLOCKS)), *total = upload(std::vector<double>(1));

    double checksum = 0;
    double seconds = median_seconds(rounds, [&] { saxpy<<<(n + THREADS - 1) / THREADS, THREADS>>>(n, 0.5f, x, y); });
    for (float value : download(y, n)) checksum += value;
    report("saxpy", checksum, seconds);

    seconds = median_seconds(rounds, [&] {
        sum<<<SUM_BLOCKS, THREADS>>>(n, in, partials);
        sum<<<1, THREADS>>>(SUM_BLOCKS, partials, total);
        checksum = download(total, 1)[0];
    });
    report("sum", checksum, seconds);

    size_t scratch_bytes = 0;
    check(cub::DeviceReduce::Sum(nullptr, scratch_bytes, in, total, n));
    char *scratch = upload(std::vector<char>(scratch_bytes + 1));
    seconds = median_seconds(rounds, [&] {
        check(cub::DeviceReduce::Sum(scratch, scratch_bytes, in, total, n));
        checksum = download(total, 1)[0];
    });
    report("sum/CUB", checksum, seconds);

    dim3 block(32, 8), grid((side + block.x - 1) / block.x, (side + block.y - 1) / block.y);
    seconds = median_seconds(rounds, [&] { stencil<<<grid, block>>>(side, in, out); });
    data = download(out, n);
    checksum = 0;
    for (int i = 0; i < n; i++) checksum += data[i] * (i % 7 + 1);
    report("stencil", checksum, seconds);
    return 0;
}
