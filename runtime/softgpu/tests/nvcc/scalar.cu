// Arithmetic, conversions, calls and printf on one thread. The same source builds for the host,
// which is where the expected output comes from.
// launch: 1 1
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __CUDACC__
#define __device__
#define __global__
#define __constant__
#define __noinline__
#endif

typedef unsigned long long u64;

// Volatile, so that nvcc cannot work the answers out itself.
__device__ volatile long long integers[] = {0, 1, -1, 7, -13, 255, 32768, 2147483647, -2147483647, 0x123456789abcdefLL, -0x7fedcba987654321LL};
__device__ volatile double reals[] = {0.0, -0.0, 1.0, -2.5, 0.1, 3.5, 1e-40, 123456.789, -1e9, 1e-310};
__constant__ short primes[2][3] = {{2, 3, 5}, {7, 11, -13}};
__device__ const char *names[] = {"zero", "one", "two"};
struct __attribute__((packed)) Packed { char tag; const volatile double *value; };
__device__ Packed packed = {'p', &reals[3]};

__device__ u64 mix(u64 hash, u64 value) { return (hash << 7 | hash >> 57) * 1099511628211ULL ^ value; }

template <class T> __device__ u64 bits(T value) {
    u64 result = 0;
    if (value == value) memcpy(&result, &value, sizeof value);
    return result;
}

template <class T> __device__ __noinline__ u64 integer_hash() {
    u64 hash = 0;
    for (int i = 0; i < 11; i++)
        for (int j = 0; j < 11; j++) {
            T a = integers[i], b = integers[j];
            int count = b & (8 * sizeof(T) - 1);
            T results[] = {T((u64)a + b), T((u64)a - b), T((u64)a * b), T(b ? a / b : 0), T(b ? a % b : 0), T(a / 7), T(a % 10),
                           T(a & ~b), T(a | b), T(a ^ b), T((u64)a << count), T(a >> count), a < b ? a : b, T(a >= b), T(a >> 3 & 31)};
            for (T result : results) hash = mix(hash, result);
            hash = mix(mix(hash, bits((float)a)), bits((double)a));
            unsigned __int128 wide = (unsigned __int128)a * b + ((unsigned __int128)hash << 9);
            hash = mix(mix(hash, wide >> 64), wide);
        }
    return hash;
}

template <class T> __device__ __noinline__ u64 real_hash() {
    u64 hash = 0;
    for (int i = 0; i < 10; i++)
        for (int j = 0; j < 10; j++) {
            T a = reals[i], b = reals[j];
            T results[] = {a + b, a - b, a * b, a / b, fma(a, b, a), sqrt(a), fabs(a), -a, copysign(a, b), floor(a), ceil(a),
                           trunc(a), rint(a), round(a), fmod(a, b), fmax(a, b + 1), fmin(a, b + 1), T(float(a))};
            for (T result : results) hash = mix(hash, bits(result));
            T ratio = a / b;
            hash = mix(hash, (ratio < a) + 2 * (ratio != b) + 4 * !(ratio >= b) + 8 * (ratio == a));
            hash = mix(mix(mix(hash, (int)a), (long long)a), (unsigned)fabs(a));
        }
    return hash;
}

struct Triple { char small; double large; int list[3]; };
__device__ __noinline__ Triple turn(Triple triple, int index) {
    triple.list[index] += triple.small;
    triple.large *= 2;
    return triple;
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int twice(int n) { return 2 * n; }
__device__ int (*functions[])(int) = {fibonacci, twice};

extern "C" __global__ void test(unsigned *) {
    printf("%llx %llx %llx %llx\n", integer_hash<signed char>(), integer_hash<short>(), integer_hash<int>(), integer_hash<long long>());
    printf("%llx %llx %llx %llx\n", integer_hash<unsigned char>(), integer_hash<unsigned short>(), integer_hash<unsigned>(), integer_hash<u64>());
    printf("%llx %llx\n", real_hash<float>(), real_hash<double>());

    int one = integers[1];
    Triple triple = turn(Triple{-3, 1.25, {10, 20, 30}}, one);
    printf("%d %g %d %d\n", triple.small, triple.large, triple.list[0], triple.list[1]);
    printf("%d %d %d %s %g\n", functions[one - 1](15), functions[one](15), primes[one][2 * one], names[2 * one], *packed.value);

    char *text = (char *)malloc(4);
    for (int i = 0; i < 4; i++) text[i] = i < 3 ? 'a' + i * one : 0;
    printf("[%s] [%5.2s] [%-5s] [%c] 100%%\n", text, text, text, text[2]);
    free(text);

    for (int i = 2; i < 6; i++) {
        double x = reals[i];
        printf("%.11f %.11f %.11f %.11f %.4f\n", sin(x), exp(x), log(fabs(x)), pow(fabs(x), x), atan2f(x, 2) + expf(x));
    }
    for (int i = 0; i < 10; i++) {
        double x = reals[i];
        printf("%f|%+.0f|%012.3e|%G|%#g|%-9.2g|%a|%.1A|%*.*f|%#.0f\n", x, x, x, x, x, x, x, x, 8, 1, x, x);
    }
    for (int i = 0; i < 11; i++) {
        long long n = integers[i];
        int m = n;
        printf("%d|% 5d|%-+6i|%06d|%.3u|%.0d|%#x|%#o|%hd|%hhu|%lld|%llX\n", m, m, m, m, m, m, m, m, m, m, n, n);
    }
    printf("%f %5F %05f\n", 1 / reals[0], 1 / reals[1], 1 / reals[0]);
}

#ifndef __CUDACC__
int main() { test(0); }
#endif
