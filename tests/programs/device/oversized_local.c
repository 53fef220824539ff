// A thread's own variable must fit in its local memory.
// env: GANTRY_DEVICE=sim
int main(void) {
#pragma omp target parallel
    {
        volatile double samples[100000]; // fault: `samples`
        samples[0] = 1;
    }
}
