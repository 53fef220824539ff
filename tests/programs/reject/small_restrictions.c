// Restrictions on clauses and forms that would otherwise compile to something.
int early;
int peek(void) { return early; }
#pragma omp threadprivate(early) // error: before

void run(int x, int *a) {
#pragma omp atomic compare
  if (x < 1) { x = 2; } // error: atomic
#pragma omp atomic compare weak // error: weak
  if (x < 1) { x = 1; }
#pragma omp critical hint(1) // error: name
  x++;
#pragma omp task depend(in : a[0:0]) // error: empty
  x++;
#pragma omp for order(concurrent)
  for (int i = 0; i < 9; i++) {
#pragma omp critical // error: critical
    x++;
  }
}
