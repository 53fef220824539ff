// Under `requires unified_shared_memory` a region uses the host's data where it is, unless a map says `close`.
#include <assert.h>
#include <omp.h>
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

    int *both = omp_target_alloc(2 * sizeof(int), 0);
    omp_target_memcpy(both, &shared, sizeof(int), sizeof(int), 0, 0, omp_get_initial_device());
#pragma omp target
    both[0] = both[1] + 1;
    assert(both[0] == 4);
    omp_target_free(both, 0);
#pragma omp metadirective when(implementation = {requires(unified_shared_memory)} : nothing) otherwise(error)
}
