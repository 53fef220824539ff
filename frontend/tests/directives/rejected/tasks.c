// The restrictions on tasks, their dependences, and cancellation.
struct Bits { int flag : 1; };

void clauses(int n, int *p, struct Bits bits, unsigned long event) {
#pragma omp task depend(input : n) // error: `input` has no meaning
  ;
#pragma omp task depend(in : n + 1) // error: not an object
  ;
#pragma omp task depend(in : bits.flag) // error: bit-field
  ;
#pragma omp task depend(depobj : n) // error: omp_depend_t
  ;
#pragma omp task depend(in : omp_all_memory) // error: omp_all_memory
  ;
#pragma omp task depend(iterator(double x = 0 : 1), in : n) // error: integer or a pointer
  ;
#pragma omp task depend(iterator(i = 0 : n : 0), in : p[i]) // error: step
  ;
#pragma omp task detach(n) // error: omp_event_handle_t
  ;
#pragma omp task detach(event) shared(event) // error: both
  ;
#pragma omp task priority(-1) // error: negative
  ;
#pragma omp task default(none)
  n++; // error: data-sharing
#pragma omp taskwait nowait // error: depend
#pragma omp taskwait depend(mutexinoutset : n) // error: mutexinoutset
#pragma omp depobj(n) destroy // error: omp_depend_t
#pragma omp taskloop reduction(task, + : n) // error: `task` reduction
  for (int i = 0; i < 4; i++) {}
#pragma omp taskloop grainsize(2) num_tasks(2) // error: together
  for (int i = 0; i < 4; i++) {}
}

void nesting(void) {
#pragma omp task
  {
#pragma omp barrier // error: nested
  }
#pragma omp for nowait
  for (int i = 0; i < 4; i++) {
#pragma omp cancel for // error: nowait
  }
#pragma omp taskgroup
  {
#pragma omp cancel taskgroup // error: directly inside
  }
}

void jumps(void) {
#pragma omp task
  return; // error: cannot leave the body of `task`
}

void release(int *);

void cleanups(void) {
#pragma omp parallel
  {
    __attribute__((cleanup(release))) int resource = 0;
#pragma omp cancel parallel // error: `cleanup`
  }
}
