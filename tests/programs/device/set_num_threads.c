// Each team has its own `omp_set_num_threads`, which lasts for one region.
#include <assert.h>
#include <omp.h>

__attribute__((noinline)) static void ask_for(int threads) { omp_set_num_threads(threads); }

__attribute__((noinline)) static int team_size(void) {
    int size = 0;
#pragma omp parallel reduction(+ : size)
    size++;
    return size;
}

int main(void) {
    int sizes[4], most[2];
#pragma omp target map(from : sizes)
    {
        omp_set_num_threads(3);
#pragma omp parallel
#pragma omp single
        sizes[0] = omp_get_num_threads();
#pragma omp parallel num_threads(4)
#pragma omp single
        sizes[1] = omp_get_num_threads(), sizes[2] = omp_get_max_threads();
        ask_for(2);
        sizes[3] = team_size();
    }
    assert(sizes[0] == 3 && sizes[1] == 4 && sizes[2] == 3 && sizes[3] == 2);

#pragma omp target teams distribute num_teams(2) thread_limit(8) map(from : most)
    for (int team = 0; team < 2; team++) {
        ask_for(team + 1);
        most[team] = omp_get_max_threads();
    }
    assert(most[0] == 1 && most[1] == 2);

#pragma omp target parallel for map(from : most)
    for (int i = 0; i < 2; i++)
        most[i] = omp_get_max_threads();
    assert(most[0] > 0 && most[0] == most[1]);
}
