/* The `long double` branch of a type-generic macro is dropped, even in a function with a computed `goto`. */
long double wide(long double);

double narrow(double x) {
    void *target = &&done;
    goto *target;
done:
    return sizeof x == 8 || wide(x) > 0 ? x : (double)wide(x);
}
