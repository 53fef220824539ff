// The omp_* routines give the same answers in a kernel's own code and in the functions that it calls.
#include "../c/check.h"
#include <omp.h>

struct Place {
    int thread, threads, level, active, team, teams, outer_thread, outer_threads;
};

static struct Place where(void) {
    return (struct Place){omp_get_thread_num(),  omp_get_num_threads(), omp_get_level(),
                          omp_in_parallel(),     omp_get_team_num(),    omp_get_num_teams(),
                          omp_get_ancestor_thread_num(1), omp_get_team_size(1)};
}

int main(void) {
    struct Place serial[2], outer[2][5], inner[2][5];
    int threads[2];
#pragma omp target teams num_teams(2) thread_limit(5) map(from : serial, outer, inner, threads)
    {
        int team = omp_get_team_num();
        serial[team] = where();
#pragma omp parallel num_threads(5)
        {
            int thread = omp_get_thread_num();
            if (thread == 0) threads[team] = omp_get_num_threads();
            outer[team][thread] = where();
#pragma omp parallel num_threads(1)
            inner[team][thread] = where();
        }
    }
    for (int team = 0; team < 2; team++) {
        struct Place p = serial[team];
        CHECK(p.thread == 0 && p.threads == 1 && p.level == 0 && !p.active && p.team == team && p.teams == 2);
        CHECK(p.outer_thread == -1 && p.outer_threads == -1 && threads[team] == 5);
        for (int thread = 0; thread < 5; thread++) {
            p = outer[team][thread];
            CHECK(p.thread == thread && p.threads == 5 && p.level == 1 && p.active && p.team == team);
            p = inner[team][thread];
            CHECK(p.thread == 0 && p.threads == 1 && p.level == 2 && p.active);
            CHECK(p.outer_thread == thread && p.outer_threads == 5);
        }
    }

    int on_host = 0;
#pragma omp target if (0) map(from : on_host)
    on_host = omp_is_initial_device();
    CHECK(on_host);
    return 0;
}
