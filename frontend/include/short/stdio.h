/* Input and output (C17 7.21), with the best known additions of POSIX. */
#ifndef __GANTRY_STDIO_H
#define __GANTRY_STDIO_H

#define __need_size_t
#define __need_NULL
#include <stddef.h>
#define __need___va_list
#include <stdarg.h>

#ifndef _VA_LIST_DEFINED
#define _VA_LIST_DEFINED
typedef __builtin_va_list va_list;
#endif

typedef long off_t;
typedef long ssize_t;
typedef struct _IO_FILE { long __gantry_hidden[27]; } FILE;
typedef struct _G_fpos_t { long __gantry_hidden[2]; } fpos_t;

#define BUFSIZ 8192
#define EOF (-1)
#define FILENAME_MAX 4096
#define FOPEN_MAX 16
#define L_tmpnam 20
#define TMP_MAX 238328
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2

extern FILE *stdin, *stdout, *stderr;
#define stdin stdin
#define stdout stdout
#define stderr stderr

int remove(const char *);
int rename(const char *, const char *);
FILE *tmpfile(void);
char *tmpnam(char *);
int fclose(FILE *);
int fflush(FILE *);
FILE *fopen(const char *, const char *);
FILE *freopen(const char *, const char *, FILE *);
void setbuf(FILE *, char *);
int setvbuf(FILE *, char *, int, size_t);

int printf(const char *, ...);
int fprintf(FILE *, const char *, ...);
int sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...);
int vprintf(const char *, __builtin_va_list);
int vfprintf(FILE *, const char *, __builtin_va_list);
int vsprintf(char *, const char *, __builtin_va_list);
int vsnprintf(char *, size_t, const char *, __builtin_va_list);

/* Under the plain names, glibc keeps the functions of C89, for which `%a` means something else. */
int scanf(const char *, ...) __asm__("__isoc99_scanf");
int fscanf(FILE *, const char *, ...) __asm__("__isoc99_fscanf");
int sscanf(const char *, const char *, ...) __asm__("__isoc99_sscanf");
int vscanf(const char *, __builtin_va_list) __asm__("__isoc99_vscanf");
int vfscanf(FILE *, const char *, __builtin_va_list) __asm__("__isoc99_vfscanf");
int vsscanf(const char *, const char *, __builtin_va_list) __asm__("__isoc99_vsscanf");

int fgetc(FILE *);
char *fgets(char *, int, FILE *);
int fputc(int, FILE *);
int fputs(const char *, FILE *);
int getc(FILE *);
int getchar(void);
int putc(int, FILE *);
int putchar(int);
int puts(const char *);
int ungetc(int, FILE *);
size_t fread(void *, size_t, size_t, FILE *);
size_t fwrite(const void *, size_t, size_t, FILE *);

int fgetpos(FILE *, fpos_t *);
int fseek(FILE *, long, int);
int fsetpos(FILE *, const fpos_t *);
long ftell(FILE *);
void rewind(FILE *);
void clearerr(FILE *);
int feof(FILE *);
int ferror(FILE *);
void perror(const char *);

FILE *fdopen(int, const char *);
int fileno(FILE *);
ssize_t getline(char **, size_t *, FILE *);
FILE *popen(const char *, const char *);
int pclose(FILE *);

#endif
