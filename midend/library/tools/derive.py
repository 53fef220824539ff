#!/usr/bin/env python3
"""Derives the library's constants and polynomials, and writes constants_double.h and constants_float.h.

Each polynomial is the one of lowest degree whose largest error is within its budget, by Remez's exchange algorithm.
Needs `pip install mpmath`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from typing import Any, TypeAlias

import mpmath as mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

Real: TypeAlias = Any
Function: TypeAlias = Callable[[Real], Real]

mp.mp.prec = 256
GRID_POINTS = 400


@dataclass(frozen=True)
class Precision:
    name: str
    digits: int
    largest_exponent: int
    suffix: str

    def rounded(self, value: Real) -> Real:
        with mp.workprec(self.digits):
            return +value

    def literal(self, value: Real) -> str:
        significand, exponent = float(self.rounded(value)).hex().split("p")
        return f"{significand.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"

    def pieces(self, value: Real, number: int) -> Iterator[str]:
        """Literals whose sum is ever closer to the value."""
        for _ in range(number):
            yield self.literal(value)
            value -= self.rounded(value)


@dataclass(frozen=True)
class Polynomial:
    name: str
    meaning: str
    low: float
    high: float
    target: Function
    weight: Function
    """What an error in the polynomial is multiplied by on its way into the result."""
    bits: int
    """The weighted error must be below 2^-bits."""


def pair_constants() -> dict[str, Real]:
    return {
        "PI": +mp.pi,
        "INVERSE_PI": 1 / mp.pi,
        "LOG_2": mp.log(2),
        "INVERSE_LOG_2": 1 / mp.log(2),
        "INVERSE_LOG_10": 1 / mp.log(10),
        "TWO_THIRDS": mp.mpf(2) / 3,
        "TWO_FIFTHS": mp.mpf(2) / 5,
        "TWO_OVER_ROOT_PI": 2 / mp.sqrt(mp.pi),
        "HALF_LOG_TWO_PI": mp.log(2 * mp.pi) / 2,
        "LOG_GAMMA_LINEAR": 1 - mp.euler,
        "LOG_GAMMA_QUADRATIC": (mp.zeta(2) - 1) / 2,
    }


def of_square(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def scaled_erfc(t: Real) -> Real:
    x = 3 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (x + 0.5)


def stirling_remainder(inverse: Real) -> Real:
    x = 1 / inverse
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


def polynomials(precision: Precision) -> list[Polynomial]:
    digits = precision.digits
    # `pow` multiplies the logarithm's relative error by as much as the largest exponent.
    pow_bits = digits + precision.largest_exponent.bit_length() + 4
    # The greatest argument whose `erfc` is not rounded to zero.
    erfc_limit = float(mp.sqrt((precision.largest_exponent + digits) * mp.log(2)))
    linear, quadratic = 1 - mp.euler, (mp.zeta(2) - 1) / 2
    return [
        Polynomial("exp_tail", "e^x = 1 + x + x^2/2 + x^3 p(x)", -0.347, 0.347,
                   lambda x: (mp.expm1(x) - x - x**2 / 2) / x**3, lambda x: x**2, digits + 3),
        Polynomial("atanh_tail", "2 atanh s = 2s + s^3 p(s^2)", 0, 0.0295,
                   of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), lambda z: z / 2, digits + 4),
        Polynomial("precise_atanh_tail", "2 atanh s = 2s + 2s^3/3 + 2s^5/5 + s^7 p(s^2)", 0, 0.0295,
                   of_square(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3 - s**5 / 5) / s**7),
                   lambda z: z**3 / 2, pow_bits),
        Polynomial("sin_tail", "sin r = r + r^3 p(r^2)", 0, 0.625,
                   of_square(lambda r: (mp.sin(r) - r) / r**3), lambda z: z, digits + 3),
        Polynomial("cos_tail", "cos r = 1 - r^2/2 + r^4 p(r^2)", 0, 0.625,
                   of_square(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4), lambda z: z**2, digits + 4),
        Polynomial("asin_tail", "asin s = s + s^3 p(s^2)", 0, 0.25,
                   of_square(lambda s: (mp.asin(s) - s) / s**3), lambda z: z, digits + 4),
        Polynomial("atan_tail", "atan t = t + t^3 p(t^2)", 0, 0.172,
                   of_square(lambda t: (mp.atan(t) - t) / t**3), lambda z: z, digits + 4),
        Polynomial("cbrt_estimate", "cbrt x = p(x)", 1, 8, mp.cbrt, lambda x: 1 / mp.cbrt(x), digits // 6 + 2),
        Polynomial("erf_tail", "erf s = 2s/sqrt(pi) + s^3 p(s^2)", 0, 1,
                   of_square(lambda s: (mp.erf(s) - 2 * s / mp.sqrt(mp.pi)) / s**3), lambda z: z, digits + 3),
        Polynomial("scaled_erfc", "(s + 1/2) e^(s^2) erfc s = p((s - 3) / (s + 3))",
                   -0.715, (erfc_limit - 3) / (erfc_limit + 3), scaled_erfc, lambda _: 1, digits + 3),
        Polynomial("log_gamma_tail", "lgamma(2 + x) = LOG_GAMMA_LINEAR x + LOG_GAMMA_QUADRATIC x^2 + x^3 p(x)", -0.5, 0.5,
                   lambda x: (mp.loggamma(2 + x) - linear * x - quadratic * x**2) / x**3, lambda x: x**2, digits + 6),
        Polynomial("stirling_tail", "lgamma s = (s - 1/2) log s - s + log(2 pi)/2 + p(1/s^2)/s", 0, 0.01,
                   of_square(stirling_remainder), mp.sqrt, digits + 6),
    ]


@dataclass(frozen=True)
class Sample:
    x: Real
    target: Real
    weight: Real


def lowest_degree_fit(polynomial: Polynomial) -> tuple[list[Real], Real]:
    """The coefficients, highest power first, and their largest weighted error."""
    middle, radius = (polynomial.high + polynomial.low) / 2, (polynomial.high - polynomial.low) / 2
    # Chebyshev's nodes crowd towards the ends, as the extremes of the error do.
    nodes = [middle - radius * mp.cospi((index + 0.5) / mp.mpf(GRID_POINTS)) for index in range(GRID_POINTS)]
    grid = [Sample(x, polynomial.target(x), polynomial.weight(x)) for x in nodes]
    fits = (remez(grid, degree) for degree in count(1))
    return next(fit for fit in fits if fit[1] < mp.ldexp(1, -polynomial.bits))


def remez(grid: list[Sample], degree: int) -> tuple[list[Real], Real]:
    """The best polynomial's error has degree + 2 extremes of equal size and alternating sign. Looks for them."""
    reference = [(2 * index + 1) * len(grid) // (2 * degree + 4) for index in range(degree + 2)]
    while True:
        coefficients, level = equalize([grid[index] for index in reference])
        errors = [(each.target - mp.polyval(coefficients, each.x)) * each.weight for each in grid]
        largest = max(map(abs, errors))
        if largest < 1.01 * abs(level):
            return coefficients, largest
        reference = alternating_extremes(errors, degree + 2)


def equalize(reference: list[Sample]) -> tuple[list[Real], Real]:
    """The polynomial whose errors at these points differ only in sign, and that error."""
    powers = range(len(reference) - 2, -1, -1)
    rows = [[each.x**power for power in powers] + [(-1) ** row / mp.mpf(each.weight)] for row, each in enumerate(reference)]
    *coefficients, level = mp.lu_solve(mp.matrix(rows), mp.matrix([each.target for each in reference]))
    return coefficients, level


def alternating_extremes(errors: list[Real], wanted: int) -> list[int]:
    runs = groupby(range(len(errors)), key=lambda index: errors[index] > 0)
    extremes = [max(run, key=lambda index: abs(errors[index])) for _, run in runs]
    while len(extremes) > wanted:
        extremes.pop(0 if abs(errors[extremes[0]]) < abs(errors[extremes[-1]]) else -1)
    return extremes


def polynomial_lines(polynomial: Polynomial, precision: Precision) -> Iterator[str]:
    (first, *rest), error = lowest_degree_fit(polynomial)
    yield ""
    yield f"// {polynomial.meaning}"
    yield f"// Fitted on [{polynomial.low:.4g}, {polynomial.high:.4g}] to {float(-mp.log(error, 2)):.1f} bits of the result."
    yield f"INLINE real {polynomial.name}(real x) {{"
    yield f"  real p = {precision.literal(first)};"
    yield from (f"  p = fma(p, x, {precision.literal(coefficient)});" for coefficient in rest)
    yield "  return p;"
    yield "}"


def two_over_pi_lines(precision: Precision) -> Iterator[str]:
    # The reduction reads four words, from the one that holds the bit for the argument's last digit.
    number = (precision.largest_exponent - precision.digits + 63) // 64 + 4
    with mp.workprec(64 * number + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (number - 1)))
    words = [f"0x{bits >> 64 * index & (1 << 64) - 1:016x}," for index in reversed(range(number))]
    yield ""
    yield "// 2/pi in binary, with the point after the first word."
    yield "static const unsigned long TWO_OVER_PI_WORDS[] = {"
    yield from ("    " + " ".join(words[start : start + 4]) for start in range(0, number, 4))
    yield "};"


def header_lines(precision: Precision) -> Iterator[str]:
    yield f"// Constants and polynomials for `{precision.name}`. Written by tools/derive.py: change that, not this."
    yield ""
    for name, value in pair_constants().items():
        yield f"#define {name} pair_of({', '.join(precision.pieces(value, 2))})"
    yield ""
    yield "// pi/2 is the sum of these."
    for number, piece in enumerate(precision.pieces(mp.pi / 2, 3), start=1):
        yield f"#define HALF_PI_{number} ({piece})"
    yield from two_over_pi_lines(precision)
    for polynomial in polynomials(precision):
        yield from polynomial_lines(polynomial, precision)


def main() -> None:
    for precision in [Precision("double", 53, 1023, ""), Precision("float", 24, 127, "f")]:
        path = Path(__file__).parent.parent / f"constants_{precision.name}.h"
        path.write_text("".join(f"{line}\n" for line in header_lines(precision)))


if __name__ == "__main__":
    main()
