// Deep recursion works with a larger stack.
// env: GANTRY_DEVICE_STACK=131072
static int descend(int depth) { // recursive: descend
    volatile int cells[64];
    cells[depth % 64] = 1;
    return depth == 0 ? 0 : descend(depth - 1) + cells[depth % 64];
}

int main(void) {
    int depth;
#pragma omp target map(from : depth)
    depth = descend(100);
    return depth - 100;
}
