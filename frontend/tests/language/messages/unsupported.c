/* What gantry cannot compile is an error only where it is emitted. */
typedef float four __attribute__((vector_size(16)));

static inline long double unused_wide(long double x) { return x * 2; }
static inline four unused_vector(four a) { return a + (four){1, 2, 3, a[0]}; }
static inline int unused_assembly(int x) { __asm__("bswap %0" : "+r"(x)); return x; }
static inline void unused_intrinsic(void) { _mm_pause(); }
long double zero;
unsigned long size = sizeof(unused_wide(1.0L) + 1);

double guarded(double x) {
    if (sizeof x == sizeof(long double)) return unused_wide(x);
    return sizeof x == 16 ? (double)unused_wide(x) : x;
}

static inline void spin(void) { __asm__ volatile("pause"); } // error: inline assembly
static void reaches_spin(void) { spin(); }
void (*table[])(void) = {reaches_spin};

double wide(double x) { return x * 2.0L; } // error: `long double`
long product(long a, long b) { return (__int128)a * b >> 64; } // error: `__int128`
long double one = 1.5L; // error: `long double`
void intrinsic(void) { _mm_pause(); } // error: without SIMD
void nesting(void) { void inner(void) { } inner(); } // error: the nested function `inner`
__attribute__((section(".mine"))) void placed(void) {} // error: attribute `section` on a function
int among_code __attribute__((section(".text"))) = 1; // error: attribute `section` with `.text`
struct boxed { long double x; } unbox(struct boxed *p) { return *p; } // error: it holds a `long double`
double root(void) { return __builtin_sqrtl(2); } // error: to or from `sqrtl`
