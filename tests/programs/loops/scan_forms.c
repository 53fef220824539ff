// Scans among threads: exclusive, with an operator that does not commute, collapsed, and with idle threads.
#include <assert.h>

typedef struct { unsigned scale, shift; } Line;
static Line compose(Line f, Line g) { return (Line){f.scale * g.scale, f.shift * g.scale + g.shift}; }
#pragma omp declare reduction(then : Line : omp_out = compose(omp_out, omp_in)) initializer(omp_priv = {1, 0})

int main(void) {
  for (int n = 0; n < 50; n += 7) {
    int before[50], total = 10, last = -1;
    unsigned value[50];
    Line line = {1, 4};
#pragma omp parallel for num_threads(9) reduction(inscan, + : total) lastprivate(last)
    for (int i = 0; i < n; i++) {
      before[i] = total;
#pragma omp scan exclusive(total)
      total += i, last = i;
    }
#pragma omp parallel for simd collapse(2) num_threads(4) reduction(inscan, then : line)
    for (int i = 0; i < n / 7; i++)
      for (int j = 0; j < 7; j++) {
        line = compose(line, (Line){3, 7 * i + j});
#pragma omp scan inclusive(line)
        value[7 * i + j] = line.shift;
      }
    unsigned expected = 4;
    for (int i = 0; i < n; i++) {
      expected = 3 * expected + i;
      assert(before[i] == 10 + i * (i - 1) / 2 && value[i] == expected);
    }
    assert(total == 10 + n * (n - 1) / 2 && line.shift == expected && last == n - 1);
  }
}
