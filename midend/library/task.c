// On a GPU an event is the address of a count of those that are not yet fulfilled.
#pragma once

static void gantry_omp_fulfill_event(unsigned long event) { __atomic_fetch_sub((int *)event, 1, __ATOMIC_RELEASE); }
