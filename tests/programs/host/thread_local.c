// Each thread gets its own copy, with the initial value, in the JIT as in an executable.
#include <pthread.h>
#include <stdint.h>

static int target;
_Thread_local int counter = 5;
static _Thread_local int *pointer = &target;
static _Thread_local _Alignas(64) char cleared[100];

static void *work(void *amount) {
  int fresh = counter == 5 && pointer == &target && cleared[99] == 0 && (uintptr_t)cleared % 64 == 0;
  counter += (int)(intptr_t)amount;
  cleared[99] = 1;
  pthread_exit((void *)(intptr_t)(fresh ? counter : -1));
}

int main(void) {
  counter = 100;
  for (intptr_t i = 0; i < 4; i++) {
    pthread_t thread;
    void *result;
    if (pthread_create(&thread, 0, work, (void *)i) || pthread_join(thread, &result)) return 1;
    if ((intptr_t)result != 5 + i) return 2;
  }
  return counter != 100;
}
