// Device addresses, task reductions, limits and context selectors on device directives.
#include <assert.h>
#include <omp.h>

static int global[4];

static void addresses(void) {
    int scalar = 1, a[8] = {0}, *p = a;
#pragma omp target data map(scalar, a[2 : 4], global) use_device_addr(scalar, a[2 : 4], global)
    {
#pragma omp target has_device_addr(scalar, a[2 : 4]) is_device_ptr(global)
        a[3] = global[1] = ++scalar;
    }
#pragma omp target data map(a[4 : 2]) use_device_addr(p[4 : 2])
#pragma omp target has_device_addr(p[4 : 2])
    p[5] = 7;
    assert(scalar == 2 && a[3] == 2 && global[1] == 2 && a[5] == 7);
}

static void reductions(void) {
    int sum = 1, parts[4] = {0};
#pragma omp parallel master num_threads(2)
#pragma omp taskgroup task_reduction(+ : sum, parts[1 : 2])
    for (int i = 1; i <= 4; i++) {
#pragma omp target in_reduction(+ : sum, parts[1 : 2]) nowait
        sum += i, parts[2] += 2;
#pragma omp task in_reduction(+ : sum)
        sum += 100;
    }
    assert(sum == 411 && parts[2] == 8);
}

static void limits(int no) {
    int teams = 0, threads = 0;
#pragma omp target teams if (teams : no) num_teams(3) map(teams)
    teams = omp_get_num_teams();
    assert(teams == 1);
#pragma omp target map(teams)
#pragma omp teams if (!no) num_teams(3)
    if (omp_get_team_num() == 0) teams = omp_get_num_teams();
    assert(teams == 3);
#pragma omp target thread_limit(no + 2) map(threads)
#pragma omp teams num_teams(1) thread_limit(5)
#pragma omp parallel master num_threads(8)
    threads = omp_get_num_threads();
    assert(threads == 2);
}

static void private_array(int length) {
    int scratch[length], sum = 0;
#pragma omp target private(scratch) map(sum)
    {
#pragma omp parallel for
        for (int i = 0; i < length; i++) scratch[i] = i;
        for (int i = 0; i < length; i++) sum += scratch[i];
    }
    assert(sum == 10);
}

static int threads_in_region(int offload) {
    int threads = 0;
#pragma omp target if (offload) map(threads)
#pragma omp metadirective when(device = {kind(nohost)} : parallel master num_threads(3)) otherwise(nothing)
    threads = omp_get_num_threads();
    return threads;
}

static int runs_on(int device) {
    int is_host = 1;
#pragma omp metadirective when(target_device = {device_num(device), kind(gpu)} : target map(is_host))
    is_host = omp_is_initial_device();
    return is_host;
}

int main(void) {
    addresses();
    reductions();
    limits(0);
    private_array(5);
    assert(threads_in_region(1) == 3 && threads_in_region(0) == 1);
    assert(!runs_on(0) && runs_on(omp_get_initial_device()));
}
