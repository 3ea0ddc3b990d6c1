"""Derives the constants of the vector math routines and writes them as Rust.

Run `python scripts/coefficients.py` from anywhere; it needs mpmath and rustfmt.

Each polynomial is a weighted least-squares fit that Lawson's reweighting moves towards
the minimax one. Its coefficients are rounded one at a time, lowest degree first, and the
others are refitted so that they absorb the rounding.
"""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from mpmath import mp

mp.prec = 500
Real: TypeAlias = Any
OUTPUT = Path(__file__).resolve().parent.parent / "runtime/src/routine/math/coefficients.rs"
SINGLE, DOUBLE = 24, 53
NODES, REWEIGHTINGS = 200, 20
HEADER = """\
//! Polynomials, lowest degree first, and constants split into pieces.
//!
//! Written by `scripts/coefficients.py`; change that, not this file.

#![expect(clippy::approx_constant, reason = "pieces resemble the constants that they split")]

use crate::simd::lanes::PerType;
"""


@dataclass(frozen=True)
class Fit:
    """A polynomial for `target`; `weight` turns its error into the result's relative error."""

    name: str
    doc: str
    target: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    low: Real
    highs: tuple[Real, Real]
    terms: tuple[int, int]


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def solve(xs: list[Real], ys: list[Real], weights: list[Real], terms: int, bits: int) -> list[Real]:
    """The least-squares coefficients, rounded in turn to `bits`; 0 leaves them exact."""
    moments, sums, scaled = [], [], weights
    for _ in range(2 * terms):
        moments.append(mp.fsum(scaled))
        sums.append(mp.fdot(scaled, ys))
        scaled = [w * x for w, x in zip(scaled, xs, strict=True)]
    fixed: list[Real] = []
    while len(fixed) < terms:
        free = range(len(fixed), terms)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        rest = [sums[i] - mp.fdot(fixed, moments[i : i + len(fixed)]) for i in free]
        solution = list(mp.lu_solve(gram, rest))
        fixed += [rounded(solution[0], bits)] if bits else solution
    return fixed


def polynomial(fit: Fit, high: Real, terms: int, bits: int) -> tuple[list[Real], float]:
    """The coefficients, and the worst weighted error at the nodes in units of 2^-bits."""
    middle, radius = (fit.low + high) / 2, (high - fit.low) / 2
    xs = [middle + radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    ys, scales = [fit.target(x) for x in xs], [abs(fit.weight(x)) for x in xs]

    def errors(coefficients: list[Real]) -> list[Real]:
        values = (mp.fdot(coefficients, [x**k for k in range(terms)]) for x in xs)
        return [abs(v - y) * s for v, y, s in zip(values, ys, scales, strict=True)]

    weights = [s * s for s in scales]
    for _ in range(REWEIGHTINGS):
        weights = [w * e for w, e in zip(weights, errors(solve(xs, ys, weights, terms, 0)), strict=True)]
        total = mp.fsum(weights)
        weights = [w / total for w in weights]
    coefficients = solve(xs, ys, weights, terms, bits)
    return coefficients, float(max(errors(coefficients)) * 2**bits)


def of_square(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda z: function(mp.sqrt(z))


def scaled_erfc(q: Real) -> Real:
    x = 3 * (1 + q) / (1 - q)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def fits() -> list[Fit]:
    zero, one = mp.mpf(0), mp.mpf(1)
    # The margins cover a quotient that was rounded the wrong way in the range reduction.
    half_ln2, quarter_pi = mp.ln2 / 2 * 1.002, mp.pi / 4
    angles = ((quarter_pi * 1.06) ** 2, (quarter_pi * 1.001) ** 2)
    ratio = (3 - 2 * mp.sqrt(2)) ** 2 * 1.001
    return [
        Fit(
            "EXPM1",
            "`exp(r) = 1 + r + r² P(r)` for `|r| ≤ ln(2) / 2`.",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.expm1(r),
            -half_ln2,
            (half_ln2, half_ln2),
            (5, 10),
        ),
        Fit(
            "EXP2",
            "`2^r = 1 + r P(r)` for `|r| ≤ 1/2`.",
            lambda r: (2**r - 1) / r,
            lambda r: r / 2**r,
            -one / 2,
            (one / 2, one / 2),
            (6, 11),
        ),
        Fit(
            "LOG",
            "`2 atanh(s) = 2s + s³ P(s²)` for `|s| ≤ 3 - 2√2`.",
            of_square(lambda s: (2 * mp.atanh(s) - 2 * s) / s**3),
            lambda z: z / 2,
            zero,
            (ratio, ratio),
            (3, 7),
        ),
        Fit(
            "LONG_LOG",
            "`2 atanh(s) = 2s + 2s³/3 + s⁵ P(s²)` for `|s| ≤ 3 - 2√2`.",
            of_square(lambda s: (2 * mp.atanh(s) - 2 * s - 2 * s**3 / 3) / s**5),
            lambda z: z**2 / 2,
            zero,
            (ratio, ratio),
            (3, 7),
        ),
        Fit(
            "SIN",
            "`sin(r) = r + r³ P(r²)` for `|r| ≤ π/4`.",
            of_square(lambda r: (mp.sin(r) - r) / r**3),
            of_square(lambda r: r**3 / mp.sin(r)),
            zero,
            angles,
            (3, 6),
        ),
        Fit(
            "COS",
            "`cos(r) = 1 - r²/2 + r⁴ P(r²)` for `|r| ≤ π/4`.",
            of_square(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4),
            of_square(lambda r: r**4 / mp.cos(r)),
            zero,
            angles,
            (3, 6),
        ),
        Fit(
            "ASIN",
            "`asin(s) = s + s³ P(s²)` for `|s| ≤ 1/2`.",
            of_square(lambda s: (mp.asin(s) - s) / s**3),
            of_square(lambda s: s**3 / mp.asin(s)),
            zero,
            (one / 4, one / 4),
            (5, 12),
        ),
        Fit(
            "ATAN",
            "`atan(t) = t + t³ P(t²)` for `|t| ≤ 1`.",
            of_square(lambda t: (mp.atan(t) - t) / t**3),
            of_square(lambda t: t**3 / mp.atan(t)),
            zero,
            (one, one),
            (8, 20),
        ),
        Fit(
            "ERF",
            "`-ln(1 - erf(x)) = x + x P(x)` from 0 to 4 in `f32`, and to 6 in `f64`.",
            lambda x: -mp.log(mp.erfc(x)) / x - 1,
            lambda x: x * mp.erfc(x) / mp.erf(x),
            zero,
            (4 * one, 6 * one),
            (9, 24),
        ),
        Fit(
            "ERFC",
            "`(1 + 2x) exp(x²) erfc(x) = 1 + u P(2u - 1)` for `u = x / (x + 3)`, up to `x` = 10.1 and 27.3.",
            lambda q: (scaled_erfc(q) - 1) * 2 / (1 + q),
            lambda q: (1 + q) / 2 / scaled_erfc(q),
            -one,
            (mp.mpf(71) / 131, mp.mpf(243) / 303),
            (10, 22),
        ),
        Fit(
            "CBRT",
            "`cbrt(m) ≈ P(m)` for `√½ ≤ m ≤ √2`, to a little over half the digits.",
            mp.cbrt,
            lambda m: 1 / mp.cbrt(m),
            1 / mp.sqrt(2),
            (mp.sqrt(2), mp.sqrt(2)),
            (5, 10),
        ),
    ]


def pieces(value: Real, widths: list[int]) -> list[Real]:
    """Numbers of the given widths in bits, whose sum is as near `value` as they allow."""
    parts: list[Real] = []
    for width in widths:
        parts.append(rounded(value - mp.fsum(parts), width))
    return parts


def short_half_pi(bits: int) -> list[Real]:
    """Each short piece ends at a fixed place, so that subtracting the first two is exact."""
    parts: list[Real] = []
    for k in range(4):
        unit = mp.ldexp(1, 1 - bits // 2 - k * (bits // 2 + 1))
        parts.append(mp.nint((mp.pi / 2 - mp.fsum(parts)) / unit) * unit)
    return [*parts, rounded(mp.pi / 2 - mp.fsum(parts), bits)]


def constant(name: str, doc: str, single: list[Real], double: list[Real]) -> str:
    f32, f64 = (", ".join(repr(float(v)) for v in values) for values in (single, double))
    value = f"PerType {{ single: &[{f32}], double: &[{f64}] }}"
    return f"/// {doc}\npub const {name}: PerType<&[f64]> = {value};\n"


def fitted(fit: Fit) -> str:
    single, double = map(polynomial, (fit, fit), fit.highs, fit.terms, (SINGLE, DOUBLE))
    error = f"Relative error: {single[1]:.2g} × 2⁻²⁴ and {double[1]:.2g} × 2⁻⁵³."
    return constant(fit.name, f"{fit.doc}\n/// {error}", single[0], double[0])


def sums() -> list[str]:
    full = ([SINGLE] * 2, [DOUBLE] * 2)
    short = ([15, SINGLE], [41, DOUBLE])
    exact = "as a sum; the first piece times any exponent is exact."
    rows = [
        ("LN_2", f"ln(2) {exact}", mp.ln2, short),
        ("LONG_LN_2", "ln(2) as a sum.", mp.ln2, full),
        ("LOG10_2", f"log10(2) {exact}", mp.log10(2), short),
        ("LOG2_E", "log2(e) as a sum.", 1 / mp.ln2, full),
        ("LOG10_E", "log10(e) as a sum.", 1 / mp.ln10, full),
        ("TWO_THIRDS", "2/3 as a sum.", mp.mpf(2) / 3, full),
        ("HALF_PI", "π/2 as a sum.", mp.pi / 2, ([SINGLE] * 3, [DOUBLE] * 3)),
    ]
    return [
        *(constant(n, doc, pieces(v, w[0]), pieces(v, w[1])) for n, doc, v, w in rows),
        constant(
            "HALF_PI_SHORT",
            "π/2 as a sum; all pieces but the last fit in half a significand.",
            short_half_pi(SINGLE),
            short_half_pi(DOUBLE),
        ),
    ]


def turns_per_radian() -> str:
    words = 20
    with mp.workprec(64 * words + 64):
        digits = int(mp.floor(mp.ldexp(1 / (2 * mp.pi), 64 * (words - 1))))
    table = ", ".join(f"{digits >> (64 * k) & (2**64 - 1):#018x}" for k in reversed(range(words)))
    return (
        "/// 1/2π in fixed point, with the point after the first word: enough to reduce any `f64` angle.\n"
        f"pub static TURNS_PER_RADIAN: [u64; {words}] = [{table}];\n"
    )


def main() -> None:
    text = "\n".join([HEADER, *sums(), *map(fitted, fits()), turns_per_radian()])
    OUTPUT.write_text(text, encoding="utf-8")
    subprocess.run(["rustfmt", "--edition", "2024", OUTPUT], check=True)


if __name__ == "__main__":
    main()
