// A mapper follows a long list without using the stack, and stops at a struct that it has met.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>

typedef struct Node { int value; struct Node *next, *previous; } Node;
#pragma omp declare mapper(Node node) map(node, node.next[0:1], node.previous[0:1])

static void ring(int length) {
    Node *first = calloc(1, sizeof *first), *last = first;
    for (int i = 1; i < length; i++) {
        last->next = calloc(1, sizeof *last);
        last->next->previous = last;
        last = last->next;
    }
    last->next = first, first->previous = last;
#pragma omp target map(first[0:1])
    for (Node *node = first->previous; node != first; node = node->previous)
        node->value = node->next->value + 1;
    assert(first->next->value == length - 1 && last->next == first);
    assert(!omp_target_is_present(first, 0) && !omp_target_is_present(last, 0));
}

int main(void) {
    ring(1);
    ring(2);
    ring(2000);
}
