// `lastprivate(conditional:)` sees assignments between the loops, and atomic ones.
#include <assert.h>

int main(void) {
  int before = -1, after = -1, atomic = -1, never = -1;
#pragma omp parallel for collapse(2) num_threads(3) lastprivate(conditional : before, after, atomic, never)
  for (int i = 0; i < 9; i++) {
    if (i % 4 == 1) before = i;
    for (int j = 0; j < 5; j++)
      if (i == 2 && j == 3) {
#pragma omp atomic write
        atomic = 10 * i + j;
      }
    if (i < 7) after = i;
  }
  assert(before == 5 && after == 6 && atomic == 23 && never == -1);
}
