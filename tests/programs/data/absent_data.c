// env: GANTRY_DEVICE=sim
int main(void) {
  int cells[4];
#pragma acc update self(cells) if_present
#pragma acc data present(cells[0:4]) // fault: `copyin`
  ;
  return 0;
}
