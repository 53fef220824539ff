/* Functions that do not return (C17 7.23). */
#ifndef __GANTRY_STDNORETURN_H
#define __GANTRY_STDNORETURN_H

#define noreturn _Noreturn

#endif
