// The searches, comparisons and copies of <string.h>. `memcpy`, `memmove` and `memset` are expanded in place.
#pragma once

typedef unsigned long size_t;

static int memcmp(const void *left, const void *right, size_t size) {
  const unsigned char *a = left, *b = right;
  for (size_t i = 0; i < size; i++)
    if (a[i] != b[i]) return a[i] - b[i];
  return 0;
}

static void *memchr(const void *memory, int wanted, size_t size) {
  const unsigned char *bytes = memory;
  for (size_t i = 0; i < size; i++)
    if (bytes[i] == (unsigned char)wanted) return (void *)(bytes + i);
  return 0;
}

static size_t strnlen(const char *text, size_t limit) {
  size_t length = 0;
  while (length < limit && text[length]) length++;
  return length;
}

static size_t strlen(const char *text) { return strnlen(text, -1); }

static int strncmp(const char *a, const char *b, size_t limit) {
  for (size_t i = 0; i < limit; i++)
    if (a[i] != b[i] || !a[i]) return (unsigned char)a[i] - (unsigned char)b[i];
  return 0;
}

static int strcmp(const char *a, const char *b) { return strncmp(a, b, -1); }

static char *strchr(const char *text, int wanted) {
  for (; *text != (char)wanted; text++)
    if (!*text) return 0;
  return (char *)text;
}

static char *strrchr(const char *text, int wanted) {
  const char *last = 0;
  do {
    if (*text == (char)wanted) last = text;
  } while (*text++);
  return (char *)last;
}

static char *strstr(const char *text, const char *wanted) {
  for (size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; text++)
    if (!*text) return 0;
  return (char *)text;
}

static char *strcpy(char *to, const char *from) {
  for (size_t i = 0; (to[i] = from[i]); i++) continue;
  return to;
}

static char *strncpy(char *to, const char *from, size_t size) {
  size_t length = strnlen(from, size);
  for (size_t i = 0; i < size; i++) to[i] = i < length ? from[i] : 0;
  return to;
}

static char *strcat(char *to, const char *from) {
  strcpy(to + strlen(to), from);
  return to;
}
