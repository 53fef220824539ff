// longjmp skips the returns that would free variable-length arrays. They must not pile up.
#include <setjmp.h>

static jmp_buf place;
static char *volatile latest;

static void descend(int depth, int size) {
  char array[size];
  latest = array;
  if (depth == 0) longjmp(place, 1);
  descend(depth - 1, size);
  latest[0] = 0;
}

int main(int argc, char **argv) {
  int kept[argc + 3];
  kept[2] = 7;
  char *volatile first = 0;
  for (volatile int round = 0; round < 1000; round++) {
    if (!setjmp(place)) descend(3, 1000);
    if (!first) first = latest;
    if (latest != first) return 1;
  }
  return kept[2] != 7;
}
