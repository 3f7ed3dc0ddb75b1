"""Sparse and cyclotomic arithmetic in Fp12, and the steps of the optimal ate pairing, as formulas over Fp2.

An element of Fp12 is the coefficients of 1, w^2, w^4, w, w^3 and w^5, where w^6 = xi: two elements of Fp6.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from fieldgen.plan.curves.coordinates import AFFINE, Points
from fieldgen.plan.formulas.builder import Builder, Term, Terms, traced
from fieldgen.plan.formulas.form import Constant, Formula
from fieldgen.plan.formulas.operations import Operation
from fieldgen.plan.formulas.rewriting import with_prepared_factors
from fieldgen.plan.formulas.types import FE, FE2, Type, struct, vector
from fieldgen.plan.pairings.cubic import minus, times_v, xi

Changes = Sequence[Term | None]  # None leaves a coefficient as it is
QuarticSquare = Callable[[Term, Term], Terms]  # of a + b w^3

# Where a line has its terms in P's y, in P's x and in neither, by the kind of twist.
LINE_PLACES = {"D": (0, 3, 4), "M": (4, 1, 0)}

GT, LINE = vector("gt", FE2, 6), vector("line", FE2, 3)
TWIST = Points(
    struct("twist_point", FE2, "xyz"),
    struct("twist_affine", FE2, "xy"),
    element=FE2,
    prefix="twist_",
    constants={"CURVE_B": Constant("TWIST_B", FE2)},
)


def formulas(twist: str, *, is_lazy: bool, has_quick_squares: bool) -> Iterator[Formula]:
    in_place = partial(traced, parameters={"f": GT}, updates=True)
    summary, by_line = "f = f * l, which is half zeros.", partial(_line_product, twist=twist)
    product = in_place("gt_multiply_line", summary, by_line, parameters={"f": GT, "l": LINE}, is_lazy=is_lazy)
    yield with_prepared_factors(product)
    yield in_place("gt_conjugate", "f = f^(p^6).", lambda f: [None, None, None, *(-c for c in f[3:])])
    yield in_place("gt_frobenius", "f = f^p.", _frobenius)
    yield in_place("gt_frobenius_twice", "f = f^(p^2).", _frobenius_twice)

    quartic = _quartic_by_squares if has_quick_squares else _quartic_by_products
    summary = "Four coefficients of a cyclotomic f * f, from the same four of f."
    yield in_place("square_compressed", summary, lambda f: compressed_square(f, quartic), is_lazy=is_lazy)
    summary = "The two coefficients of a cyclotomic f * f that square_compressed leaves out."
    yield in_place("square_the_rest", summary, lambda f: rest_of_square(f, quartic), is_lazy=is_lazy)
    summary = "Recovers those two coefficients from the other four."
    yield in_place("decompress", summary, lambda f: decompressed(f, f[0].constant("FE2_ONE")))

    yield _miller_step("double_step", "2 t", _doubling, {}, is_lazy=is_lazy)
    yield _miller_step("add_step", "t + q", _addition, {"q": TWIST.affine}, is_lazy=is_lazy)


def _miller_step(
    name: str, moves_to: str, step: Callable[..., tuple[Terms, Terms]], added: dict[str, Type], *, is_lazy: bool
) -> Formula:
    builder = Builder({"l": LINE, "t": TWIST.point, **added, "p": AFFINE}, is_lazy=is_lazy)
    moved, (by_y, by_x, constant) = step(*(term for point in ("t", *added) for term in builder.members(point)))
    x, y = builder.members("p")
    line = by_y.apply(Operation.SCALE, y), by_x.apply(Operation.SCALE, x), constant
    builder.store_members("t", moved)
    builder.store_members("l", line)
    return builder.finish(name, f"t = {moves_to}, in homogeneous coordinates. l = its line at (-p.x / 3, p.y).")


def _times_two_terms(a: Terms, low: Term, high: Term) -> Terms:
    """a (low + high v) in four products, as Winograd's (1980) filter of two taps."""
    mean = (low + high).apply(Operation.HALF)
    even, odd = (a[0] + a[1]) * mean, (a[0] - a[1]) * (mean - high)
    second, both = even - odd, even + odd
    return both - (a[1] - xi(a[2])) * high, second, both - (a[0] - a[2]) * low


def _line_product(f: Terms, line: Terms, twist: str) -> Terms:
    """As the dense product of `cubic.py`. One half of the line has two terms, and the other has one."""

    def finish(terms: Terms) -> list[Term]:
        return [(x - y).reduced() for x, y in zip(shared, terms, strict=True)]

    by_y, by_x, constant = line
    shared = _times_two_terms(f, *((by_y + by_x, constant) if twist == "D" else (constant, by_y + by_x)))
    for_low, for_high = minus(f[:3], times_v(f[3:])), minus(f[:3], f[3:])
    if twist == "D":
        return finish(_times_two_terms(for_low, by_x, constant)) + finish([x * by_y for x in for_high])
    return finish([x * by_y for x in times_v(for_low)]) + finish(_times_two_terms(for_high, constant, by_x))


def _frobenius(f: Terms) -> list[Term]:
    return [
        f[0].apply(Operation.CONJUGATE),
        *(c.apply(Operation.CONJUGATE) * c.constant(f"FROBENIUS[{index}]") for index, c in enumerate(f[1:])),
    ]


def _frobenius_twice(f: Terms) -> Changes:
    """Its factors are the sixth roots of unity, which lie in Fp."""
    roots = (f[0].constant(f"SIXTH_ROOTS[{index}]", FE) for index in range(4))
    scaled = [f[at].apply(Operation.SCALE, root) for at, root in zip((1, 2, 3, 5), roots, strict=True)]
    return [None, *scaled[:3], -f[4], scaled[3]]


def _quartic_by_squares(a: Term, b: Term) -> Terms:
    low, high = a * a, b * b
    both, difference = low + high, a - b
    first = both.builder.step(both.type, Operation.ADD_REST_OF_XI, both, high).reduced()
    return first, (both - difference * difference).reduced()


def _quartic_by_products(a: Term, b: Term) -> Terms:
    cross = (a * b).reduced()
    return ((a + b) * (a + xi(b))).reduced() - cross - xi(cross), 2 * cross


def _spread(term: Term, old: Term, sign: int) -> Term:
    """3 term + 2 sign old."""
    return term.apply(Operation.THRICE_PLUS if sign > 0 else Operation.THRICE_MINUS, old)


def compressed_square(f: Terms, quartic: QuarticSquare) -> Changes:
    """Granger and Scott (2010). That these four need no others is Karabina's (2013) observation."""
    _, g4, g3, g2, _, g5 = f
    (b0, b1), (c0, c1) = quartic(g2, g3), quartic(g4, g5)
    return [None, _spread(b0, g4, -1), _spread(c0, g3, -1), _spread(xi(c1), g2, 1), None, _spread(b1, g5, 1)]


def rest_of_square(f: Terms, quartic: QuarticSquare) -> Changes:
    a0, a1 = quartic(f[0], f[4])
    return [_spread(a0, f[0], -1), None, None, None, _spread(a1, f[4], 1), None]


def decompressed(f: Terms, one: Term) -> Changes:
    """Karabina (2013), theorem 3.1. For f = 1 it divides 0 by 0, which gives 0."""
    _, g4, g3, g2, _, g5 = f
    numerator = (xi(g5 * g5) + 3 * (g4 * g4) - 2 * g3).apply(Operation.UNLESS_ZERO, g2, (2 * g4) * g5)
    g1 = numerator * (4 * g2).apply(Operation.UNLESS_ZERO, g2, g3).apply(Operation.INV)
    return [xi(2 * (g1 * g1) + g2 * g5 - 3 * (g3 * g4)) + one, None, None, None, g1, None]


def _doubling(x: Term, y: Term, z: Term) -> tuple[Terms, Terms]:
    """Costello, Lange and Naehrig (2010), with the point scaled by 4 so that nothing is halved."""
    a, b, c = ((coordinate * coordinate).reduced() for coordinate in (x, y, z))
    with_x, with_z = x + y, z + y
    twice_xy, h = (with_x * with_x).reduced() - a - b, (with_z * with_z).reduced() - c - b
    e, twice_b = c.apply(Operation.THREE_B), 2 * b
    d = b - e
    new_x, squared = (twice_xy * (d - e - e)).reduced(), d * d
    new_y = (twice_b * twice_b - squared - squared - squared).reduced()
    return (new_x, new_y, twice_b * (2 * h)), (h, a, d)


def _addition(x: Term, y: Term, z: Term, other_x: Term, other_y: Term) -> tuple[Terms, Terms]:
    rise, run = y - other_y * z, x - other_x * z
    squared = (run * run).reduced()
    cubed, scaled_x = (run * squared).reduced(), (x * squared).reduced()
    h = cubed + z * (rise * rise) - 2 * scaled_x
    line = 3 * run, rise, 3 * (rise * other_x - run * other_y).reduced()
    return (run * h, rise * (scaled_x - h) - cubed * y, z * cubed), line
