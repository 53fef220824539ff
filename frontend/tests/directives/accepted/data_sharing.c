// Which part of a combined directive each variable goes to.
#pragma omp declare reduction(gcd : int, long : omp_out = omp_in % omp_out) initializer(omp_priv = omp_orig)

void run(int n, int *p) {
  int i, j, sum = 0, first = 1, last, scratch[4], bins[8];
#pragma omp parallel for firstprivate(first, last) lastprivate(last) private(j) // is: Parallel > Loop(threads) first:first last:both j:private i:private
  for (i = 0; i < n; i++) last = j = first;
#pragma omp for simd linear(p : step(2)) reduction(gcd : sum) // is: Loop(threads simd barrier) p:linear sum:reduction i:last
  for (i = 0; i < n; i++) sum += *p++;
#pragma omp parallel default(firstprivate) shared(n) reduction(+ : bins[2:n]) // is: Parallel bins:reduction first:first
  bins[n] = first;
#pragma omp parallel for default(none) shared(n, p) schedule(dynamic, first) // is: Parallel > Loop(threads) i:private
  for (i = 0; i < n; i++)
#pragma omp simd private(sum) // is: Loop(simd) sum:private
    for (int k = 0; k < n; k++) p[k] = sum = k;
#pragma omp target teams distribute parallel for reduction(+ : sum) firstprivate(first) private(scratch) // is: Target first:first scratch:private n:first implicit map(tofrom: sum) > Teams > Parallel > Loop(teams threads) sum:reduction first:first scratch:private
  for (int k = 0; k < n; k++) sum += scratch[0] = first;
#pragma omp teams reduction(+ : sum) // is: Teams sum:reduction
#pragma omp distribute parallel for reduction(+ : sum) // is: Parallel sum:reduction > Loop(teams threads)
  for (int k = 0; k < n; k++) sum++;
#pragma omp teams loop lastprivate(i) // is: Teams > Parallel > Loop(teams threads) i:last
  for (i = 0; i < n; i++)
#pragma omp loop // is: Loop(simd) j:last
    for (j = 0; j < n; j++) ;
#pragma omp parallel sections lastprivate(last) // is: Parallel > Sections(2) last:last
  {
    last = 1;
    last++;
#pragma omp section
    last = 2;
  }
}

static int seeds[4];
#pragma omp threadprivate(seeds)

void sow(void) {
#pragma omp parallel for copyin(seeds) default(none) // is: Parallel > Barrier > Loop(threads)
  for (int i = 0; i < 4; i++) seeds[i]++;
}
