// Regions that no GPU can run still run on the `host` device, with its own copy of the data.
// env: GANTRY_DEVICE=host
#include "../c/check.h"
#include <math.h>
#include <stdlib.h>

int main(void) {
    int n = 5, kept[1] = {1}, sum = 0;
    double angle = 0, cosine;
#pragma omp target map(from : cosine) map(to : kept)
    cosine = cos(angle), kept[0] = 2;
#pragma omp target map(tofrom : sum)
    {
        int squares[atoi("5")];
        for (int i = 0; i < n; i++) squares[i] = i * i;
        for (int i = 0; i < n; i++) sum += squares[i];
    }
    CHECK(cosine == 1 && kept[0] == 1 && sum == 30);
    return 0;
}
