// Members that are mapped together share a count, and a section of length zero counts too.
#include <assert.h>
#include <omp.h>

static int is_present(void *address) { return omp_target_is_present(address, omp_get_default_device()); }

int main(void) {
    int a[10] = {0}, *p = a;
    struct { int count, unused, *data; } s = {10, 0, a};
#pragma omp target enter data map(to : s.count, s.data[0 : 10])
#pragma omp target exit data map(release : s.data[0 : 10])
    assert(is_present(&s.data) && !is_present(a));
#pragma omp target exit data map(release : s.count)
    assert(!is_present(&s.data));

#pragma omp target enter data map(to : a[0 : 2], a[5 : 2])
#pragma omp target enter data map(alloc : p[5 : 0])
#pragma omp target exit data map(release : a[0 : 2], a[5 : 2])
    assert(!is_present(a) && is_present(a + 5));

    // The array and the pointer each have their own view, so their sections may lie apart.
#pragma omp target map(p[0 : 2], a[5 : 2])
    p[1] = a[5] + 1;
#pragma omp target exit data map(release : p[5 : 0])
    assert(a[1] == 1 && !is_present(a + 5));
}
