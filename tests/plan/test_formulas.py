"""The point formulas against the affine group laws, with the coordinates and coefficients as symbols."""

from functools import partial
from types import SimpleNamespace

import pytest
from sympy import GF, QQ, ring

from fieldgen.plan.curves import binary_formulas, formulas
from fieldgen.plan.formulas.evaluation import Evaluator

SYMBOLS = "y1 y2 x1 x2 z z2 a b"
P = 1009


def run(coordinates, name, constants, **arguments):
    """Returns each parameter. A struct is a tuple of its coordinates."""
    one = 1 if coordinates.holds_slopes else QQ(1)  # A halving needs fractions, which GF(2) does not take.
    return SimpleNamespace(**Evaluator(one, constants).run(coordinates[name], **arguments))


def is_at(point, powers, x, y, relations=()):
    """x and y are fractions, as pairs. The relations are what is zero on the curve."""
    big_x, big_y, z, *_ = point
    differences = (
        big * below - above * z**power
        for big, (above, below), power in zip((big_x, big_y), (x, y), powers, strict=True)
    )
    return z != 0 and not any(
        difference.rem(list(relations)) if relations else difference for difference in differences
    )


def chord(x1, y1, x2, rise, width):
    x3 = rise**2 - (x1 + x2) * width**2
    return (x3, width**2), (rise * (x1 * width**2 - x3) - y1 * width**3, width**3)


def binary_chord(a, x, y, other_x, rise, width):
    x3 = rise**2 + rise * width + (x + other_x + a) * width**2
    return (x3, width**2), (rise * (x * width**2 + x3) + x3 * width + y * width**3, width**3)


@pytest.mark.parametrize(("halves", "trades"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("kind", [0, -3, 7])
def test_jacobian(kind, halves, trades):
    _, y1, y2, x1, x2, z, _, a, b = ring(SYMBOLS, QQ)
    a, coordinates = a if kind == 7 else kind, formulas.jacobian(kind % P, P, halves=halves, trades_products=trades)
    constants, p, powers = {"CURVE_A": a, "CURVE_B": b}, (x1 * z**2, y1 * z**3, z), (2, 3)
    total, twice = chord(x1, y1, x2, y2 - y1, x2 - x1), chord(x1, y1, x1, 3 * x1**2 + a, 2 * y1)

    assert is_at(run(coordinates, "point_double", constants, p=p).p, powers, *twice)
    for name in ("point_add", "add_complete"):
        assert is_at(run(coordinates, name, constants, p=p, q=(x2, y2)).p, powers, *total)
        assert run(coordinates, name, constants, p=p, q=(x1, -y1)).p[2] == 0
    assert run(coordinates, "point_add", constants, p=p, q=(x1, y1)).p == (0, 0, 0)
    assert is_at(run(coordinates, "add_complete", constants, p=p, q=(x1, y1)).p, powers, *twice)
    assert run(coordinates, "add_complete", constants, p=(x1, y1, 0), q=(x2, y2)).p == (x2, y2, 1)

    shared = run(coordinates, "co_z_add", constants, p=p, q=(x2 * z**2, y2 * z**3))
    assert is_at((*shared.q, z * shared.ratio), powers, *total) and is_at(shared.p, powers, (x1, 1), (y1, 1))
    assert run(coordinates, "curve_residual", constants, q=(x1, y1)).r == x1**3 + a * x1 + b - y1**2
    assert run(coordinates, "x_residual", constants, p=p, r=x2).r == (x2 - x1) * z**2
    assert run(coordinates, "normalise", constants, q=(x1, y1), inverse=z).q == p[:2]


@pytest.mark.parametrize(("kind_a", "kind_b"), [(0, 1), (1, 1), (0, 7), (1, 7), (7, 1), (7, 7)])
def test_lopez_dahab(kind_a, kind_b):
    field, y1, y2, x1, x2, z, z2, a, b = ring(SYMBOLS, GF(2))
    a, b = a if kind_a == 7 else field(kind_a), b if kind_b == 7 else field(kind_b)
    coordinates, constants = binary_formulas.lopez_dahab(kind_a, kind_b), {"CURVE_A": a, "CURVE_B": b}
    on_curve = [y**2 + x * y + x**3 + a * x**2 + b for x, y in ((x1, y1), (x2, y2))]
    p, powers = (x1 * z, y1 * z**2, z), (1, 2)

    law = partial(binary_chord, a)
    total, twice = law(x1, y1, x2, y1 + y2, x1 + x2), law(x1, y1, x1, x1**2 + y1, x1)
    assert is_at(run(coordinates, "point_add", constants, p=p, q=(x2, y2)).p, powers, *total, on_curve)
    assert is_at(run(coordinates, "point_double", constants, p=p).p, powers, *twice, on_curve)
    assert run(coordinates, "point_add", constants, p=p, q=(x1, y1)).p == (0, 0, 0)
    assert run(coordinates, "curve_residual", constants, q=(x1, y1)).r == on_curve[0]
    if binary_formulas.is_koblitz(kind_a, kind_b):
        assert is_at(run(coordinates, "affine_add", constants, p=(x1, y1, 1), q=(x2, y2)).p, powers, *total, on_curve)

    # The ladder takes the difference's x as an element, so its sum is tried where that is 0 and 1; it is linear in it.
    (above, below), _ = law(x1, y1, x2, y1 + y2 + x2, x1 + x2)
    steps = [
        run(coordinates, "ladder_step", constants, low=(x1 * z, z), high=(x2 * z2, z2), x=x, flag=0) for x in (0, 1)
    ]
    (constant, big_z), (with_one, _) = (step.high for step in steps)
    assert not ((constant * below + (with_one + constant) * above) * total[0][1] + total[0][0] * below * big_z).rem(
        on_curve
    )
    assert not (steps[0].low[0] * twice[0][1] + twice[0][0] * steps[0].low[1]).rem(on_curve)
    swapped = run(coordinates, "ladder_step", constants, high=(x1 * z, z), low=(x2 * z2, z2), x=1, flag=1)
    assert (swapped.low, swapped.high) == (steps[1].low, steps[1].high)


@pytest.mark.parametrize(("kind_a", "kind_b"), [(0, 1), (1, 1), (7, 7)])
def test_lambda_coordinates(kind_a, kind_b):
    field, y1, y2, x1, x2, z, z2, a, b = ring(SYMBOLS, GF(2))
    a, b = a if kind_a == 7 else field(kind_a), b if kind_b == 7 else field(kind_b)
    on_curve = [y**2 + x * y + x**3 + a * x**2 + b for x, y in ((x1, y1), (x2, y2))]
    do = partial(run, binary_formulas.lambda_coordinates(kind_a, kind_b), constants={"CURVE_A": a})

    def is_sum(point, x, y):
        """The slope x + y/x, from fractions whose denominators are the square and the cube of one width."""
        return is_at(point, (1, 1), x, (x[0] ** 2 * y[1] + y[0] * x[1] ** 2, x[0] * x[1] * y[1]), on_curve)

    first, second = (do("point_enter", q=q).p for q in ((x1, y1), (x2, y2)))
    assert is_at(first, (1, 1), (x1, 1), (x1**2 + y1, x1))
    p, other = tuple(z * c for c in first), tuple(z2 * c for c in second)
    total = binary_chord(a, x1, y1, x2, y1 + y2, x1 + x2)
    assert is_sum(do("point_sum", p=p, other=other).p, *total)
    assert is_sum(do("point_double", p=p).p, *binary_chord(a, x1, y1, x1, x1**2 + y1, x1))
    if binary_formulas.is_koblitz(kind_a, kind_b):
        assert is_sum(do("affine_add", p=(x1, y1, 1), q=(x2, y2)).p, *total)

    # From here on, y1 and y2 are slopes.
    p = (x1 * z, y1 * z, z)
    assert do("point_add", p=p, q=(x2, y2)).p == do("point_sum", p=p, other=(x2, y2, 1)).p
    assert do("point_add", p=p, q=(x1, y1)).p == (0, 0, 0)
    for negative in (do("negate_entry_if", q=(x1, y1), flag=1).q, do("point_negate_if", p=(x1, y1, 1), flag=1).p[:2]):
        big_x, _, big_z = do("point_add", p=p, q=negative).p
        assert big_x and not big_z
    assert do("entry_leave", q=(x1, y1)).q == (x1, x1 * (x1 + y1))


@pytest.mark.parametrize("minus_one", [True, False])
def test_edwards(minus_one):
    _, y1, y2, x1, x2, z, _, a, d = ring(SYMBOLS, QQ)
    a, coordinates = -1 if minus_one else a, formulas.edwards(a_is_minus_one=minus_one, a24=None)
    constants, p = {"CURVE_A": a, "CURVE_D": d, "HALF": QQ(1, 2)}, (x1 * z, y1 * z, z, x1 * z, y1)

    def law(x, y):
        t = d * x1 * x * y1 * y
        return (x1 * y + x * y1, 1 + t), (y1 * y - a * x1 * x, 1 - t)

    entry = run(coordinates, "normalise", constants, q=(x2, y2), inverse=1).q
    negated = run(coordinates, "negate_if", constants, q=entry, flag=1).q
    for result, wanted in [
        (run(coordinates, "point_add", constants, p=p, q=entry).p, law(x2, y2)),
        (run(coordinates, "point_add", constants, p=p, q=negated).p, law(-x2, y2)),
        (run(coordinates, "point_double", constants, p=p).p, law(x1, y1)),
        (run(coordinates, "point_lift", constants, q=entry).p, ((x2, 1), (y2, 1))),
    ]:
        assert is_at(result, (1, 1), *wanted, [a * x1**2 + y1**2 - 1 - d * x1**2 * y1**2])
        assert result[0] * result[1] == result[2] * result[3] * result[4]
    residual = run(coordinates, "point_residual", constants, r=0, p=p).r
    assert residual == z**4 * (a * x1**2 + y1**2 - 1 - d * x1**2 * y1**2)


@pytest.mark.parametrize("a24", [None, (7, 1), (-7, 1), (1, 7), (-1, 7)])
def test_montgomery_ladder(a24):
    _, _, u, x1, x2, z, z2, _, _ = ring(SYMBOLS, QQ)
    big_a, coordinates = 4 * QQ(*a24 or (7, 1)) - 2, formulas.edwards(a_is_minus_one=True, a24=a24)
    step = run(coordinates, "ladder_step", {"A24": 7}, high=(x1 * z, z), low=(x2 * z2, z2), x=u, flag=1)
    assert step.low[1] and step.low[0] * 4 * x1 * (x1**2 + big_a * x1 + 1) == step.low[1] * (x1**2 - 1) ** 2
    assert step.high[1] and step.high[0] * u * (x1 - x2) ** 2 == step.high[1] * (x1 * x2 - 1) ** 2
    unswapped = run(coordinates, "ladder_step", {"A24": 7}, low=(x1 * z, z), high=(x2 * z2, z2), x=u, flag=0)
    assert (unswapped.low, unswapped.high) == (step.low, step.high)
    assert run(coordinates, "ladder_double", {"A24": 7}, low=(x1 * z, z)).low == step.low
