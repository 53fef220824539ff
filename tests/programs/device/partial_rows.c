// A section with gaps is refused when its bounds become known.
int main(void) {
    int n = 3, a[6][6] = {0};
#pragma omp target map(a[1 : n][0 : n]) // fault: contiguous
    a[3][2] = 1;
}
