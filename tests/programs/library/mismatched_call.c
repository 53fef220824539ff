// PTX cannot call a function through other types than its own.
// env: GANTRY_DEVICE=sim
float sin(float);

int main(void) {
  float x = 1;
#pragma omp target map(x)
  x = sin(x); // fault: match
  return 0;
}
