/* Pragmas that control warnings and symbols. */
void f(void) {
    int before; // warning: never used
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-variable"
    int quiet;
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wunused\"")
    int loud; // error: never used
#pragma GCC diagnostic pop
    int quiet_again;
#pragma GCC diagnostic pop
    int after; // warning: never used
}

static int own;
int *use = &own;
#pragma weak own // error: cannot be weak
#pragma weak 3 // error: is malformed
#pragma GCC visibility pop // error: is malformed
