// Stacked transformations, and the forms of `atomic`.
#define LARGER(a, b) ({ int x_ = a, y_ = b; x_ > y_ ? x_ : y_; })

void run(int n, int v, int r, short narrow, int *p) {
  int i, j;
#pragma omp for collapse(3) nowait // is: Loop(threads) i:private j:private
#pragma omp tile sizes(4) // is: Transform
  for (i = 0; i < LARGER(n, 4); i++)
    for (j = n; 0 < j; j = j - 2) p[i] = j;
#pragma omp atomic // is: Atomic(Add)
  narrow = narrow + v - 1;
#pragma omp atomic // is: Atomic(reversed Subtract)
  p[n] = 1 - p[n];
#pragma omp atomic // is: Atomic(Add)
  n += LARGER(v, 2);
#pragma omp atomic capture // is: Atomic(Subtract Before)
  v = n--;
#pragma omp atomic capture // is: Atomic(Multiply After)
  { n *= 2; v = n; }
#pragma omp atomic capture // is: Atomic(Write Before)
  { v = n; n = r; }
#pragma omp atomic compare // is: Atomic(Greater)
  narrow = v < narrow ? v : narrow;
#pragma omp atomic compare capture // is: Atomic(Equal OnFailure)
  { r = n == 1; if (r) { n = 2; } else { v = n; } }
}
