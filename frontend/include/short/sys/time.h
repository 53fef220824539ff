/* The time of day (POSIX). */
#ifndef __GANTRY_SYS_TIME_H
#define __GANTRY_SYS_TIME_H

#include <__shared/timeval.h>

struct timezone { int tz_minuteswest, tz_dsttime; };

int gettimeofday(struct timeval *, void *);

#endif
