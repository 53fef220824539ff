// Regions in the wrong place, and statements that are not atomic.
struct Big { int a, b; } big, other;
void run(int n, int v) {
#pragma omp critical(one)
#pragma omp parallel
#pragma omp critical(one) // error: cannot be nested in `critical`
  ;
#pragma omp target
#pragma omp parallel
#pragma omp target // error: cannot be nested in `target`
  ;
#pragma omp parallel
#pragma omp teams // error: cannot be nested in `parallel`
  ;
#pragma omp section // error: directly inside `sections`
#pragma omp sections
  {
    if (n) {
#pragma omp section // error: inside another statement
    }
  }
  if (n)
#pragma omp barrier // error: cannot be the body of a statement
    n = 0;
#pragma omp atomic
  n = n - v - 1; // error: not an `atomic update`
#pragma omp atomic read
  v = n + 1; // error: not an `atomic read`
#pragma omp atomic capture
  { n = 1; v = n; } // error: not an `atomic capture`
#pragma omp atomic compare
  if (n < v) { n = 0; } // error: not an `atomic compare`
#pragma omp atomic write
  big = other; // error: needs a scalar
}
