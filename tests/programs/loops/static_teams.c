// `dist_schedule(static)` gives each team one chunk, on a GPU too, where the default is cyclic.
#include <assert.h>
#include <omp.h>

int main(void) {
  int alone[12], with_threads[12];
#pragma omp target teams distribute num_teams(3) dist_schedule(static) map(from : alone)
  for (int i = 0; i < 12; i++) alone[i] = omp_get_team_num();
#pragma omp target teams distribute parallel for num_teams(3) dist_schedule(static) map(from : with_threads)
  for (int i = 0; i < 12; i++) with_threads[i] = omp_get_team_num();
  for (int i = 0; i < 12; i++) assert(alone[i] == i / 4 && with_threads[i] == i / 4);
}
