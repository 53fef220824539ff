// Allocators, their traits, and the `allocate` clause and directive.
// env: OMP_ALLOCATOR=omp_high_bw_mem_alloc
#include <assert.h>
#include <omp.h>
#include <stddef.h>
#include <stdint.h>

static char table[3];
#pragma omp allocate(table) align(256) allocator(omp_const_mem_alloc)

static int is_aligned(const void *address, uintptr_t alignment) { return (uintptr_t)address % alignment == 0; }

static omp_allocator_handle_t pool(size_t alignment, size_t size, omp_allocator_handle_t next) {
  omp_alloctrait_t traits[] = {{omp_atk_alignment, alignment}, {omp_atk_pool_size, size},
                               {omp_atk_fallback, next ? omp_atv_allocator_fb : omp_atv_null_fb}, {omp_atk_fb_data, next}};
  return omp_init_allocator(omp_default_mem_space, next ? 4 : 3, traits);
}

static int has_room(omp_allocator_handle_t allocator, size_t size) {
  void *block = omp_alloc(size, allocator);
  omp_free(block, allocator);
  return block != 0;
}

static void routines(void) {
  assert(omp_get_default_allocator() == omp_high_bw_mem_alloc && pool(48, 100, 0) == omp_null_allocator);
  omp_allocator_handle_t spare = pool(512, 300, 0), small = pool(64, 100, spare);
  char *first = omp_calloc(10, 8, small), *second = omp_alloc(80, small);
  assert(is_aligned(first, 64) && first[79] == 0 && is_aligned(second, 512) && !has_room(small, 250));
  first[0] = 'x';
  first = omp_realloc(first, 90, small, small);
  assert(!has_room(spare, 221) && has_room(spare, 220));
  assert(!omp_realloc(first, 1000, omp_null_allocator, small) && !omp_calloc(SIZE_MAX / 2, 4, small));
  first = omp_realloc(first, 200, omp_null_allocator, small);
  assert(first[0] == 'x' && has_room(small, 100) && !has_room(spare, 21));
  omp_free(first, small), omp_free(second, omp_null_allocator);
  assert(has_room(spare, 300));
  omp_destroy_allocator(small), omp_destroy_allocator(spare);
}

static int directive(omp_allocator_handle_t allocator, int n) {
  for (int round = 0;; round++) {
    int fixed[100] = {[99] = 7}, varying[n];
#pragma omp allocate(fixed, varying) allocator(allocator)
    assert(is_aligned(fixed, 1024) && is_aligned(varying, 1024) && !has_room(allocator, 1000));
    varying[n - 1] = fixed[99];
    if (round == 5) return varying[n - 1];
  }
}

int main(void) {
  routines();
  omp_allocator_handle_t paged = pool(1024, 1000, 0);
  assert(is_aligned(table, 256) && directive(paged, 10) == 7 && has_room(paged, 1000));

  int first = 3, last = 0, sum = 0;
#pragma omp parallel for num_threads(4) firstprivate(first) lastprivate(last) reduction(+ : sum) \
    allocate(paged : first, sum) allocate(allocator(omp_low_lat_mem_alloc), align(128) : last)
  for (int i = 0; i < 8; i++) {
    assert(is_aligned(&first, 1024) && is_aligned(&sum, 1024) && is_aligned(&last, 128));
    last = i, sum += first;
  }
  assert(last == 7 && sum == 24 && has_room(paged, 1000));

  int row[3] = {1, 2, 3};
#pragma omp task firstprivate(first, row) private(last) allocate(paged : first, row, last)
  assert(is_aligned(&first, 1024) && is_aligned(row, 1024) && is_aligned(&last, 1024) && first + row[2] == 6);
#pragma omp taskloop firstprivate(first) lastprivate(last) allocate(paged : first, last)
  for (int i = 0; i < 4; i++) assert(is_aligned(&first, 1024) && is_aligned(&last, 1024)), last = first + i;
#pragma omp taskwait
#pragma omp parallel for reduction(inscan, + : sum) allocate(paged : sum) num_threads(2)
  for (int i = 0; i < 4; i++) {
    assert(is_aligned(&sum, 1024)), sum += i;
#pragma omp scan inclusive(sum)
    ;
  }
  assert(last == 6 && sum == 30 && has_room(paged, 1000));

  omp_set_default_allocator(paged);
#pragma omp parallel private(first) allocate(first) num_threads(2)
  assert(is_aligned(&first, 1024));
}
