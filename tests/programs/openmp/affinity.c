// Threads are bound to their places, whatever processors the machine has.
// env: OMP_PLACES=threads OMP_PROC_BIND=spread,close OMP_AFFINITY_FORMAT=%n/%N
#define _GNU_SOURCE
#include <assert.h>
#include <omp.h>
#include <sched.h>
#include <string.h>

static void check_bound(void) {
  int processor;
  cpu_set_t mask;
  assert(omp_get_place_num_procs(omp_get_place_num()) == 1);
  omp_get_place_proc_ids(omp_get_place_num(), &processor);
  assert(sched_getaffinity(0, sizeof mask, &mask) == 0 && CPU_COUNT(&mask) == 1 && CPU_ISSET(processor, &mask));
}

int main(void) {
  int places = omp_get_num_places();
  assert(places > 0 && omp_get_partition_num_places() == places && omp_get_proc_bind() == omp_proc_bind_spread);
#pragma omp parallel num_threads(places)
  {
    int partition;
    assert(omp_get_partition_num_places() == 1 && omp_get_proc_bind() == omp_proc_bind_close);
    omp_get_partition_place_nums(&partition);
    assert(partition == omp_get_thread_num() && omp_get_place_num() == partition);
    check_bound();
  }
#pragma omp parallel num_threads(3) proc_bind(primary)
  assert(omp_get_place_num() == 0), check_bound();

  char text[64];
  assert(omp_capture_affinity(text, sizeof text, NULL) == 3 && strcmp(text, "0/1") == 0);
  omp_set_affinity_format("[%3N|%.3{num_teams}|%0.4a|%q|%%]");
  omp_capture_affinity(text, sizeof text, "");
  assert(strcmp(text, "[1  |  1|-001|undefined|%]") == 0);
  assert(omp_get_affinity_format(text, 5) == 32 && strcmp(text, "[%3N") == 0);
}
