"""GF(2^4m) and the steps of the eta_T pairing (Barreto, Galbraith, O hEigeartaigh and Scott 2007).

The curve is y^2 + y = x^3 + x + b. An element's coefficients are of 1, s, t and s t, with s^2 = s + 1 and t^2 = t + s.
The second point goes through the distortion map, to (x + s^2, y + s x + t).
"""

from collections.abc import Iterator
from functools import partial

from fieldgen.plan.curves.coordinates import AFFINE
from fieldgen.plan.formulas.builder import Term, Terms, traced
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.operations import Operation
from fieldgen.plan.formulas.types import FE, vector

GT = vector("gt", FE, 4)


def formulas(degree: int) -> Iterator[Formula]:
    in_place = partial(traced, updates=True)
    yield in_place("gt_multiply", "f = f * g.", _product, {"f": GT, "g": GT})
    yield in_place("gt_square", "f = f * f.", _square, {"f": GT})
    yield in_place("gt_conjugate", "f = f^(2^2m).", lambda f: _plus(f[:2], f[2:]), {"f": GT})
    yield in_place("gt_frobenius", "f = f^(2^m).", lambda f: _frobenius(f, degree), {"f": GT})
    yield in_place("gt_invert_norm", "f = 1 / f, for f in GF(2^2m).", _half_inverse, {"f": GT})
    yield traced("tangent", "f = the tangent at p, at q's image.", _tangent, {"f": GT, "p": AFFINE, "q": AFFINE})
    summary = "f = the line through t and p at q's image, times a factor in GF(2^m)."
    yield traced("chord", summary, _chord, {"f": GT, "t": AFFINE, "p": AFFINE, "q": AFFINE})
    summary = (
        "Multiplies f by Miller's function for 4 T at q's image, where p is -T with its coordinates squared twice."
    )
    yield in_place("multiply_by_parabola", summary, _times_parabola, {"f": GT, "p": AFFINE, "q": AFFINE})


def _tangent(p: Terms, q: Terms) -> Terms:
    one = p[0].constant("FE_ONE")
    shifted = p[0] + one
    slope = shifted * shifted
    return q[1] + p[1] + slope * (q[0] + shifted), q[0] + slope, one.apply(Operation.COPY), slope + slope


def _chord(t: Terms, p: Terms, q: Terms) -> Terms:
    run, rise = _plus(t, p)
    return (q[1] + p[1]) * run + rise * (q[0] + p[0] + run.constant("FE_ONE")), q[0] * run + rise, run, run + run


def _times_parabola(f: Terms, p: Terms, q: Terms) -> Terms:
    """It meets the curve four times at T, so it stands for two tangents.

    The curve's equation removes T's cubes, which leaves two products. The upper half is run + s, and takes two more.
    """
    one, (run, rise), both = p[0].constant("FE_ONE"), _plus(p, q), p[0] * q[0]
    shared, upper = run + both, _times_s(f[2:])
    lower = rise * run + both * both + shared + one, run * run + shared + rise
    high = upper[0] * run + upper[1], upper[1] * run + f[2]
    low = _half_product(_with_sum(f[:2]), _with_sum(lower))
    cross = _half_product(_with_sum(_plus(f[:2], f[2:])), _with_sum([lower[0] + run, lower[1] + one]))
    return [*_plus(low, high), *_plus(cross, low)]


def _plus(a: Terms, b: Terms) -> list[Term]:
    return [x + y for x, y in zip(a, b, strict=True)]


def _times_s(a: Terms) -> list[Term]:
    return [a[1], a[0] + a[1]]


def _with_sum(a: Terms) -> list[Term]:
    return [*a, a[0] + a[1]]


def _half_product(a: Terms, b: Terms) -> list[Term]:
    """Karatsuba's product in GF(2^2m). Each factor comes with the sum of its two coefficients."""
    low = a[0] * b[0]
    return [low + a[1] * b[1], a[2] * b[2] + low]


def _half_inverse(f: Terms) -> list[Term]:
    both = f[0] + f[1]
    factor = (both * f[0] + f[1] * f[1]).apply(Operation.INV)
    return [both * factor, f[1] * factor]


def _product(f: Terms, g: Terms) -> list[Term]:
    low, high, cross = (
        _half_product(_with_sum(a), _with_sum(b))
        for a, b in ((f[:2], g[:2]), (f[2:], g[2:]), (_plus(f[:2], f[2:]), _plus(g[:2], g[2:])))
    )
    return [*_plus(low, _times_s(high)), *_plus(cross, low)]


def _square(f: Terms) -> list[Term]:
    a, b, c, d = (x * x for x in f)
    return [a + b + d, b + c, c + d, d]


def _frobenius(f: Terms, degree: int) -> list[Term]:
    """s becomes s + 1, and t becomes t + s, or t + s + 1 if m is 3 modulo 4."""
    low, high = [f[0] + f[1], f[1]], [f[2] + f[3], f[3]]
    low = _plus(low, _times_s(high))
    return [*(_plus(low, high) if degree % 4 == 3 else low), *high]
