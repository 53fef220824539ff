// OpenMP's allocators, on the device's heap. A GPU offers one kind of memory, so the predefined ones are all alike.
#pragma once

typedef unsigned long size_t, handle_t;

void *malloc(size_t), free(void *), abort(void);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
int printf(const char *, ...);

// These numbers and the record are those of `gantry_abi::allocator`, since `uses_allocators` brings records from the host.
enum { DEFAULT = 1, PREDEFINED = 8, LAST_MEMORY_SPACE = 4 };
#define NO_POOL ((size_t)-1)
#define TO_NULL ((handle_t)-1)
#define TO_ABORT ((handle_t)-2)
struct allocator { size_t alignment, room; handle_t fallback; };

// The numbers that omp.h gives to the keys and values of traits.
enum { SYNC_HINT = 1, ALIGNMENT, ACCESS, POOL_SIZE, FALLBACK, FALLBACK_DATA, PINNED, PARTITION };
enum { DEFAULT_FALLBACK = 11, NULL_FALLBACK, ABORT_FALLBACK, ALLOCATOR_FALLBACK };
#define DEFAULT_VALUE ((size_t)-1)
struct trait { int key; size_t value; };

// It stands just before each block, which is why freeing needs no handle.
struct header { void *start; size_t size; handle_t allocator; };

static struct header *header_of(void *block) { return (struct header *)block - 1; }

static size_t *pool_of(handle_t handle) {
  if (handle <= PREDEFINED) return 0;
  size_t *room = &((struct allocator *)handle)->room;
  return __atomic_load_n(room, __ATOMIC_RELAXED) == NO_POOL ? 0 : room;
}

static int take(handle_t handle, size_t size) {
  size_t *room = pool_of(handle);
  while (room) {
    size_t left = __atomic_load_n(room, __ATOMIC_RELAXED);
    if (left < size) return 0;
    if (__sync_bool_compare_and_swap(room, left, left - size)) break;
  }
  return 1;
}

static void give_back(handle_t handle, size_t size) {
  size_t *room = pool_of(handle);
  if (room) __atomic_fetch_add(room, size, __ATOMIC_RELAXED);
}

static void *try_allocate(size_t alignment, size_t size, handle_t handle) {
  size_t total = size + sizeof(struct header) + alignment;
  if (total < size || !take(handle, size)) return 0;
  char *start = malloc(total);
  if (!start) return give_back(handle, size), (void *)0;
  char *block = start + sizeof(struct header);
  block += -(size_t)block & (alignment - 1);
  struct header *header = header_of(block);
  header->start = start, header->size = size, header->allocator = handle;
  return block;
}

static void *gantry_omp_aligned_alloc(size_t alignment, size_t size, handle_t handle) {
  if (alignment & (alignment - 1)) return 0;
  if (alignment < 16) alignment = 16;
  while (size > 0 && handle != TO_NULL) {
    if (handle == TO_ABORT) {
      printf("gantry: error: an allocator has no room, and its `fallback` trait is `abort_fb`\n");
      abort();
    }
    if (handle <= PREDEFINED) return try_allocate(alignment, size, handle);
    struct allocator *allocator = (struct allocator *)handle;
    if (alignment < allocator->alignment) alignment = allocator->alignment;
    void *block = try_allocate(alignment, size, handle);
    if (block) return block;
    handle = allocator->fallback;
  }
  return 0;
}

static void *gantry_omp_alloc(size_t size, handle_t handle) { return gantry_omp_aligned_alloc(1, size, handle); }

static void *gantry_omp_aligned_calloc(size_t alignment, size_t count, size_t size, handle_t handle) {
  size_t total = size && count > (size_t)-1 / size ? (size_t)-1 : count * size;
  void *block = gantry_omp_aligned_alloc(alignment, total, handle);
  return block ? memset(block, 0, total) : 0;
}

static void *gantry_omp_calloc(size_t count, size_t size, handle_t handle) {
  return gantry_omp_aligned_calloc(1, count, size, handle);
}

static void gantry_omp_free(void *block, handle_t unused) {
  if (!block) return;
  give_back(header_of(block)->allocator, header_of(block)->size);
  free(header_of(block)->start);
}

static void *gantry_omp_realloc(void *old, size_t size, handle_t handle, handle_t unused) {
  if (!old) return gantry_omp_alloc(size, handle);
  void *block = gantry_omp_alloc(size, handle ? handle : header_of(old)->allocator);
  if (block) memcpy(block, old, size < header_of(old)->size ? size : header_of(old)->size);
  if (block || size == 0) gantry_omp_free(old, 0);
  return block;
}

// Gives the null allocator for a trait that is wrong, and for pinned memory.
static handle_t gantry_omp_init_allocator(size_t space, int count, const struct trait *traits) {
  size_t alignment = 1, room = NO_POOL, policy = DEFAULT_FALLBACK, next = DEFAULT_VALUE;
  for (int i = 0; i < count; i++) {
    size_t key = traits[i].key, value = traits[i].value;
    if (key < SYNC_HINT || key > PARTITION) return 0;
    if (value == DEFAULT_VALUE) continue;
    if (key == PINNED && value) return 0;
    if (key == ALIGNMENT) alignment = value;
    if (key == POOL_SIZE) room = value;
    if (key == FALLBACK) policy = value;
    if (key == FALLBACK_DATA) next = value;
  }
  if (policy == DEFAULT_FALLBACK) next = DEFAULT;
  else if (policy == NULL_FALLBACK) next = TO_NULL;
  else if (policy == ABORT_FALLBACK) next = TO_ABORT;
  else if (policy != ALLOCATOR_FALLBACK || next == DEFAULT_VALUE) return 0;
  if (space > LAST_MEMORY_SPACE || !alignment || alignment & (alignment - 1)) return 0;
  struct allocator *allocator = malloc(sizeof *allocator);
  if (allocator) allocator->alignment = alignment, allocator->room = room, allocator->fallback = next;
  return (handle_t)allocator;
}

static void gantry_omp_destroy_allocator(handle_t handle) {
  if (handle > PREDEFINED) free((void *)handle);
}

static handle_t gantry_omp_get_default_allocator(void) { return DEFAULT; }

// Its blocks are those of `malloc`, which has no use for an allocator.
static void *calloc(size_t count, size_t each) {
  size_t size;
  void *block = __builtin_mul_overflow(count, each, &size) ? 0 : malloc(size);
  return block ? memset(block, 0, size) : 0;
}
