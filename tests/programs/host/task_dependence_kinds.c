// mutexinoutset, inoutset, omp_all_memory, iterators and dependence objects, on a team of one and of several.
#include <assert.h>
#include <omp.h>

static void dawdle(void) {
  for (volatile int k = 0; k < 20000; k++) {}
}

static void graph(int n) {
  int cell[16] = {0}, a = 0, b = 0, set = 0, total = 0;
  omp_event_handle_t event;
  omp_depend_t object;
#pragma omp task detach(event) depend(out : omp_all_memory)
  {}
  for (int i = 0; i < n; i++) {
#pragma omp task depend(out : cell[i : 1]) shared(cell)
    dawdle(), cell[i] = i;
  }
#pragma omp task depend(iterator(j = n - 1 : -1 : -1), in : cell[j]) depend(out : total) shared(cell, total)
  for (int i = 0; i < n; i++) total += cell[i];
#pragma omp task depend(iterator(int *p = cell : cell + n : 2, long k = 0 : 2), inout : p[k]) shared(cell)
  for (int i = 0; i < n; i++) cell[i] = -1;
  for (int i = 0; i < 30; i++) {
#pragma omp task depend(mutexinoutset : a, b) shared(a, b)
    { int old = a; dawdle(); a = old + 1, b++; }
#pragma omp task depend(mutexinoutset : b) shared(b)
    { int old = b; dawdle(); b = old + 1; }
#pragma omp task depend(inoutset : set) shared(set)
#pragma omp atomic
    set++;
  }
#pragma omp depobj(object) depend(inout : set)
#pragma omp task depend(depobj : object) depend(in : set) shared(set)
  dawdle(), set *= 2;
#pragma omp depobj(object) update(in)
#pragma omp taskwait depend(in : a) nowait
  assert(a == 0 && set == 0);
  omp_fulfill_event(event);
#pragma omp taskwait depend(depobj : object)
  assert(set == 60);
#pragma omp depobj(object) destroy
#pragma omp task if (0) depend(inout : omp_all_memory) default(shared)
  assert(a == 30 && b == 60 && total == n * (n - 1) / 2 && cell[n - 1] == -1);
}

int main(void) {
  graph(16);
#pragma omp parallel num_threads(4)
  graph(2 + 2 * omp_get_thread_num());
  return 0;
}
