// An `error` directive stops the program only if it is fatal and is reached.
#pragma omp assumes no_openmp_routines
int main(int count, char **arguments) {
#pragma omp nothing
#pragma omp assume holds(arguments && count > 0)
  if (count > 5) {
#pragma omp error at(execution)
  }
#pragma omp error at(execution) severity(warning)
#pragma omp error at(execution) message(count ? "halted" : "") // fault: halted
}
