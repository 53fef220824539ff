// Mappers over arrays, members, linked structures and updates, and the decay of their map types.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

typedef struct { int length; int *data; } List;
#pragma omp declare mapper(List l) map(l, l.data[0 : l.length])
#pragma omp declare mapper(results : List l) map(to : l) map(from : l.data[0 : l.length])
#pragma omp declare mapper(even : List l) map(l) map(iterator(i = 0 : l.length : 2), tofrom : l.data[i])

// It has no mapper, so those of its members apply.
typedef struct { char tag; unsigned flag : 3; List lists[2]; double weight; } Pair;

struct Node { int value; struct Node *next; };
#pragma omp declare mapper(struct Node n) map(n, n.next[0 : 1])

struct Sparse { int skipped[1000]; int used; };
#pragma omp declare mapper(struct Sparse s) map(s.used)

static List make(int length, int first) {
    List list = {length, malloc(length * sizeof(int))};
    for (int i = 0; i < length; i++) list.data[i] = first + i;
    return list;
}

static int is_present(void *address) { return omp_target_is_present(address, omp_get_default_device()); }

static void sections(void) {
    List *lists = malloc(4 * sizeof(List));
    for (int i = 0; i < 4; i++) lists[i] = make(i + 1, 10 * i);
    int *kept = lists[2].data;
#pragma omp target teams distribute map(lists[1 : 3])
    for (int i = 1; i < 4; i++)
        for (int j = 0; j < lists[i].length; j++) lists[i].data[j] += 100;
    assert(lists[0].data[0] == 0 && lists[1].data[1] == 111 && lists[3].data[3] == 133 && lists[2].data == kept);

#pragma omp target data map(to : lists[0 : 4])
    {
#pragma omp target
        for (int i = 0; i < 4; i++) lists[i].data[0] = -1;
#pragma omp target update from(lists[1 : 2 : 2])
    }
    assert(lists[0].data[0] == 0 && lists[1].data[0] == -1 && lists[2].data[0] == 120 && lists[3].data[0] == -1);
    assert(!is_present(lists) && !is_present(kept));
}

static void members(void) {
    Pair pair = {'a', 5, {make(2, 1), make(3, 7)}, 0.5};
#pragma omp target
    {
        pair.lists[1].data[2] += pair.lists[0].data[1] * pair.flag;
        pair.tag++;
        pair.weight *= 2;
    }
    assert(pair.lists[1].data[2] == 19 && pair.tag == 'b' && pair.weight == 1);

    struct Sparse sparse[3] = {[2].used = 4}, *last = &sparse[2];
#pragma omp target data map(sparse[2])
    {
        assert(is_present(&last->used) && !is_present(last->skipped));
#pragma omp target map(*last)
        last->used++;
    }
    assert(last->used == 5);
}

static void decay(void) {
    const List list = make(4, 0);
#pragma omp target map(list)
    list.data[1] = 50;
    assert(list.data[1] == 50);
#pragma omp target map(mapper(results), to : list)
    list.data[1] = 60;
    assert(list.data[1] == 50);
#pragma omp target map(mapper(results), tofrom : list) nowait
    for (int i = 0; i < 4; i++) list.data[i] = list.length;
#pragma omp taskwait
    assert(list.data[1] == 4);

#pragma omp target enter data map(to : list)
#pragma omp target enter data map(mapper(default), alloc : list)
    for (int i = 0; i < 4; i++) list.data[i] = 9;
#pragma omp target update from(mapper(even) : list)
    assert(list.data[0] == 4 && list.data[1] == 9 && list.data[2] == 4 && list.data[3] == 9);
#pragma omp target exit data map(delete : list)
    assert(!is_present(list.data));
}

static void linked(void) {
    struct Node *head = 0;
    for (int i = 1; i <= 50; i++) {
        struct Node *node = malloc(sizeof *node);
        *node = (struct Node){i, head};
        head = node;
    }
#pragma omp target map(head[0 : 1])
    for (struct Node *node = head; node; node = node->next) node->value *= 2;
    int sum = 0;
    for (struct Node *node = head; node; node = node->next) sum += node->value;
    assert(sum == 2550);
}

static void scoped(void) {
    List list = make(2, 0);
    {
#pragma omp declare mapper(List l) map(to : l, l.data[0 : l.length])
#pragma omp target
        list.data[0] = 1;
    }
    assert(list.data[0] == 0);
#pragma omp target
    list.data[0] = 2;
    assert(list.data[0] == 2);

#pragma omp declare mapper(contents : List l) map(l.data[0 : l.length])
#pragma omp target map(mapper(contents), tofrom : list)
    list.data[1] = list.length;
    assert(list.data[1] == 2);
}

int main(void) {
    sections();
    members();
    decay();
    linked();
    scoped();
}
