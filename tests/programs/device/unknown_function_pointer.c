// env: GANTRY_DEVICE=sim
static int host_only(int x) { return x + 1; }

int main(void) {
    int (*volatile function)(int) = host_only, x = 1;
#pragma omp target map(x)
    x = function(x); // fault: declare
}
