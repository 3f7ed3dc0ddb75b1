"""The point formulas over prime fields.

Their text reuses names, and the point's own coordinates, so that each formula needs few temporaries.
"""

from fieldgen.plan.curves.coordinates import AFFINE, PLAIN, XZ, Coordinates, Points
from fieldgen.plan.formulas.form import Constant, Formula
from fieldgen.plan.formulas.types import FE, SMALL, struct

_EXTENDED, _EDWARDS_ENTRY = struct("point", FE, "xyzeh"), struct("affine", FE, "xyt")


def _half_tangent(a: int, p: int) -> str:
    """m = (3 X^2 + a Z^4) / 2, which may take Z^2 from t."""
    tangent = "m = p.x^2; t = m / 2"
    if a and a == p - 3:
        tangent = "m = p.x - t; t = p.x + t; m = m * t; t = m / 2"
    elif a:
        tangent = "t = t^2; t = t * CURVE_A; m = p.x^2; t = t + m; t = t / 2"
    return f"{tangent}; m = m + t"


def _halved_doubling(a: int, p: int) -> str:
    """With Z half as large, a halving stands for five sums (Longa and Gebotys 2010)."""
    return f"""{"t = p.z^2" if a else ""}; {_half_tangent(a, p)}; p.z = p.z * p.y; t = p.y^2; p.y = t^2; t = t * p.x
        p.x = m^2; p.x = p.x - t; p.x = p.x - t; t = t - p.x; t = t * m; p.y = t - p.y"""


def _doubling_by_squares(a: int, p: int) -> str:
    """The halved doubling, with one product taken from the squares of its factors and of their difference.

    Where that product is Y Z it comes out negated, so Y is negated too.
    """
    if not a:
        return """p.z = p.z * p.y; t = p.y^2; p.y = t^2; t = p.x - t; t = t^2; t = p.y - t; m = p.x^2; t = t + m
            p.x = m / 2; m = m + p.x; p.x = m^2; p.x = p.x - t; t = t / 2; t = t - p.x; t = t * m; p.y = t - p.y"""
    return f"""t = p.z^2; p.z = p.y - p.z; p.z = p.z^2; p.z = p.z - t; {_half_tangent(a, p)}
        t = p.y^2; p.z = p.z - t; p.z = p.z / 2; p.y = t^2; t = t * p.x
        p.x = m^2; p.x = p.x - t; p.x = p.x - t; t = t - p.x; t = t * m; p.y = p.y - t"""


def jacobian(
    a: int, p: int, *, halves: bool = False, trades_products: bool = False, mends_sums: bool = False, on: Points = PLAIN
) -> Coordinates:
    """`trades_products` says that a square, three differences and a halving cost less than a product.

    `mends_sums` leaves out the complete addition. The runtime then mends the usual one, in less flash but more time.
    """
    # m = 3 X^2 + a Z^4, which may take Z^2 from t.
    kind, tangent = "a = 0", "m = p.x^2; t = m + m; m = m + t"
    if a and a == p - 3:
        kind, tangent = "a = -3", "m = p.x - t; t = p.x + t; m = m * t; t = m + m; m = m + t"
    elif a:
        kind, tangent = "any a", "t = t^2; m = t * CURVE_A; t = p.x^2; m = m + t; t = t + t; m = m + t"
    finish = "p.x = p.x - t; p.x = p.x - t; t = t - p.x"
    double = f"""{"t = p.z^2" if a else ""}; {tangent}
        p.z = p.z * p.y; p.z = p.z + p.z
        t = p.y^2; t = t + t; p.y = t^2; p.y = p.y + p.y; t = t * p.x; t = t + t
        p.x = m^2; {finish}; t = t * m; p.y = t - p.y"""
    new_z, new_y = "p.z = p.z * h; t = h^2", "p.y = t - h"
    if trades_products:
        double, new_y = _doubling_by_squares(a, p), "p.y = h - t"
        new_z = "p.z = p.z - h; p.z = p.z^2; p.z = p.z - t; t = h^2; p.z = p.z - t; p.z = p.z / 2"
    elif halves:
        double = _halved_doubling(a, p)
    formulas = on.group_law(
        neutral="p.x = 1; p.y = 1; p.z = 0",
        lift="p.x = q.x; p.y = q.y; p.z = 1",
        double=double,
        add=f"""
            t = p.z^2; m = t * p.z; m = m * q.y; m = m - p.y; h = t * q.x; h = h - p.x
            {new_z}; h = h * t; t = t * p.x
            p.x = m^2; p.x = p.x - h; {finish}; t = t * m; h = h * p.y; {new_y}""",
        normalise="t = inverse^2; q.x = q.x * t; t = t * inverse; q.y = q.y * t",
        negate="t = -q.y; q.y = t if flag else q.y",
    )
    # Where the x agree, the slope is the tangent's, over the sum of the y. That is 0 for P - P, as it should be.
    complete = f"""
        infinite = is_zero(p.z); t = p.z^2; s = t * p.z; s = s * q.y; h = t * q.x; h = h - p.x; level = is_zero(h)
        {tangent}; t = s + p.y; h = t if level else h; s = s - p.y; s = m if level else s
        p.z = p.z * h; t = h^2; h = h * t; t = t * p.x
        m = s^2; p.x = m - h; p.x = m if level else p.x; {finish}; t = t * s; h = h * p.y; p.y = t - h
        p.x = q.x if infinite else p.x; p.y = q.y if infinite else p.y
        t = 1; p.z = t if infinite else p.z"""
    co_z = """
        ratio = q.x - p.x; p.z = p.z * ratio; t = ratio^2; q.x = q.x * t; p.x = p.x * t
        q.y = q.y - p.y; t = q.x - p.x; p.y = p.y * t; t = q.y^2; t = t - p.x; q.x = t - q.x
        t = p.x - q.x; q.y = q.y * t; q.y = q.y - p.y"""
    co_z_summary, plus_a = "q = q + p, both at p's Z, which grows by ratio.", "t = t + CURVE_A" if a else ""
    formulas += [
        on.point_cmov() if mends_sums else on.addition("add_complete", "p = p + q, with no exception.", complete),
        on.formula("co_z_add", co_z_summary, co_z, q=on.affine, p=on.point, ratio=on.element),
        on.curve_residual(f"t = q.x^2; {plus_a}; t = t * q.x; t = t + CURVE_B; r = q.y^2; r = t - r"),
        on.x_residual("t = p.z^2; r = r * t; r = r - p.x"),
    ]
    return Coordinates("jacobian", f"Jacobian coordinates for {kind}", on.point, on.affine, tuple(formulas))


def endomorphism(*, of_order_three: bool) -> Formula:
    text = "q.x = q.x * BETA" if of_order_three else "q.x = -q.x; q.y = q.y * BETA"
    return PLAIN.formula("endomorphism", "q = lambda q.", text, q=AFFINE)


def _ladder_doubling(a24: tuple[int, int] | None) -> str:
    """low = (t u, e (u + a24 e)), from e in low.z."""
    numerator, denominator = a24 or (1, 1)
    sign = "-" if numerator < 0 else "+"
    if denominator > 1:
        return f"u = u * A24; low.x = u {sign} low.z; low.z = low.z * low.x; low.x = t * u"
    return f"low.x = low.z * A24; low.x = u {sign} low.x; low.z = low.z * low.x; low.x = t * u"


def edwards(*, a_is_minus_one: bool, a24: tuple[int, int] | None) -> Coordinates:
    """Hisil, Wong, Carter and Dawson (2008), with T kept as e * h (Liu, Grossschaedl, Li and Xu 2016).

    For a = -1 an entry is ((y + x)/2, (y - x)/2, d x y), and otherwise (x, y, d x y).
    `a24` is the ladder's (A + 2)/4 as a fraction, if it is a short number or the inverse of one.
    """
    on = Points(_EXTENDED, _EDWARDS_ENTRY, constants={"A24": Constant("A24", SMALL if a24 else FE)})
    finish = "t = p.z - c; c = p.z + c; p.x = p.e * t; p.y = c * p.h; p.z = t * c"
    to_plain = "q.x = q.x * inverse; q.y = q.y * inverse; q.t = q.x * q.y; q.t = q.t * CURVE_D"
    if a_is_minus_one:
        lift = "p.x = q.x - q.y; p.y = q.x + q.y"
        squares = "p.h = p.y + p.x; c = p.y - p.x; p.e = p.e - p.h"
        sums = "t = p.y - p.x; t = t * q.y; p.h = p.y + p.x; p.h = p.h * q.x; p.e = p.h - t; p.h = p.h + t"
        normalise = f"{to_plain}; t = q.y + q.x; t = t * HALF; q.y = t - q.x; q.x = t"
        negate = "q.x, q.y = swap(q.x, q.y, flag)"
    else:
        lift = "p.x = q.x; p.y = q.y"
        squares = "p.e = p.e - p.x; p.e = p.e - p.y; p.x = p.x * CURVE_A; p.h = p.y - p.x; c = p.y + p.x"
        sums = """p.e = p.x + p.y; t = q.x + q.y; p.e = p.e * t; t = p.x * q.x; p.h = p.y * q.y
            p.e = p.e - t; p.e = p.e - p.h; t = t * CURVE_A; p.h = p.h - t"""
        normalise, negate = to_plain, "t = -q.x; q.x = t if flag else q.x"
    formulas = on.group_law(
        neutral="p.x = 0; p.y = 1; p.z = 1; p.e = 0; p.h = 1",
        lift=f"{lift}; p.z = 1; p.e = p.x; p.h = p.y",
        double=f"""p.e = p.x + p.y; p.e = p.e^2; p.x = p.x^2; p.y = p.y^2; {squares}
            t = p.z^2; t = t + t; t = t - c; p.x = p.e * t; p.y = c * p.h; p.z = t * c""",
        add=f"c = p.e * p.h; c = c * q.t; {sums}; {finish}",
        normalise=normalise,
        negate=f"{negate}; t = -q.t; q.t = t if flag else q.t",
    )
    of_low, twice = "t = low.x + low.z; u = low.x - low.z", f"t = t^2; u = u^2; low.z = t - u; {_ladder_doubling(a24)}"
    ladder = f"""{of_low}; low.x = high.x + high.z; low.z = high.x - high.z
        high.z = low.z * t; t = low.x if flag else t; low.x = low.x * u; u = low.z if flag else u
        high.x = high.z + low.x; high.x = high.x^2; high.z = high.z - low.x; high.z = high.z^2; high.z = high.z * x
        {twice}"""
    formulas.append(on.ladder_step(ladder))
    formulas.append(on.formula("ladder_double", "low = 2 low.", f"{of_low}; {twice}", low=XZ))
    left = "r = c - t" if a_is_minus_one else "r = t * CURVE_A; r = r + c"
    residual = f"""t = p.x^2; c = p.y^2; {left}; t = t * c; t = t * CURVE_D
        c = p.z^2; r = r - c; r = r * c; r = r - t"""
    summary = "r = 0 just if p is on the curve, given that its Z is not 0."
    formulas.append(on.formula("point_residual", summary, residual, r=FE, p=on.point))
    return Coordinates("edwards", "extended Edwards coordinates", on.point, on.affine, tuple(formulas))
