// env: GANTRY_DEVICE=sim
// The struct is copied, but the array behind its pointer is not.
#include <stdlib.h>
struct Mesh { int count; float *heights; };
int main(void) {
  struct Mesh mesh = {32, calloc(32, sizeof(float))};
#pragma acc parallel loop copy(mesh)
  for (int i = 0; i < 32; i++) mesh.heights[i] = i; // fault: attach
  return 0;
}
