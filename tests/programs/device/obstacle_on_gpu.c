// A region that cannot be offloaded says what stands in the way, however deep in its callees.
// env: GANTRY_DEVICE=sim
#include <stdlib.h>

static int has_home(void) {
    return getenv("HOME") != NULL; // fault: getenv
}

int main(void) {
    int found;
#pragma omp target map(from : found)
    found = has_home();
    return 0;
}
