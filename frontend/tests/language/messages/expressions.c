struct pair { const int a; int bits : 3; };
int add(int a, int b);
void take(int *pointer);

void operators(int i, double d, int *p, const char *text, struct pair s, char *buffer) {
    const int fixed = 1;
    int array[2];
    fixed = 2; // error: cannot assign to `fixed`: it is `const`
    array = p; // error: it is an array
    i + 1 = 2; // error: it is a value
    s = s; // error: it has a `const` member
    i = d % 2; // error: `%` cannot be applied to `double` and `int`
    p = p + p; // error: `+` cannot be applied
    i = *i; // error: `i` is not a pointer
    i = p[d]; // error: `d` is not an integer
    p = &s.bits; // error: it is a bit-field
    i = s; // error: expected `int`, found `struct pair`
    i = s ? 1 : 2; // error: neither true nor false
    p = (int *)d; // error: cannot cast `double` to `int *`
    i = add(1); // error: `add` takes 2 arguments, but the call has 1
    i = i(); // error: `i` is not a function
    take(d); // error: argument 1 of `take`
    i = _Generic(d, int: 1); // error: no association for type `double`
    i = __builtin_clz(); // error: `__builtin_clz` takes 1 argument
    i = __atomic_load_n(i, 0); // error: must be a pointer

    p = i; // warning: makes a pointer from an integer
    take(&d); // warning: incompatible pointer type
    buffer = text; // warning: discards `const`
    i = p == buffer; // warning: mixes `int *` and `char *`
}

void statements(int i, double d) {
    break; // error: `break` is outside
    case 1: // error: `case` is outside
    switch (d) { } // error: `d` is not an integer
    switch (i) {
    case 1 ... 5:
    case 3: // error: duplicate `case` value 3
    case i: // error: must be an integer constant
    default:
    default: // error: a second `default`
        continue; // error: `continue` is outside
    }
    goto inside; // error: cannot jump into the scope of `values`
    {
        int values[i];
    inside:
        values[0] = 0;
    }
}
