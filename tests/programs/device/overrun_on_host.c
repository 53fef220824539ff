// The `host` device notices a write just past a mapping.
// env: GANTRY_DEVICE=host
int main(void) {
    int cells[8] = {0}, *p = cells;
#pragma omp target map(p[0 : 4]) // fault: past the end
    p[4] = 1;
}
