// Which thread gets which iteration, when a worksharing loop hands out the tiles of a nest.
// Try other sizes and schedules, or put `#pragma omp interchange` between the two directives.
//
//   gantry run examples/tiles.c
//   gantry emit --stage ir --after transform examples/tiles.c
#include <omp.h>
#include <stdio.h>

enum { ROWS = 10, COLUMNS = 44 };

int main(void) {
  char owner[ROWS][COLUMNS];
#pragma omp parallel for collapse(2) schedule(static, 1) num_threads(4)
#pragma omp tile sizes(4, 10)
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) owner[i][j] = "#.o/"[omp_get_thread_num()];

  for (int i = 0; i < ROWS; i++) printf("%.*s\n", COLUMNS, owner[i]);
  return 0;
}
