// The array leaves the device by a routine, which does not detach the member.
// env: GANTRY_DEVICE=sim
#include <openacc.h>
struct Grid { int count, *cells; };
int main(void) {
  int cells[4] = {0};
  struct Grid grid = {4, cells};
#pragma acc enter data copyin(grid, grid.cells[0:4])
  acc_delete(cells, sizeof cells);
#pragma acc serial present(grid)
  grid.cells[1] = 1; // fault: `grid.cells`,
  return 0;
}
