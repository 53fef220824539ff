int both, own;
#pragma omp threadprivate(own)
void function(void);

#pragma omp declare target enter(both)
#pragma omp declare target link(both) // error: earlier
#pragma omp declare target(own) // error: threadprivate
#pragma omp declare target link(function) // error: variables
#pragma omp declare target device_type(nohost) // error: clause

void local(void) {
    int automatic;
#pragma omp declare target(automatic) // error: static
}
