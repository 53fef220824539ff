// A master region may not be closely nested in an explicit task.
void run(int *flag) {
#pragma omp task // error: not implemented
  {
#pragma omp master // error: master
    *flag = 1;
  }
}
