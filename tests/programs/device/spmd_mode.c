// Serial code with no effect of its own, which every thread may repeat, still keeps its regions in order.
// env: GANTRY_SIM_SEED=3
#include "../c/check.h"

enum { ROWS = 5, N = 90 };

int main(void) {
    int grid[ROWS][N], mirror[ROWS][N], pivot[1] = {3};
#pragma omp target teams distribute num_teams(2) thread_limit(40) map(from : grid, mirror)
    for (int row = 0; row < ROWS; row++) {
#pragma omp parallel for
        for (int i = 0; i < N; i++) grid[row][i] = row * i;
#pragma omp parallel for
        for (int i = 0; i < N; i++) mirror[row][i] = grid[row][N - 1 - i];
    }
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < N; i++) CHECK(mirror[row][i] == row * (N - 1 - i));

    // Every thread must read the pivot before any overwrites it.
#pragma omp target map(tofrom : pivot, grid)
    {
        int before = pivot[0];
#pragma omp parallel for
        for (int i = 0; i < N; i++) {
            if (i == 0) pivot[0] = -1;
            grid[0][i] = before;
        }
    }
    for (int i = 0; i < N; i++) CHECK(grid[0][i] == 3);

    int last = 0, step = 7;
#pragma omp target teams distribute parallel for collapse(2) lastprivate(last) map(from : grid)
    for (int row = ROWS - 1; row >= 0; row--)
        for (int i = 0; i < N; i++) grid[row][i] = last = row * step + i;
    CHECK(last == N - 1 && grid[4][5] == 33);
    return 0;
}
