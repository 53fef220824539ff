// A loop must read a volatile variable again each time round.
#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t rung;

static void ring(int number) { rung = number; }

int main(void) {
  struct itimerval soon = {.it_value = {.tv_usec = 1000}};
  signal(SIGVTALRM, ring);
  setitimer(ITIMER_VIRTUAL, &soon, 0);
  while (!rung) {}
  return rung != SIGVTALRM;
}
