// OpenMP's locks and doacross dependences. Lanes run independently on every card that we target, so a thread may spin.
#pragma once

int gantry_omp_get_team_num(void), gantry_omp_get_ancestor_thread_num(int);

// Both have the layouts that omp.h gives them.
typedef struct { int is_held; } lock_t;
typedef struct { lock_t lock; int depth; long owner; } nest_lock_t;

static void gantry_omp_init_lock(lock_t *lock) { lock->is_held = 0; }
static void gantry_omp_init_lock_with_hint(lock_t *lock, int hint) { gantry_omp_init_lock(lock); }
static void gantry_omp_destroy_lock(lock_t *lock) {}
static int gantry_omp_test_lock(lock_t *lock) { return !__atomic_exchange_n(&lock->is_held, 1, __ATOMIC_ACQUIRE); }
static void gantry_omp_unset_lock(lock_t *lock) { __atomic_store_n(&lock->is_held, 0, __ATOMIC_RELEASE); }

static void gantry_omp_set_lock(lock_t *lock) {
  while (!gantry_omp_test_lock(lock)) {}
}

// It is never zero. Only the outermost parallel region has several threads, and serial code counts as thread -1.
static long identity(void) { return ((long)gantry_omp_get_team_num() << 32) + gantry_omp_get_ancestor_thread_num(1) + 2; }

static void gantry_omp_init_nest_lock(nest_lock_t *lock) { lock->lock.is_held = lock->depth = lock->owner = 0; }
static void gantry_omp_init_nest_lock_with_hint(nest_lock_t *lock, int hint) { gantry_omp_init_nest_lock(lock); }
static void gantry_omp_destroy_nest_lock(nest_lock_t *lock) {}

// A thread can find itself in `owner` only if it put itself there, so that needs no ordering.
static int gantry_omp_test_nest_lock(nest_lock_t *lock) {
  if (__atomic_load_n(&lock->owner, __ATOMIC_RELAXED) != identity()) {
    if (!gantry_omp_test_lock(&lock->lock)) return 0;
    __atomic_store_n(&lock->owner, identity(), __ATOMIC_RELAXED);
  }
  return ++lock->depth;
}

static void gantry_omp_set_nest_lock(nest_lock_t *lock) {
  while (!gantry_omp_test_nest_lock(lock)) {}
}

static void gantry_omp_unset_nest_lock(nest_lock_t *lock) {
  if (--lock->depth) return;
  __atomic_store_n(&lock->owner, 0, __ATOMIC_RELAXED);
  gantry_omp_unset_lock(&lock->lock);
}

static void gantry_doacross_post(unsigned *bits, unsigned long iteration) {
  __atomic_fetch_or(&bits[iteration / 32], 1u << iteration % 32, __ATOMIC_RELEASE);
}

static void gantry_doacross_wait(unsigned *bits, unsigned long iteration) {
  while (!(__atomic_load_n(&bits[iteration / 32], __ATOMIC_ACQUIRE) >> iteration % 32 & 1)) {}
}

// A GPU has neither dynamic teams nor nested ones, and OpenMP lets a request for them have no effect.
static void gantry_omp_set_dynamic(int enabled) {}
static void gantry_omp_set_nested(int enabled) {}
static void gantry_omp_set_max_active_levels(int levels) {}
