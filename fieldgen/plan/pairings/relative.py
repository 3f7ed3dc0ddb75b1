"""Sums on y^2 + y = x^3 + x + b in six products, where Lopez-Dahab coordinates take eight.

A point is kept relative to a base, which is the last term that was added, negated. Its x is the base's plus X / Z^2,
and its y is that of the base's tangent there, plus Y^2 / Z^3. To double it, double the base and square the rest twice.
"""

from collections.abc import Iterator

from fieldgen.plan.curves.coordinates import AFFINE, POINT
from fieldgen.plan.formulas.builder import Terms, traced
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.operations import Operation


def formulas() -> Iterator[Formula]:
    terms = {"base": AFFINE, "q": AFFINE}
    yield traced("start_relative", "r = base + q, relative to -q.", _first_sum, {"r": POINT, **terms})
    yield traced("add_relative", "r = p + q, relative to -q. r may not be p.", _sum, {"r": POINT, "p": POINT, **terms})
    yield traced("relative_to_affine", "base = p.", _affine, {"base": AFFINE, "p": POINT}, updates=True)
    summary = "r = p, in the curve's own coordinates."
    yield traced("relative_to_point", summary, _lopez_dahab, {"r": POINT, "p": POINT, "base": AFFINE})


def _offsets(base: Terms, q: Terms) -> Terms:
    """How far the base is from q in x, and from q's tangent in y."""
    run = base[0] + q[0]
    return run, base[1] + q[1] + run + (q[0] * q[0]) * run


def _first_sum(base: Terms, q: Terms) -> Terms:
    run, height = _offsets(base, q)
    return height, height, run


def _sum(p: Terms, base: Terms, q: Terms) -> Terms:
    """A chord that is steeper by m than q's tangent ends m / run from q in x, and m^2 / run from that tangent in y."""
    (x, y, z), (run, height) = p, _offsets(base, q)
    z_squared = z * z
    new_z = x + run * z_squared
    new_y = (height * z_squared + (run * run) * x) * z + y * y
    return new_y * z, new_y, new_z


def _affine(base: Terms, p: Terms) -> Terms:
    x, y, z = p
    inverse = z.apply(Operation.INV)
    scaled, run = y * inverse, x * (inverse * inverse)
    rise = (scaled * scaled) * inverse + (base[0] * base[0]) * run + run
    return base[0] + run, base[1] + rise


def _lopez_dahab(p: Terms, base: Terms) -> Terms:
    x, y, z = p
    new_z, along = z * z, (base[0] * base[0]) * x + x
    return base[0] * new_z + x, (base[1] * new_z + along) * new_z + (y * y) * z, new_z
