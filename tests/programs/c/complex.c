// Complex arithmetic.
#include "check.h"
#include <complex.h>
#include <math.h>

double infinity = INFINITY, zero = 0;

static double complex square(double complex z) { return z * z; }
static float complex halve(float complex z) { return z / 2; }

static void real_operands_stay_real(void) {
    double complex z = CMPLX(infinity, 1);
    z *= 2;
    CHECK(creal(z) == infinity && cimag(z) == 2);
    z = CMPLX(1, -zero);
    z += 1.0f;
    CHECK(creal(z) == 2 && signbit(cimag(z)));
    double real = 2;
    real *= CMPLX(1, infinity);
    CHECK(real == 2);
}

int main(void) {
    real_operands_stay_real();
    double complex a = 1 + 2 * I, b = 3 - 4 * I;
    CHECK(a + b == 4 - 2 * I && a - b == -2 + 6 * I && a * b == 11 + 2 * I && a * b / b == a && a != b);
    CHECK(-a == -1 - 2 * I && conj(a) == 1 - 2 * I && ~a == conj(a) && 1 - a == -2 * I && cabs(b) == 5);
    CHECK(square(a) == -3 + 4 * I && halve(a) == 0.5 + I && (float complex)(a * b) / (float complex)a == b);
    CHECK((int)b == 3 && (_Bool)(a - 1) && !(a - a) && (zero ? a : b) == b);
    __imag__ a = 5;
    a *= 2;
    a += b;
    CHECK(creal(a) == 5 && cimag(a) == 6);

    double complex huge = CMPLX(1e300, 1e300), endless = CMPLX(infinity, infinity);
    CHECK(huge / huge == 1 && cimag(CMPLX(infinity, 1) * 2) == 2);
    CHECK(isinf(cimag(endless * CMPLX(zero, 1))) && isinf(creal(b / CMPLX(zero, zero))) && b / endless == 0);

    _Complex int gaussian = 3 + 4i;
    CHECK(gaussian * gaussian == -7 + 24i && gaussian * gaussian / gaussian == gaussian);
}
