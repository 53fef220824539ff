// The string functions give the same on the device as on the host.
#include <stdio.h>
#include <string.h>

static const char WORDS[][8] = {"", "a", "ab", "abab", "aab", "b\xe9", "ba"};
enum { COUNT = sizeof WORDS / sizeof *WORDS, RESULTS = 12 };

static int sign(int n) { return (n > 0) - (n < 0); }

static int position(const void *found, const char *text) { return found ? (const char *)found - text : -1; }

static void evaluate(const char *a, const char *b, int *out) {
  char buffer[20];
  *out++ = strlen(a), *out++ = strnlen(a, 2);
  *out++ = sign(strcmp(a, b)), *out++ = sign(strncmp(a, b, 2)), *out++ = sign(memcmp(a, b, 3));
  *out++ = position(strchr(a, b[1]), a), *out++ = position(strrchr(a, b[1]), a);
  *out++ = position(memchr(a, b[1], 3), a), *out++ = position(strstr(a, b), a);
  *out++ = position(strrchr(strcat(strcpy(buffer, a), b), 'a'), buffer);
  memset(buffer, 'x', sizeof buffer);
  strncpy(buffer, a, 3);
  *out++ = buffer[2], *out++ = buffer[3];
}

int main(void) {
  int found[COUNT * COUNT][RESULTS], expected[RESULTS], failures = 0;
#pragma omp target parallel for map(from : found)
  for (int i = 0; i < COUNT * COUNT; i++) evaluate(WORDS[i / COUNT], WORDS[i % COUNT], found[i]);

  for (int i = 0; i < COUNT * COUNT; i++) {
    evaluate(WORDS[i / COUNT], WORDS[i % COUNT], expected);
    if (memcmp(found[i], expected, sizeof expected) != 0) failures++, printf("pair %d differs\n", i);
  }
  return failures;
}
