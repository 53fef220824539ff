// The rules of allocators, variants and the informational directives.
#include <omp.h>

#pragma omp requires reverse_offload // error: reverse_offload
#pragma omp error message("too old") // error: old
#pragma omp end assumes // error: begin

long wide(long);
#pragma omp declare variant(wide) match(construct={parallel}) // error: type
int narrow(int);
#pragma omp declare variant(wide) match(device={colour(red)}) // error: colour
long other(long);
#pragma omp declare variant(wide) match(user={condition(1)}) // error: followed
int variable;

void rules(int n, omp_allocator_handle_t allocator) {
  const int limit = n;
  static int kept;
#pragma omp allocate(kept) allocator(allocator) // error: predefined
#pragma omp parallel allocate(n) // error: private
  ;
#pragma omp parallel private(n) allocate(align(24) : n) // error: power
  ;
#pragma omp taskgroup task_reduction(+ : n) allocate(allocator : n) // error: reduction
  ;
#pragma omp parallel
#pragma omp single copyprivate(n) // error: shares
  ;
#pragma omp parallel default(none)
  (void)limit; // error: limit
#pragma omp metadirective when(user={condition(n)}: parallel)
  {
    static int calls; // error: static
    calls++;
  }
#pragma omp metadirective otherwise(paralel) // error: paralel
#pragma omp atomic
  n++;
}

#pragma omp requires atomic_default_mem_order(seq_cst) // error: before
#pragma omp begin assumes no_openmp // error: end
