// A kernel that reaches a device directive says so.
// env: GANTRY_DEVICE=sim
typedef struct Node { int value; struct Node *next; } Node;

static void refresh(Node *node) {
#pragma omp target update to(node[0:1]) // fault: directive inside a kernel
}

int main(void) {
    Node node = {0};
#pragma omp target
    refresh(&node);
}
