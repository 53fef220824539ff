// An obstacle is named as the program wrote it, not by what it is compiled to.
// flags: -Werror=host-only-region
void histogram(double *bins, int n) {
#pragma omp target teams distribute parallel for reduction(+ : bins[1 : n]) // error: `bins`
    for (int i = 0; i < 400; i++) bins[1 + i % n] += i;
}

void prefix_sums(void) {
    int a[60], sum = 0;
#pragma omp target parallel for reduction(inscan, + : sum) map(sum) // error: `scan`
    for (int i = 0; i < 60; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        a[i] = sum;
    }
}

void wavefront(void) {
    int a[20] = {0};
#pragma omp target parallel for ordered(1)
    for (int i = 1; i < 20; i++) {
#pragma omp ordered depend(sink : i - 1) // error: doacross
        a[i] += a[i - 1];
#pragma omp ordered depend(source)
    }
}
