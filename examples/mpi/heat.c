// Heat spreads across a plate that is cut into strips, one for each MPI rank. A rank keeps its strip on a device of its
// own, and only the rows at the cuts travel. Host threads set the strip up and add it up.
//
//   OMPI_CC=gantry-cc mpicc -O2 -fopenmp examples/mpi/heat.c -o heat
//   GANTRY_DEVICE=sim GANTRY_DEVICE_COUNT=2 mpirun -n 2 ./heat
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 96, COLUMNS = 64, STEPS = 40 };

// The ranks on one machine share its devices out among themselves.
static void choose_device(int rank) {
  MPI_Comm machine;
  int local_rank;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  if (omp_get_num_devices() > 0) omp_set_default_device(local_rank % omp_get_num_devices());
  fprintf(stderr, "rank %d uses device %d\n", rank, omp_get_default_device());
}

// A strip has its own rows from 1 to `rows`. Rows 0 and `rows + 1` are copies of its neighbours'.
static void exchange(double *strip, int rows, int above, int below) {
  double *top = strip, *first = top + COLUMNS, *last = top + rows * COLUMNS, *bottom = last + COLUMNS;
#pragma omp target update from(first[:COLUMNS], last[:COLUMNS])
  MPI_Sendrecv(first, COLUMNS, MPI_DOUBLE, above, 0, bottom, COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(last, COLUMNS, MPI_DOUBLE, below, 1, top, COLUMNS, MPI_DOUBLE, above, 1, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
#pragma omp target update to(top[:COLUMNS], bottom[:COLUMNS])
}

static double relax(double *to, const double *from, int rows) {
  double change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max : change)
  for (int i = 1; i <= rows; i++)
    for (int j = 1; j < COLUMNS - 1; j++) {
      int at = i * COLUMNS + j;
      to[at] = (from[at - COLUMNS] + from[at + COLUMNS] + from[at - 1] + from[at + 1]) / 4;
      change = fmax(change, fabs(to[at] - from[at]));
    }
  return change;
}

int main(int argc, char **argv) {
  int support, rank, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks > ROWS) MPI_Abort(MPI_COMM_WORLD, 2);
  choose_device(rank);

  int start = rank * ROWS / ranks, rows = (rank + 1) * ROWS / ranks - start, cells = (rows + 2) * COLUMNS;
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  double *even = calloc(cells, sizeof *even), *odd = calloc(cells, sizeof *odd), change = 0;
#pragma omp parallel for
  for (int i = 1; i <= rows; i++) even[i * COLUMNS] = odd[i * COLUMNS] = start + i;

#pragma omp target data map(tofrom : even[:cells]) map(to : odd[:cells])
  for (int step = 0; step < STEPS; step += 2) {
    exchange(even, rows, above, below);
    relax(odd, even, rows);
    exchange(odd, rows, above, below);
    change = relax(even, odd, rows);
  }

  // Whole numbers add up to the same total however the plate is cut.
  long long heat = 0;
#pragma omp parallel for reduction(+ : heat)
  for (int at = COLUMNS; at < cells - COLUMNS; at++) heat += llround(even[at] * 1e6);
  MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) printf("heat %.6f, last change %.9f\n", heat / 1e6, change);

  free(even);
  free(odd);
  MPI_Finalize();
  return 0;
}
