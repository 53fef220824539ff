// A fault inside a library function is reported at its call.
// env: GANTRY_DEVICE=sim
#include <string.h>

int main(void) {
  char ended[4] = "abc", endless[4] = {'a', 'b', 'c', 'd'};
  int length;
#pragma omp target map(to : ended, endless) map(from : length)
  {
    length = strlen(ended);
    length += strlen(endless); // fault: endless
  }
  return length == 0;
}
