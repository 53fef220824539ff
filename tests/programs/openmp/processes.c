// The pool works after a pause and in a forked child, and does not keep the process alive after `pthread_exit`.
#include <assert.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int own;
#pragma omp threadprivate(own)

static int count(int wanted) {
  int threads = 0;
#pragma omp parallel num_threads(wanted) reduction(+ : threads)
  threads += ++own;
  return threads;
}

int main(void) {
  alarm(60);
  assert(count(4) == 4 && omp_pause_resource_all(omp_pause_soft) == 0 && count(4) == 8);
  assert(omp_pause_resource(omp_pause_hard, omp_initial_device) == 0 && count(4) == 3 + 3);
  int status;
  if (fork() == 0) {
    alarm(60);
    exit(count(4) == 4 + 3 && count(6) > 6 ? 0 : 1);
  }
  assert(wait(&status) > 0 && status == 0 && count(4) == 4 + 6);
  pthread_exit(NULL);
}
