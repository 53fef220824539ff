// The data has left the present table by the time that the kernel runs.
// env: GANTRY_DEVICE=sim
int cells[100];
int main(void) {
#pragma acc parallel loop copy(cells[0:99]) async
  for (int i = 0; i < 100; i++) cells[i] = i; // fault: cells[0:99]
#pragma acc wait
  return 0;
}
