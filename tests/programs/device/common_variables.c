// All teams share the one copy of a variable that is private to the target region.
#include <assert.h>
#include <complex.h>

static int take(int *counter) {
    int ticket;
#pragma omp atomic capture
    ticket = (*counter)++;
    return ticket;
}

static double sum_parts(const double complex *z) { return ((const double *)z)[0] + ((const double *)z)[1]; }
static int *follow(int **pointer) { return *pointer; }

int main(void) {
    int next = 3, direct = 0, seen[43] = {0}, again[40] = {0};
#pragma omp target teams distribute parallel for num_teams(4) num_threads(10)
    for (int i = 0; i < 40; i++) {
        int ticket;
#pragma omp atomic capture
        ticket = direct++;
        again[ticket] = 1;
        seen[take(&next)] = 1;
    }
    for (int i = 0; i < 40; i++) assert(seen[3 + i] == 1 && again[i] == 1);
    assert(next == 3 && direct == 0);

    // A pointer starts as the device's address, and a variable with no value still has one address.
    int cells[6] = {0}, *p = cells, unset[3];
    double complex z = 2 + 3 * I;
    int *where[4];
#pragma omp target map(p[2 : 4]) private(unset)
#pragma omp teams distribute num_teams(4)
    for (int i = 0; i < 4; i++) {
        follow(&p)[2 + i] = sum_parts(&z);
        where[i] = unset;
    }
    for (int i = 0; i < 4; i++) assert(cells[2 + i] == 5 && where[i] == where[0]);
    assert(p == cells);

    // A scalar that is only assigned still has one copy for a team's threads, and starts with its value in each team.
    int scale = 2, products[3][8];
#pragma omp target teams num_teams(1)
    for (int row = 0; row < 3; row++) {
#pragma omp parallel for
        for (int i = 0; i < 8; i++) products[row][i] = scale * i;
        scale++;
    }
    assert(products[0][7] == 14 && products[2][7] == 28 && scale == 2);
}
