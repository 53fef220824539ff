// Sections with rows behind pointers, and sections that a compute construct finds through an enclosing clause.
#include <assert.h>
#include <stdlib.h>

enum { ROWS = 5, COLUMNS = 9 };

struct Matrix { int rows; int **cells; };

static int **new_rows(void) {
  int **rows = malloc(ROWS * sizeof *rows);
  for (int i = 0; i < ROWS; i++) rows[i] = calloc(COLUMNS, sizeof **rows);
  return rows;
}

static void rows_behind_pointers(void) {
  int **a = new_rows(), *second = a[1], n = ROWS - 1;
#pragma acc parallel loop collapse(2) copy(a[1:n][2:COLUMNS - 2])
  for (int i = 1; i < ROWS; i++)
    for (int j = 2; j < COLUMNS; j++) a[i][j] += 10 * i + j;
  assert(a[1] == second && a[0][2] == 0 && a[1][1] == 0 && a[1][2] == 12 && a[4][8] == 48);

  struct Matrix m = {ROWS, a};
#pragma acc enter data copyin(m, m.cells[0:ROWS][0:COLUMNS])
  a[2][3] = -1;
#pragma acc update device(m.cells[2:1][3:1])
#pragma acc parallel loop present(m)
  for (int i = 0; i < m.rows; i++) m.cells[i][0] = m.cells[2][3] - i;
#pragma acc update self(m.cells[0:2][0:1])
  assert(a[1][0] == -2);
#pragma acc exit data copyout(m.cells[0:ROWS][0:COLUMNS]) delete(m)
  assert(m.cells == a && a[1] == second && a[4][0] == -5);
}

static void array_of_pointers(void) {
  int x[3] = {1, 2, 3}, y[3] = {4, 5, 6}, *both[2] = {x, y};
#pragma acc data copy(both[:][0:3])
#pragma acc serial
  both[1][2] += both[0][1];
  assert(y[2] == 8 && both[0] == x);
}

static void bias_of_an_enclosing_clause(void) {
  int storage[40] = {0}, *p = storage, first = 20;
#pragma acc data copy(p[first:10])
  {
    first = 0;
#pragma acc parallel loop
    for (int i = 20; i < 30; i++) p[i] = i;
  }
  assert(storage[19] == 0 && storage[20] == 20 && storage[29] == 29);
}

static void member_of_an_absent_struct(void) {
  int storage[4] = {0};
  struct Vector { int length, *items; } v = {4, storage}, *w = &v;
#pragma acc data copy(v.items[0:4])
#pragma acc parallel loop
  for (int i = 0; i < v.length; i++) v.items[i] = i;
#pragma acc data copy(w->items[0:4])
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) w->items[i] *= 2;
  assert(v.items == storage && storage[3] == 6);
}

static void block_of_a_matrix(void) {
  int a[4][4] = {0};
#pragma acc data copyin(a)
  {
#pragma acc serial
    a[1][1] = a[2][2] = 1;
#pragma acc update self(a[1:2][1:2])
  }
  assert(a[1][1] == 1 && a[2][2] == 1);
}

int main(void) {
  rows_behind_pointers();
  array_of_pointers();
  bias_of_an_enclosing_clause();
  member_of_an_absent_struct();
  block_of_a_matrix();
}
