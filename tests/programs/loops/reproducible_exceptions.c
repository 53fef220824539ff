// What -freproducible-reductions cannot cover gets a warning.
// flags: -freproducible-reductions -Werror
void run(int n, float *a, float *b) {
  float sum = 0;
#pragma omp parallel reduction(+ : sum) // error: threads
  sum += a[0];

#pragma omp parallel for reduction(inscan, + : sum) // error: scan
  for (int i = 0; i < n; i++) {
    sum += a[i];
#pragma omp scan inclusive(sum)
    b[i] = sum;
  }

#pragma omp parallel
  {
#pragma omp for schedule(static) reduction(+ : sum) nowait
    for (int i = 0; i < n; i++) sum += a[i]++;
#pragma omp for schedule(static) // error: nowait
    for (int i = 0; i < n; i++) b[i] = a[i];
  }
}
