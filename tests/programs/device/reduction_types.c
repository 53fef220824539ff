// Reductions of narrow, wide, floating, complex and array operands, and the same bits on every run.
#include "../c/check.h"

enum { N = 1000 };

static double harmonic(void) {
    double sum = 0;
#pragma omp target teams distribute parallel for num_teams(7) num_threads(45) reduction(+ : sum)
    for (int i = 1; i <= N; i++) sum += 1.0 / i;
    return sum;
}

int main(void) {
    unsigned char wrapped = 3;
    signed char least = 100;
    short most = -5;
    _Bool all = 1, any = 0;
    unsigned long long mixed = 1, expected_mixed = 1;
    float halves = 0.5f;
    double product = 3;
    double _Complex turns = 1;
    int bins[5] = {1, 1, 1, 1, 1};
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(70) \
    reduction(+ : wrapped, halves, turns, bins) reduction(min : least) reduction(max : most) \
    reduction(&& : all) reduction(|| : any) reduction(^ : mixed) reduction(* : product)
    for (int i = 0; i < N; i++) {
        wrapped += (unsigned char)i;
        if (i % 200 - 110 < least) least = (signed char)(i % 200 - 110);
        if (i * 30 > most) most = (short)(i * 30);
        all = all && i >= 0;
        any = any || i == 777;
        mixed ^= i * 0x9e3779b97f4a7c15ull;
        halves += 0.5f;
        product *= i % 100 ? 1 : 2;
        __real__ turns += 1;
        __imag__ turns += i;
        bins[i % 5] += i % 5;
    }
    for (int i = 0; i < N; i++) expected_mixed ^= i * 0x9e3779b97f4a7c15ull;
    CHECK(wrapped == (unsigned char)(3 + N * (N - 1) / 2) && least == -110 && most == 30 * (N - 1));
    CHECK(all && any && mixed == expected_mixed && halves == 500.5f && product == 3 * 1024);
    CHECK(__real__ turns == N + 1 && __imag__ turns == N * (N - 1) / 2);
    for (int i = 0; i < 5; i++) CHECK(bins[i] == 1 + 200 * i);

    double first = harmonic();
    CHECK(first > 7.485 && first < 7.486);
    for (int run = 0; run < 3; run++) CHECK(harmonic() == first);
    return 0;
}
