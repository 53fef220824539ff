// Data beyond the reach of 32-bit offsets, which costs nothing until it is touched.
static char first[3L << 30];
int between = 1;
char second[1L << 30];
static int last;

int main(void) {
  volatile char *end = &first[sizeof first - 1];
  *end = 2;
  second[sizeof second - 1] = 3;
  last = 4;
  return *end + second[sizeof second - 1] + between + last != 10;
}
