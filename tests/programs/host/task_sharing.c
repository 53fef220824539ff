// What a task shares and what it copies, with and without clauses. Each task is held back until its originals change.
#include <assert.h>
#include <omp.h>
#include <stdint.h>

struct Wide { _Alignas(256) int value; char rest[1000]; };
static int global = 1;

static void copies(int n) {
  int row[n], grid[n][n + 1], gate, seen = 0, later = 0;
  const int constant = n;
  struct Wide wide = {7};
  _Bool truth = 1;
  _Complex double z = 2;
  omp_event_handle_t event;
  for (int i = 0; i < n; i++) row[i] = grid[i][n] = i;
#pragma omp task detach(event) depend(out : gate)
  {}
#pragma omp task depend(in : gate) shared(seen, later)
  {
    assert(sizeof row == n * sizeof(int) && row[n - 1] == n - 1 && grid[n - 1][n] == n - 1);
    assert(wide.value == 7 && (uintptr_t)&wide % 256 == 0 && truth && z == 2 && constant == n);
    // These two are only read here, and still must not be captured by value.
    assert(later == 5 && global == 2);
    row[0] = 99;
    seen = 1;
  }
  row[n - 1] = grid[n - 1][n] = wide.value = truth = z = 0;
  later = 5, global = 2;
  assert(!seen);
  omp_fulfill_event(event);
#pragma omp taskwait
  assert(seen && row[0] == 0);
}

int main(void) {
  copies(3);
  int i, hits[40] = {0}, outer = 0, own = 0;
#pragma omp parallel num_threads(3) firstprivate(own)
  {
#pragma omp single
    copies(50);
#pragma omp for
    for (i = 0; i < 40; i++) {
#pragma omp task untied mergeable priority(i) affinity(hits[i])
      hits[i]++, own++;
    }
    assert(own == 0);
#pragma omp single
    {
      int local = 0;
#pragma omp task shared(local)
      {
#pragma omp task
        local = outer = 1;
#pragma omp taskwait
      }
#pragma omp taskwait
      assert(local == 0 && outer == 1);
#pragma omp task default(firstprivate)
      outer = 2;
#pragma omp task default(shared)
      local = 3;
#pragma omp taskwait
      assert(local == 3 && outer == 1);
    }
  }
  for (i = 0; i < 40; i++) assert(hits[i] == 1);

  // Control variables and locks belong to a task, not to its thread.
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
  omp_set_nest_lock(&lock);
  omp_set_num_threads(5);
#pragma omp task shared(lock)
  {
    assert(omp_in_explicit_task() && omp_get_max_threads() == 5 && !omp_test_nest_lock(&lock));
    omp_set_num_threads(6);
  }
#pragma omp taskwait
  assert(!omp_in_explicit_task() && omp_get_max_threads() == 5);
  omp_unset_nest_lock(&lock);
  return 0;
}
