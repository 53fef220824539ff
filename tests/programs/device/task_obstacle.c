// A task that depends on one with an event cannot simply run at once.
// env: GANTRY_DEVICE=sim
#include <omp.h>

int main(void) {
#pragma omp target
  {
    omp_event_handle_t event;
#pragma omp task detach(event) depend(out : event) // fault: detach
    omp_fulfill_event(event);
  }
  return 0;
}
