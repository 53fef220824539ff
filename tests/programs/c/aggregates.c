// Structs and unions as values, and pointers into them.
#include "check.h"

struct point { int x, y; };
struct mixed { double weight; char tag; };
struct large { long numbers[5]; };
struct empty {};
struct __attribute__((packed)) packed { char tag; struct point at; short list[3]; };
union number { float real; unsigned bits; };

static struct point swap(struct point p) { return (struct point){p.y, p.x}; }
static struct mixed heavier(struct mixed m, struct empty nothing, float extra) { m.weight += extra; return m; }
static union number negated(union number n) { n.bits ^= 1u << 31; return n; }
static struct packed retagged(struct packed p) { p.tag++; return p; }

static struct large reversed(struct large from) {
    struct large to;
    for (int i = 0; i < 5; i++) to.numbers[i] = from.numbers[4 - i], from.numbers[4 - i] = 0;
    return to;
}

static void values(int yes) {
    struct point a = {1, 2}, b, c;
    c = b = swap(a);
    a = swap(a);
    CHECK(a.x == 2 && b.y == 1 && c.x == 2);
    CHECK((yes ? swap(a) : b).x == 1 && (!yes ? swap(a) : b).x == 2 && (yes++, a).y == 1);
    CHECK(heavier((struct mixed){1.5, 'm'}, (struct empty){}, 2).weight == 3.5);
    CHECK(negated((union number){2}).real == -2);

    struct large l = {{1, 2, 3, 4, 5}};
    CHECK(reversed(l).numbers[0] == 5 && l.numbers[4] == 5);
    l = reversed(reversed(reversed(l)));
    CHECK(l.numbers[1] == 4);

    struct packed p = {1, {2, 3}, {4, 5, 6}};
    p.list[yes] += swap(p.at).x;
    CHECK(retagged(p).tag == 2 && retagged(p).list[2] == 9);
}

static void pointers(unsigned char two) {
    struct { char name[3]; } names[4], *last = &names[3];
    int grid[3][4] = {{0}, {1, 2, 3, 4}}, (*row)[4] = grid, *cell = grid[1];
    CHECK(last - names == 3 && names - last == -3 && last - two == names + 1 && last > names);
    CHECK((*++row)[two] == 3 && two[cell] == 3 && *(cell += 3) == 4 && cell[-two] == 2 && *cell-- == 4);
    CHECK(cell - grid[1] == 2 && (void *)cell + 4 == cell + 1);
}

int main(void) {
    values(1);
    pointers(2);
}
