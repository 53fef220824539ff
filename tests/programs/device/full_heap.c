// Large variables that a function shares with its parallel region go on the heap, which may be full.
// env: GANTRY_DEVICE=sim
#include <stdlib.h>

static void fill(void) { // fault: heap
    double cells[20000];
#pragma omp parallel for
    for (int i = 0; i < 8; i++) cells[i] = i;
}

int main(void) {
#pragma omp target
    {
        while (malloc(100000) != NULL) {}
        fill();
    }
}
