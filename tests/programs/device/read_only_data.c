// Data behind a pointer to `const` may be read-only, or may change under another name.
#include <assert.h>

static const double table[4] = {1, 2, 3, 4};

int main(void) {
    const double *t = table;
    const char *text = "hello";
    int cells[2] = {1, 2}, *writable = cells, sum;
    const int *view = cells;
#pragma omp target map(t[0 : 4], text[0 : 5], view[0 : 2]) map(from : sum)
    {
        sum = t[3] + text[1];
        writable[1] = 7;
    }
    assert(sum == 4 + 'e' && cells[1] == 7);
}
