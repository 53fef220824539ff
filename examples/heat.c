// Heat spreads across a plate from a hot spot and a warm edge, until the plate stops changing.
// The two loops are collapsed into one, and a reduction finds the largest change.
//
//   gantry run -O2 -Rpass examples/heat.c
//   gantry emit --stage ir --after collapse examples/heat.c
#include <math.h>
#include <stdio.h>

enum { ROWS = 20, COLUMNS = 64 };

static double relax(double to[ROWS][COLUMNS], double from[ROWS][COLUMNS]) {
  double change = 0;
#pragma omp parallel for collapse(2) reduction(max : change)
  for (int i = 1; i < ROWS - 1; i++)
    for (int j = 1; j < COLUMNS - 1; j++) {
      int is_hot_spot = i == ROWS / 3 && j == 2 * COLUMNS / 3;
      to[i][j] = is_hot_spot ? 1 : (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
      change = fmax(change, fabs(to[i][j] - from[i][j]));
    }
  return change;
}

int main(void) {
  static double plate[2][ROWS][COLUMNS];
  for (int i = 0; i < ROWS; i++) plate[0][i][0] = plate[1][i][0] = 0.9;

  int steps = 0;
  while (relax(plate[(steps + 1) % 2], plate[steps % 2]) > 1e-7) steps++;

  for (int i = 1; i < ROWS - 1; i++) {
    for (int j = 0; j < COLUMNS; j++) putchar(" .:-=+*#%@"[(int)(9.9 * sqrt(plate[0][i][j]))]);
    putchar('\n');
  }
  printf("settled after %d steps\n", steps);
  return 0;
}
