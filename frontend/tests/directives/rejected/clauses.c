// The rules that the table states, and the arguments of clauses.
void run(int n, int *a, float x) {
#pragma omp paralel // error: unknown OpenMP directive `paralel`
  ;
#pragma omp parallel num_thread(2) // error: unknown clause `num_thread`
  ;
#pragma omp parallel num_threads(2 // error: expected `)`
  ;
#pragma omp parallel schedule(static) // error: does not take the `schedule` clause
  ;
#pragma omp parallel num_threads(0) // error: must be positive
  ;
#pragma omp parallel num_threads(x) // error: needs an integer
  ;
#pragma omp parallel if (n) if (parallel : n) // error: at most one `if`
  ;
#pragma omp parallel default(nothing) // error: `nothing` has no meaning
  ;
#pragma omp parallel for nowait // error: does not take the `nowait` clause
  for (int i = 0; i < n; i++) ;
#pragma omp for collapse(n) // error: must be a constant
  for (int i = 0; i < n; i++) ;
#pragma omp for schedule(auto, 2) // error: takes no chunk size
  for (int i = 0; i < n; i++) ;
#pragma omp for ordered schedule(nonmonotonic : dynamic) // error: together with `ordered`
  for (int i = 0; i < n; i++) ;
#pragma omp unroll full partial // error: together with `full`
  for (int i = 0; i < 4; i++) ;
#pragma omp interchange permutation(1, 1) // error: each number from 1 to 2
  for (int i = 0; i < 4; i++) ;
#pragma omp loop // error: needs a `bind` clause
  for (int i = 0; i < 4; i++) ;
#pragma omp target update // error: needs the clause `to` or `from`
#pragma omp allocators // error: `allocators` directive is not implemented
  ;
  ;
#pragma omp single // error: must be followed by a statement
}
#pragma omp barrier // error: must be inside a function
