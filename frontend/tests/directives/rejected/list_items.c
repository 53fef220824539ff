// What may be listed in data-sharing, reduction and map clauses.
struct Pair { int low, high : 4; };
extern int unsized[];
int global;
#pragma omp declare reduction(join : struct Pair : omp_out.low += global) // error: `global` cannot be used
#pragma omp declare reduction(+ : int : omp_out += omp_in) // error: is predefined

void run(int n, int *p, int **rows, const int fixed, float x, struct Pair pair) {
  int grid[4][4];
#pragma omp threadprivate(n) // error: must be global or `static`
#pragma omp parallel private(fixed) // error: is `const`
  ;
#pragma omp parallel private(run) // error: `run` is not one
  ;
#pragma omp parallel private(n, n) // error: listed twice
  ;
#pragma omp parallel reduction(& : x) // error: no `&` reduction for `x`
  ;
#pragma omp parallel reduction(+ : p) // error: no `+` reduction for `p`
  ;
#pragma omp parallel reduction(n) // error: needs one operator
  ;
#pragma omp parallel reduction(+ : pair.low) // error: takes whole variables
  ;
  {
#pragma omp declare reduction(local : int : omp_out += omp_in)
  }
#pragma omp parallel reduction(local : n) // error: no `local` reduction
  ;
#pragma omp simd linear(x) // error: not an integer or a pointer
  for (int i = 0; i < 4; i++) ;
#pragma omp parallel for shared(n) // error: counter `n` can only be
  for (n = 0; n < 4; n++) ;
#pragma omp target map(p[2:]) // error: needs a length
  ;
#pragma omp target map(grid[0:2][1:2]) // error: not contiguous
  ;
#pragma omp target map(rows[0:2][0:n]) // error: not contiguous
  ;
#pragma omp target map(grid[3:2]) // error: past the end
  ;
#pragma omp target map(pair.high) // error: bit-field
  ;
#pragma omp target map(n) firstprivate(n) // error: both `firstprivate` and `map`
  ;
#pragma omp target defaultmap(none : scalar)
  p[0] = n; // error: `n` needs a `map`
#pragma omp target
  unsized[0] = 1; // error: its size is not known
}
