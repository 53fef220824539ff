// The Mandelbrot set on a GPU, one thread for each point. With no card, the software GPU runs the same PTX.
//
//   gantry run --device sim examples/mandelbrot.c
//   gantry emit --stage ptx examples/mandelbrot.c
#include <stdio.h>

enum { ROWS = 25, COLUMNS = 78, LIMIT = 200 };

static int escape_time(float real, float imaginary) {
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < LIMIT && x * x + y * y < 4; steps++) {
    float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return steps;
}

int main(void) {
  char picture[ROWS][COLUMNS];
  int inside = 0;
#pragma omp target teams distribute parallel for collapse(2) map(from : picture) reduction(+ : inside)
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) {
      int steps = escape_time(-2.1f + 2.8f * j / COLUMNS, 0.1f * (i - ROWS / 2));
      picture[i][j] = steps == LIMIT ? '#' : "   ..,,:;+"[steps < 9 ? steps : 9];
      inside += steps == LIMIT;
    }

  for (int i = 0; i < ROWS; i++) printf("%.*s\n", COLUMNS, picture[i]);
  printf("%d points never escaped\n", inside);
  return 0;
}
