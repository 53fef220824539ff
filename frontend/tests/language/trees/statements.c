/* Conversions, extents and the copy of an inline function are all explicit. */
inline int twice(int x) { return x * 2; }

double corner(int n, float grid[][n + 1], char c) {
    struct { int a, b; } pair = {.b = twice(c)};
    switch (c) {
    case 1 ... 3:
        c++;
    default:
        goto done;
    }
done:
    return grid[1][pair.b];
}
