// env: GANTRY_DEVICE=sim
// A heap array is used on the device and never mapped.
#include <stdlib.h>
int main(void) {
  double *weights = calloc(64, sizeof *weights), total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < 64; i++) total += weights[i]; // fault: mapped
  return total != 0;
}
