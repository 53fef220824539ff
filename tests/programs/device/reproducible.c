// With this flag a sum has the same bits on any grid, and on the host.
// env: GANTRY_SIM_SEED=5
// flags: -freproducible-reductions
#include "../c/check.h"

enum { N = 3000 };

static double within_a_team(void) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i <= N; i++) sum += 1.0 / i;
    return sum;
}

int main(void) {
    double expected = within_a_team();
    for (int teams = 1; teams < 8; teams += 3) {
        double sum = 0, negated = 0, called[2];
#pragma omp target teams distribute parallel for num_teams(teams) num_threads(11 * teams) reduction(+ : sum, negated)
        for (int i = 1; i <= N; i++) sum += 1.0 / i, negated -= 1.0 / i;
        CHECK(sum == expected && negated == -expected);

        sum = 0;
#pragma omp target parallel for num_threads(11 * teams) reduction(+ : sum) map(tofrom : sum)
        for (int i = 1; i <= N; i++) sum += 1.0 / i;
        CHECK(sum == expected);

#pragma omp target teams distribute num_teams(2) thread_limit(11 * teams) map(from : called)
        for (int i = 0; i < 2; i++) called[i] = within_a_team();
        CHECK(called[0] == expected && called[1] == expected);
    }
    return 0;
}
