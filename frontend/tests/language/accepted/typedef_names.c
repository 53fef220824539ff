/* Whether a name is a type decides how the text around it parses. */
typedef char T;

int hidden_by_parameter(int T) { return T * 2; }
T visible_again;
int takes_function(int(T));
int takes_function(int (*)(char));
struct member { T T; T other : 3; };

int scopes(void) {
    T *pointer = 0;
    {
        long T = sizeof(T);
        _Static_assert(sizeof(T) == 8, "the variable hides the type");
        pointer += T;
    }
    for (int T = 0; T < 1; T++) { }
    {
        enum { T = 4 };
        pointer += (T) - 1;
    }
    _Static_assert(sizeof(T) == 1, "the type is back");
    goto T;
T:
    return (T)-1 + !pointer;
}

int old_style(a, b) T a; int *b; { return a + *b; }
