// A variable that is `declare target` has its own copy on every device, which lasts from one region to the next.
#include <assert.h>
#include <omp.h>
#include <string.h>

extern int early;

#pragma omp begin declare target
int early = 3;
static double table[4] = {1, 2, 3, 4};
static long zeros[1000];
_Alignas(1024) static char aligned[3] = "ab";
#pragma omp end declare target

// `pointee` is declared for the device only by having its address taken here.
int pointee[3] = {5, 6, 7};
static struct ring { struct ring *next; int *number; const char *name; } ring = {&ring, &pointee[1], "ring"};
int *pointer;
#pragma omp declare target enter(ring) to(pointer)

int linked[100], linked_scalar;
#pragma omp declare target link(linked, linked_scalar)

static int bump(void) {
    static int calls;
    return early += ++calls;
}

static int read_linked(int index) { return linked[index] + linked_scalar; }
static int read_pointer(int index) { return pointer[index]; }

static void copies_are_apart(void) {
    int result = 0;
    early = 100;
#pragma omp target map(from : result)
    result = bump();
    assert(result == 4 && early == 100);
#pragma omp target map(from : result) map(tofrom : early)
    result = bump();
    assert(result == 6 && early == 100);
#pragma omp target update from(early)
    assert(early == 6);

    // The host's own calls have not been counted.
#pragma omp target map(from : result) if (0)
    result = bump();
    assert(result == 7 && early == 7);

    early = 20;
#pragma omp target map(always, tofrom : early)
    bump();
    assert(early == 23);
}

static void stays_present(void) {
    int device = omp_get_default_device();
#pragma omp target exit data map(delete : table)
    assert(omp_target_is_present(table, device) && omp_target_is_present(pointee, device));
    assert(omp_target_disassociate_ptr(table, device) != 0 && !omp_target_is_present(linked, device));
    table[1] = table[2] = 9;
#pragma omp target update to(table[2 : 1])
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 1000; i++) zeros[i] += table[i % 4];
#pragma omp target update from(zeros)
    assert(zeros[1] == 2 && zeros[998] == 9);
}

static void initialisers_point_into_the_device(void) {
    int holds = 0;
    pointee[1] = 0;
#pragma omp target map(from : holds)
    holds = ring.next == &ring && ring.number == pointee + 1 && *ring.next->number == 6 && !strcmp(ring.name, "ring")
            && (unsigned long)aligned % 1024 == 0 && aligned[1] == 'b';
    assert(holds);
}

static void pointers_are_attached(void) {
    int numbers[3] = {1, 2, 3}, result = 0;
    pointer = numbers;
#pragma omp target map(to : pointer[0 : 3]) map(from : result)
    result = read_pointer(2);
    assert(result == 3);
}

static void links_follow_their_maps(void) {
    for (int round = 1; round <= 2; round++) {
        int result = 0;
        linked[60] = round, linked_scalar = 10;
#pragma omp target data map(to : linked[50 : 20])
        {
            linked[60] = -1;
#pragma omp target map(from : result)
            linked_scalar++, result = read_linked(60);
        }
        assert(result == round + 11 && linked_scalar == 11);
    }
}

int main(void) {
    copies_are_apart();
    stays_present();
    initialisers_point_into_the_device();
    pointers_are_attached();
    links_follow_their_maps();
}
