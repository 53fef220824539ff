// Dependences count in the counter's own units, also downwards, and one that falls between two iterations is ignored.
#include <assert.h>

int main(void) {
  int depth[41][21] = {{0}}, i, j;
#pragma omp parallel for ordered(2) collapse(2) num_threads(4) schedule(dynamic) lastprivate(i, j)
  for (i = 36; i >= 0; i -= 4)
    for (j = 2; j < 21; j += 2) {
#pragma omp ordered depend(sink : i + 4, j) depend(sink : i, j - 2) depend(sink : i, j - 1)
      depth[i][j] = 1 + (depth[i + 4][j] > depth[i][j - 2] ? depth[i + 4][j] : depth[i][j - 2]);
#pragma omp ordered depend(source)
    }
  assert(depth[0][20] == 19 && i == -4 && j == 22);
}
