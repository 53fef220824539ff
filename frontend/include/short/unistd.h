/* The best known calls of the operating system (POSIX). */
#ifndef __GANTRY_UNISTD_H
#define __GANTRY_UNISTD_H

#define __need_size_t
#define __need_NULL
#include <stddef.h>

typedef long intptr_t, off_t, ssize_t;
typedef int pid_t;
typedef unsigned useconds_t;

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define _SC_PAGESIZE 30
#define _SC_NPROCESSORS_ONLN 84

int access(const char *, int);
int close(int);
int dup(int);
int dup2(int, int);
int isatty(int);
int link(const char *, const char *);
off_t lseek(int, off_t, int);
int pipe(int *);
ssize_t read(int, void *, size_t);
int unlink(const char *);
ssize_t write(int, const void *, size_t);
int chdir(const char *);
char *getcwd(char *, size_t);

_Noreturn void _exit(int);
pid_t fork(void);
pid_t getpid(void);
int gethostname(char *, size_t);
long sysconf(int);

unsigned alarm(unsigned);
int pause(void);
unsigned sleep(unsigned);
int usleep(useconds_t);

extern char *optarg;
extern int opterr, optind, optopt;
int getopt(int, char *const *, const char *);

#endif
