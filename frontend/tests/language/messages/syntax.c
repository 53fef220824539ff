/* Each broken item is reported, and what follows it is still checked. */
int first = ; // error: expected an expression before `;`
int uses_first(void) { return first; }

struct pair {
    int a b; // error: expected `;` before `b`
    int c;
};

int statements(int x) {
    x = 1 // error: expected `;` before `x`
    x = 2;
    if (x > 1 { x = 3; } else { x = 4; } // error: expected `)` before `{`
    for (x = 0; x < 3 x++) { } // error: expected `;` before `x`
    x = 4;
    else x = 5; // error: expected a statement before `else`
    x = x[1; // error: expected `]` before `;`
    return missing; // error: `missing` is not declared
}

struct forgot { int a; } // error: expected `;` before `int`
int after;

} // error: expected a declaration before `}`
int 3; // error: expected a name before `3`
int unclosed(void) { return 0; // error: before the end of the file
