// Sections whose bounds show only at run time that they are contiguous.
#include <assert.h>

int main(void) {
    int n = 2, m = 3, one = 1, none = 0, a[4][3] = {0}, b[n][m];
    b[1][2] = 5;
#pragma omp target data map(alloc : a[1 : n][0 : m], b[0 : n][0 : m])
    {
#pragma omp target update to(b[0 : n][0 : m], a[0 : none][0 : n])
#pragma omp target
        a[2][1] = a[1][1] = b[1][2];
#pragma omp target update from(a[2 : one][0 : n])
        assert(a[2][1] == 5 && a[1][1] == 0);
#pragma omp target update from(a[1 : n][0 : m])
    }
    assert(a[1][1] == 5);
}
