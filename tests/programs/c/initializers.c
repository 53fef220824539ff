// First values of automatic and static objects.
#include "check.h"
#include <string.h>

struct node { const char *name; struct node *next; int values[4]; };
struct node ring[2] = {{"first", &ring[1]}, {"second" + 3, ring, {[2] = 7}}};
struct { int length; short data[]; } flexible = {3, {1, 2, 3}};
static const double table[] = {[3] = 1.5, 2.5};
_Thread_local int per_thread = 41;
_Alignas(64) char aligned_global;

static int next_number(void) { static int number = 10; return number++; }

static void automatic(int x) {
    short many[40] = {1, -2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, -17, x, [30] = 2, [1] = 5};
    CHECK(many[0] == 1 && many[1] == 5 && many[16] == -17 && many[17] == x && many[18] == 0 && many[30] == 2);
    CHECK(many[39] == 0);
    many[18] = many[39] = 1;

    char exact[3] = "abc", roomy[8] = "hi";
    CHECK(memcmp(exact, "abc", 3) == 0 && roomy[1] == 'i' && roomy[7] == 0);
    roomy[7] = 1;

    struct node n = {.values = {x, x + 1}, .name = roomy}, copies[2] = {n, {.next = &n}};
    CHECK(!n.next && copies[0].values[1] == x + 1 && copies[1].next == &n && copies[1].values[3] == 0);

    int *literal = (int[3]){x};
    CHECK(literal[0] == x && literal[2]++ == 0);
    _Alignas(64) char aligned = 1;
    CHECK((unsigned long)&aligned % 64 == 0);
}

int main(void) {
    for (int x = 0; x < 3; x++) automatic(x);
    CHECK(strcmp(ring[0].next->name, "ond") == 0 && ring[1].next == ring && ring[1].values[2] == 7);
    CHECK(flexible.data[2] == 3 && sizeof table == 40 && table[4] == 2.5 && table[0] == 0);
    CHECK(next_number() == 10 && next_number() == 11 && ++per_thread == 42);
    CHECK((unsigned long)&aligned_global % 64 == 0 && L"wide"[2] == 'd');
}
