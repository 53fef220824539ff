/* Code that does not do what it looks like. */
void *memset(void *, int, unsigned long);
int table[4];

int looks(int a, int b, char c, int *p) {
    if (a)
        a++;
        b++; // warning: indented like the body above
    if (b)
        a++;
    b++;
    if (!a == 2) a++; // warning: `!` applies only to the left
    if ((!a) == b || !a == !b || !!a == b) a++;
    if (b); // warning: the whole body of the `if`
    memset(p, 0, sizeof(p)); // warning: the size of the pointer `p`
    memset(table, 0, sizeof table);
    table[4] = table[3]; // warning: the index 4 is outside `table`
    p = &table[4];
    return table[c] + table['\1'] + *p; // warning: the subscript `c`
}

#define TWICE(x) ((x) + (x))
int once(int *p) { return TWICE(p[1.0]); } // error: not an integer

void main(void) {} // warning: should return `int`
