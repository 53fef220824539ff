/* The C library's part of <limits.h>. The compiler's own header has the rest, and includes this one. */
#ifndef __GANTRY_POSIX_LIMITS_H
#define __GANTRY_POSIX_LIMITS_H

#define MB_LEN_MAX 16
#define NAME_MAX 255
#define PATH_MAX 4096
#define SSIZE_MAX LONG_MAX

#endif
