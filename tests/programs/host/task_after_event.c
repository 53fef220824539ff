// A task that an event releases outside any region still runs before the program ends.
#include <omp.h>
#include <stdio.h>

int main(void) {
  static int word;
  omp_event_handle_t event;
#pragma omp task detach(event) depend(out : word)
  word = 7;
#pragma omp task depend(in : word)
  printf("released with %d\n", word);
  omp_fulfill_event(event);
}
