"""The point formulas over binary fields. Products that share a second factor stand together, to share its table."""

from fieldgen.plan.curves.coordinates import AFFINE, PLAIN, POINT, Coordinates
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.types import FLAG

_NEUTRAL, _LIFT = "p.x = 1; p.y = 0; p.z = 0", "p.x = q.x; p.y = q.y; p.z = 1"
_NEGATE = "t = q.x + q.y; q.y = t if flag else q.y"
_NORMALISE = "q.x = q.x * inverse; t = inverse^2; q.y = q.y * t"
_SCALED = """t = p.z^2; t = t * q.y; p.y = p.y + t; t = q.x * p.z; p.x = p.x + t; c = p.x * p.z; p.z = c^2
    p.x = p.x^2"""
_UNSCALED = "p.y = p.y + q.y; c = p.x + q.x; p.z = c^2; p.x = p.z"


def is_koblitz(a: int, b: int) -> bool:
    return a in (0, 1) and b == 1


def _plus_multiple(target: str, name: str, constant: int, of: str) -> str:
    """target += constant * of, by way of t."""
    simple = {0: "", 1: f"{target} = {target} + {of}"}
    return simple.get(constant, f"t = {name} * {of}; {target} = {target} + t")


def _times_b(b: int) -> str:
    return "" if b == 1 else "u = u * CURVE_B"


def _affine_add(rest: str) -> Formula:
    """It builds the tables of the curves whose doubling or Frobenius map leaves Z at 1."""
    return PLAIN.addition("affine_add", "p = p + q, where p's Z is 1.", f"{_UNSCALED}; {rest}")


def _with_x_over_z(a: int, b: int) -> list[Formula]:
    """The formulas that serve both systems of an ordinary curve, since x is X / Z in each."""
    ladder = f"""
        t = low.x * high.z; u = high.x * low.z; low.x = high.x if flag else low.x; low.z = high.z if flag else low.z
        high.z = t + u; high.z = high.z^2
        t = t * u; high.x = x * high.z; high.x = high.x + t
        t = low.x^2; u = low.z^2; low.z = t * u; u = u^2; {_times_b(b)}; t = t^2; low.x = t + u"""
    on_curve = "t = q.x + CURVE_A; r = q.x^2; t = t * r; t = t + CURVE_B; r = q.x + q.y; r = r * q.y; r = r + t"
    formulas = [
        PLAIN.curve_residual(on_curve),
        PLAIN.x_residual("r = r * p.z; r = r + p.x"),
        PLAIN.ladder_step(ladder),
        PLAIN.point_cmov(),
    ]
    if is_koblitz(a, b):
        formulas.append(PLAIN.formula("frobenius", "p = tau p.", "p.x = p.x^2; p.y = p.y^2; p.z = p.z^2", p=POINT))
    return formulas


def lopez_dahab(a: int, b: int) -> Coordinates:
    """Lopez and Dahab (1998), with the addition of Al-Daoud et al. (2002) and Gouvea's (2013) Koblitz doubling."""
    double = f"""
        u = p.z^2; p.x = p.x^2; p.z = u * p.x; u = u^2; {_times_b(b)}; p.x = p.x^2; p.x = p.x + u
        p.y = p.y^2; p.y = p.y + u; {_plus_multiple("p.y", "CURVE_A", a, "p.z")}
        p.y = p.y * p.x; u = u * p.z; p.y = p.y + u"""
    if is_koblitz(a, b):
        last = (
            "s = s + t; s = s + p.y; p.y = p.y * s" if a else "t = t + p.y; s = s + p.y; p.y = t * s; p.y = p.y + p.z"
        )
        double = f"s = p.x * p.z; t = p.x + p.z; t = t^2; p.x = t^2; p.z = s^2; {last}; p.y = p.y^2"
    rest_of_sum = f"""
        p.x = p.x + p.y; {_plus_multiple("p.x", "CURVE_A", a, "c")}; p.x = p.x * c; t = p.y^2; p.x = p.x + t
        c = p.y * c; c = c + p.z; t = q.x * p.z; t = t + p.x; p.y = t * c
        t = q.x + q.y; c = p.z^2; t = t * c; p.y = p.y + t"""
    add = f"{_SCALED}; {rest_of_sum}"
    formulas = PLAIN.group_law(
        neutral=_NEUTRAL, lift=_LIFT, double=double, add=add, normalise=_NORMALISE, negate=_NEGATE
    )
    formulas += _with_x_over_z(a, b)
    if is_koblitz(a, b):
        formulas.append(_affine_add(rest_of_sum))
    return Coordinates("lopez-dahab", "Lopez-Dahab coordinates", POINT, AFFINE, tuple(formulas))


def lambda_coordinates(a: int, b: int) -> Coordinates:
    """Oliveira, Lopez, Aranha and Rodriguez-Henriquez (2014), for points of odd order.

    In the place of y, points and entries hold the slope x + y/x. Both it and x are over Z.
    """
    finish = "p.z = p.z * h; p.y = p.y * h; p.x = p.x * e; e = e + b; e = e^2; p.y = p.y + e"
    shared = "b = e + p.x; b = b^2; p.y = p.y + p.z; e = e * h; p.x = p.x * h; h = b * h"
    formulas = PLAIN.group_law(
        neutral=_NEUTRAL,
        lift=_LIFT,
        double=f"""u = p.y * p.z; p.x = p.x * p.z; p.x = p.x^2; p.y = p.y^2; p.y = p.y + u; p.z = p.z^2
            {_plus_multiple("p.y", "CURVE_A", a, "p.z")}; u = u * p.y; p.z = p.z * p.y
            u = u + p.x; p.x = p.y^2; u = u + p.x; p.y = u + p.z""",
        add=f"e = q.x * p.z; h = q.y * p.z; h = h + p.y; {shared}; {finish}",
        normalise="q.x = q.x * inverse; q.y = q.y * inverse",
        negate=_NEGATE,
    )
    both_scaled = "e = other.x * p.z; h = other.y * p.z; p.x = p.x * other.z; t = p.y * other.z; h = h + t"
    point_sum = f"{both_scaled}; {shared}; h = h * other.z; {finish}"
    negate = "t = p.y + p.z; p.y = t if flag else p.y"
    enter = "p.z = q.x; p.x = q.x^2; p.y = p.x + q.y"
    formulas += [
        *_with_x_over_z(a, b),
        PLAIN.formula("point_sum", "p = p + other.", point_sum, p=POINT, other=POINT),
        PLAIN.formula("point_negate_if", "p = -p if flag is set.", negate, p=POINT, flag=FLAG),
        PLAIN.formula("negate_entry_if", "q = -q if flag is 1.", "q.y = flip(q.y, flag)", q=AFFINE, flag=FLAG),
        PLAIN.formula("point_enter", "p = q, which holds x and y.", enter, p=POINT, q=AFFINE),
        PLAIN.formula("entry_leave", "From the slope back to y.", "q.y = q.y + q.x; q.y = q.y * q.x", q=AFFINE),
    ]
    of_plain = f"""
        d = p.x + q.x; s = p.y + q.y; p.x = p.x * q.x; p.z = d^2; p.y = p.z^2; p.y = p.y * p.x
        p.x = s + p.z; p.x = p.x * d; s = s^2; {"s = s + p.z" if a == 1 else ""}; p.x = p.x + s
        s = s + p.z; s = s * p.x; p.z = p.z * p.x; p.y = p.y + s; p.x = p.x^2"""
    if is_koblitz(a, b):
        formulas.append(PLAIN.addition("affine_add", "p = p + q, where both hold x and y, and differ.", of_plain))
    return Coordinates("lambda", "lambda coordinates", POINT, AFFINE, tuple(formulas))


def supersingular() -> Coordinates:
    """For y^2 + y = x^3 + x + b, with x = X/Z and y = Y/Z^2. There 2 (x, y) = (x^4 + 1, y^4 + x^4)."""
    fourth_powers = "; ".join(f"p.{c} = p.{c}^2" for c in "xxyyzz")
    rest_of_sum = """
        p.x = p.x * c; t = p.y^2; p.x = p.x + t; c = p.y * c; t = q.x * p.z; t = t + p.x; p.y = t * c
        c = p.z^2; t = q.y + FE_ONE; t = t * c; p.y = p.y + t"""
    formulas = PLAIN.group_law(
        neutral=_NEUTRAL,
        lift=_LIFT,
        double=f"{fourth_powers}; t = p.x * p.z; p.y = p.y + t; p.x = p.x + p.z",
        add=f"{_SCALED}; {rest_of_sum}",
        normalise=_NORMALISE,
        negate="t = q.y + FE_ONE; q.y = t if flag else q.y",
    )
    on_curve = "t = q.x^2; t = t + CURVE_A; t = t * q.x; t = t + CURVE_B; t = t + q.y; r = q.y^2; r = r + t"
    formulas += [PLAIN.curve_residual(on_curve), _affine_add(rest_of_sum), PLAIN.point_cmov()]
    return Coordinates("lopez-dahab", "Lopez-Dahab coordinates", POINT, AFFINE, tuple(formulas))
