// Under `requires unified_shared_memory` a region uses the host's data where it is, unless a map says `close`.
#include <assert.h>
#include <stdlib.h>

#pragma omp requires unified_address, unified_shared_memory

struct Node { int value; struct Node *next; };

int main(void) {
    struct Node tail = {2, 0}, *head = malloc(sizeof *head);
    *head = (struct Node){1, &tail};
    int shared = 0, copied = 0;
#pragma omp target map(to : shared) map(close, to : copied)
    for (struct Node *node = head; node; node = node->next) copied = shared += node->value++;
    assert(shared == 3 && copied == 0 && tail.value == 3);
#pragma omp metadirective when(implementation = {requires(unified_shared_memory)} : nothing) otherwise(error)
}
