/* Time in microseconds, which <stdlib.h> declares as well as <sys/time.h>. */
#ifndef __GANTRY_SHARED_TIMEVAL_H
#define __GANTRY_SHARED_TIMEVAL_H

#include "time.h"

typedef long suseconds_t;
struct timeval { time_t tv_sec; suseconds_t tv_usec; };

#endif
