// An atomic on a byte does race with a plain read of that byte.
// env: GANTRY_DEVICE=sim GANTRY_SIM_SEED=1
int main(void) {
    char bytes[4] = {0}, seen[8];
#pragma omp target parallel for num_threads(8)
    for (int i = 0; i < 8; i++) {
#pragma omp atomic // fault: race
        bytes[1]++; // fault: race
        seen[i] = bytes[1]; // fault: race
    }
}
