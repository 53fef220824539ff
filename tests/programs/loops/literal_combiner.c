// A combiner outside any function may build its result with a compound literal.
typedef struct { int sum, count; } Mean;
#pragma omp declare reduction(join : Mean : omp_out = (Mean){omp_out.sum + omp_in.sum, omp_out.count + omp_in.count})

int main(void) {
  Mean mean = {0, 0};
#pragma omp parallel for num_threads(3) reduction(join : mean)
  for (int i = 0; i < 10; i++) mean.sum += i, mean.count++;
  return !(mean.sum == 45 && mean.count == 10);
}
