// An atomic on a byte does not race with plain accesses to the bytes beside it.
// env: GANTRY_SIM_SEED=1
#include <assert.h>

int main(void) {
    struct { char flag, count, written; } s = {1, 0, 0};
    int flags = 0;
#pragma omp target teams distribute parallel for reduction(+ : flags) map(s) num_teams(2) num_threads(8)
    for (int i = 0; i < 16; i++) {
        char seen;
#pragma omp atomic
        s.count++;
#pragma omp atomic read
        seen = s.count;
        flags += s.flag * (seen > 0);
        if (i == 5) s.written = 7;
    }
    assert(s.count == 16 && s.written == 7 && flags == 16);
}
