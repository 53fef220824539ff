// Mappers, strides, shapes, device addresses, allocators and interop objects.
#include <omp.h>

struct List { int length, *data; };
struct Later;
int limit;

#pragma omp declare mapper(struct List l) map(l, l.data[0:limit])
#pragma omp declare mapper(default : struct List l) map(l) // error: declared twice
#pragma omp declare mapper(int n) map(n) // error: must be a struct
#pragma omp declare mapper(struct Later l) map(l) // error: incomplete
#pragma omp declare mapper(empty : struct List l) // error: needs the clause `map`
#pragma omp declare mapper(other : struct List l) map(limit) // error: must map `l`
#pragma omp declare mapper(gone : struct List l) map(delete : l) // error: map type `delete`

void mappers(struct List list, int n) {
#pragma omp target update to(mapper(missing) : list) // error: no mapper `missing`
#pragma omp target update to(mapper(other) : n) // error: no mapper `other` for `int`
#pragma omp target enter data map(always, always, to : list) // error: written twice
  {
#pragma omp declare mapper(local : struct List l) map(l, l.data[0:n]) // error: local variable
  }
#pragma omp target update from(mapper(local) : list) // error: no mapper `local`
}

void sections(int *p, int **rows, int n) {
  int a[8];
#pragma omp target enter data map(to : a[0:4:2]) // error: cannot have a stride
#pragma omp target update to(a[0:4:0]) // error: must be positive
#pragma omp target update to(a[1:5:2]) // error: past the end
#pragma omp target update to(rows[0:2][0:n]) // error: not contiguous
#pragma omp target enter data map(to : ([n][n])p) // error: shaped array
#pragma omp target update to(([n])n) // error: only a pointer
#pragma omp target update to(([0])p) // error: extent of 0
#pragma omp target update to(iterator(double x = 0:2) : a) // error: integer or a pointer
}

void addresses(int *p, struct List list) {
  int a[8];
#pragma omp target has_device_addr(a) map(a[0:2]) // error: cannot be used together
  a[0]++;
#pragma omp target has_device_addr(a) firstprivate(a) // error: cannot be in both
  a[0]++;
#pragma omp target has_device_addr(list.data[0:1]) // error: is neither
  a[0]++;
#pragma omp target data use_device_ptr(p) use_device_addr(p[0:1]) // error: twice
  a[0]++;
}

void allocators(omp_allocator_handle_t mine, int n) {
  const omp_alloctrait_t traits[] = {{omp_atk_alignment, 64}};
#pragma omp target uses_allocators(n) // error: neither a predefined
  n++;
#pragma omp target uses_allocators(omp_default_mem_alloc(traits)) // error: takes no traits
  n++;
#pragma omp target uses_allocators(mine(n)) // error: array of `omp_alloctrait_t`
  n++;
#pragma omp target uses_allocators(space(0) : mine) // error: `space` has no meaning
  n++;
#pragma omp target uses_allocators(mine(traits)) private(mine) // error: cannot be in both
  n++;
}

void interop(void *object, void *const fixed, int n) {
#pragma omp interop device(0) // error: needs the clause
#pragma omp interop init(object) // error: needs `target` or `targetsync`
#pragma omp interop init(target : n) // error: not an `omp_interop_t`
#pragma omp interop destroy(fixed) // error: is `const`
#pragma omp interop use(object) destroy(object) // error: in two clauses
#pragma omp interop init(target : object) depend(in : n) // error: with `targetsync`
}

#pragma omp requires unified_shared_memory // error: before any device directive
