// A kernel follows host pointers, reads and writes values of every size, and updates one atomically.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>
#pragma omp requires unified_shared_memory

struct Node { char tag; short count; double weight; struct Node *next; };

int main(void) {
  struct Node *nodes = calloc(64, sizeof *nodes);
  int *total = calloc(1, sizeof *total);
  for (int i = 0; i < 64; i++) nodes[i] = (struct Node){1, 2, i, &nodes[(i + 1) % 64]};
  assert(omp_target_is_accessible(nodes, sizeof *nodes, 0));
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; i++) {
    nodes[i].tag++, nodes[i].count = (short)nodes[i].next->weight;
#pragma omp atomic
    *total += i;
  }
  assert(*total == 2016 && nodes[5].tag == 2 && nodes[5].count == 6 && nodes[63].count == 0);
  return 0;
}
