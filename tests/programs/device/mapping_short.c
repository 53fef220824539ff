// env: GANTRY_DEVICE=sim
// The mapped section is one element shorter than the loop.
int main(void) {
  int cells[100] = {0};
#pragma omp target teams distribute parallel for map(cells[0:99])
  for (int i = 0; i < 100; i++) cells[i] = i; // fault: cells[0:99]
  return 0;
}
