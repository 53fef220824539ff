/* The types of time that several headers declare. */
#ifndef __GANTRY_SHARED_TIME_H
#define __GANTRY_SHARED_TIME_H

typedef long time_t;
struct timespec { time_t tv_sec; long tv_nsec; };

#endif
