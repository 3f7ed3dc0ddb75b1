"""What each formula on points must compute. P and Q are any points of the curve."""

from collections.abc import Callable
from functools import partial

from fieldgen.interface.functions import Extent
from fieldgen.proof.formulas.algebra import Polynomial
from fieldgen.proof.formulas.coordinates import Coordinates
from fieldgen.proof.formulas.laws import Point, ladder_law
from fieldgen.proof.formulas.trial import Pointer, Struct, Trial, known
from fieldgen.proof.verdicts import NotProved

_APART, _EQUAL, _OPPOSITE, _NEUTRAL = "", "P = Q", "P = -Q", "P is neutral"


def _neutral(on: Coordinates) -> None:
    on.trial.run(p := on.result("p", on.no_point))
    on.require_neutral(p)


def _lift(on: Coordinates) -> None:
    point = on.law.point()
    on.trial.run(p := on.result("p", on.no_point), on.struct("q", on.entry(point)))
    on.require_point(p, point)
    on.trial.require_equal(on.values(p)[2], 1, "the Z of p")


def _map(on: Coordinates, image: Callable[[Point], Point], *flag: bool) -> None:
    if on.trial.case("", _NEUTRAL):
        on.trial.run(p := on.result("p", on.neutral()), *flag)
        on.require_neutral(p)
    else:
        expected = image(point := on.law.point())
        on.trial.run(p := on.result("p", on.projective(point)), *flag)
        on.require_point(p, expected)


def _double(on: Coordinates) -> None:
    _map(on, lambda point: on.law.add(point, point))


def _frobenius(on: Coordinates) -> None:
    _map(on, lambda point: Point(point.x**2, point.y**2))


def _negate_point(on: Coordinates) -> None:
    flag = on.trial.flag()
    _map(on, lambda point: on.law.negate(point) if flag else point, flag)


def _add(on: Coordinates, *, is_projective: bool = False) -> None:
    """The C tells the two exceptions apart by X, and mends them."""
    first, case = on.law.point(), _APART if on.is_edwards else on.trial.case(_APART, _EQUAL, _OPPOSITE)
    second = first if case == _EQUAL else on.law.negate(first) if case else on.law.point()
    expected = None if case else on.law.add(first, second)
    p = on.result("p", on.projective(first))
    on.trial.run(p, on.struct("q", on.projective(second) if is_projective else on.entry(second)))
    if expected:
        on.require_point(p, expected)
        return
    on.require_neutral(p)
    if case == _EQUAL:
        on.trial.require_equal(on.values(p)[0], 0, "p.x")
    else:
        on.trial.ring.nonzero(on.weierstrass.height(first))  # or else the points are equal too
        on.trial.require_nonzero(on.values(p)[0], "p.x")


def _add_completely(on: Coordinates) -> None:
    """Points with one x are equal or opposite, and one of order 2 is its own opposite. So these are all cases."""
    on.trial.covers_all_cases = True
    second, case = on.law.point(), on.trial.case(_APART, _EQUAL, _OPPOSITE, _NEUTRAL)
    first = {_EQUAL: second, _OPPOSITE: on.law.negate(second)}.get(case) or on.law.point()
    expected = on.law.add(first, second) if case in (_APART, _EQUAL) else second
    p = on.result("p", on.neutral() if case == _NEUTRAL else on.projective(first))
    on.trial.run(p, on.struct("q", on.entry(second)))
    if case == _OPPOSITE:
        on.require_neutral(p)
    else:
        on.require_point(p, expected)


def _add_affine(on: Coordinates) -> None:
    first, second = on.law.point(), on.law.point()
    expected = on.law.add(first, second)
    on.trial.run(p := on.result("p", [*first, on.trial.ring.of(1)]), on.struct("q", second))
    on.require_point(p, expected)


def _add_at_one_z(on: Coordinates) -> None:
    on.on_isomorphic_curves(any_a=True)
    first, second, z = on.law.point(), on.law.point(), on.scale()
    expected = on.law.add(first, second)
    q, p = on.result("q", on.scaled(second, z)), on.result("p", on.projective(first, z))
    on.trial.run(q, p, ratio := on.result("ratio", [None]))
    on.require_point(p, first)
    on.require_point(q, expected, new_z := on.values(p)[2])
    on.trial.require_equal(on.values(ratio)[0] * z, new_z, "ratio")


def _normalise(on: Coordinates) -> None:
    on.on_isomorphic_curves(any_a=True)
    point, z = on.law.point(), on.scale()
    q = on.result("q", [*on.scaled(point, z), *[None] * on.is_edwards])
    on.trial.run(q, on.struct("inverse", [z**0 / z]))
    on.require_values(q, on.entry(point))


def _negate(on: Coordinates, form: Callable[[Coordinates, Point], list[Polynomial]]) -> None:
    point, flag = on.law.point(), on.trial.flag()
    on.trial.run(q := on.result("q", form(on, point)), flag)
    on.require_values(q, form(on, on.law.negate(point) if flag else point))


def _select(on: Coordinates) -> None:
    kept, other = ([on.any(f"{name}.{axis}") for axis in "xyz"] for name in ("p", "other"))
    on.trial.run(p := on.result("p", kept), on.struct("other", other), flag := on.trial.flag())
    on.require_values(p, other if flag else kept)


def _enter(on: Coordinates) -> None:
    point = on.law.point()
    on.trial.run(p := on.result("p", on.no_point), on.struct("q", point))
    on.require_point(p, point)


def _leave(on: Coordinates) -> None:
    on.trial.run(q := on.result("q", on.entry(point := on.law.point())))
    on.require_values(q, point)


def _endomorphism(on: Coordinates) -> None:
    """The C's BETA is checked with the constants, as the root of unity that suits the lattice."""
    point, beta = on.law.point(), on.trial.element(on.trial.formulas.constant("BETA"))
    on.trial.run(q := on.result("q", point))
    is_cubic = on.trial.ring.is_zero(beta**3 - 1)
    on.require_values(q, (beta * point.x, point.y) if is_cubic else (-point.x, beta * point.y))


def _residual(on: Coordinates) -> None:
    """The C also solves for y with it, so it must be just the right side less the left.

    It passes q.y for r, except on ordinary binary curves.
    """
    pair, case = Point(on.any("x"), on.any("y")), "" if on.weierstrass.a1 else on.trial.case("", "r is q.y")
    q, r = on.struct("q", pair, is_writable=bool(case)), on.result("r", [None])
    y = Pointer(q, len(r.members), Extent(len(r.members), "elements"))
    on.trial.run(y if case else r, q)
    on.require_values(q if case else r, [pair.x] * bool(case) + [-on.law.residual(pair)])


def _point_residual(on: Coordinates) -> None:
    pair, z = Point(on.any("x"), on.any("y")), on.scale()
    on.trial.run(r := on.result("r", [None]), on.struct("p", [*on.scaled(pair, z), z, None, None]))
    on.trial.require_multiple(on.values(r)[0], on.law.residual(pair), "r")


def _x_residual(on: Coordinates) -> None:
    point, x = on.law.point(), on.any("r")
    on.trial.run(r := on.result("r", [x]), on.struct("p", on.projective(point)))
    on.trial.require_multiple(on.values(r)[0], x - point.x, "r")


class _Ladder:
    """A point is X and Z. None is the neutral element, which has Z = 0 and any other X."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.law = trial, ladder_law(trial)

    def held(self, name: str, point: Point | None) -> Struct:
        z = self.trial.ring.nonzero(self.trial.ring.variable(f"the scale of {name}"))
        return Struct(name, [point.x * z, z] if point else [z, self.trial.ring.of(0)], is_writable=True)

    def add(self, first: Point | None, second: Point | None) -> Point | None:
        return self.law.add(first, second) if first and second else first or second

    def require(self, struct: Struct, point: Point | None) -> None:
        x, z = map(known, struct.members)
        self.trial.require_equal(x if point else z, point.x * z if point else 0, struct.name)
        self.trial.require_nonzero(z if point else x, f"the {'Z' if point else 'X'} of {struct.name}")


def _ladder_double(trial: Trial) -> None:
    ladder = _Ladder(trial)
    point = None if trial.case("", _NEUTRAL) else ladder.law.point()
    expected = ladder.add(point, point)
    trial.run(low := ladder.held("low", point))
    ladder.require(low, expected)


def _ladder_step(trial: Trial) -> None:
    ladder = _Ladder(trial)
    case, flag, point = trial.case(_APART, _OPPOSITE, _NEUTRAL, "Q is neutral"), trial.flag(), ladder.law.point()
    opposite = ladder.law.negate(point)
    if case == _OPPOSITE:
        first, second, total, difference = point, opposite, None, ladder.add(point, point)
    else:
        other = None if case else ladder.law.point()
        first, second = (other, point) if case == _NEUTRAL else (point, other)  # type: ignore[assignment]
        total, difference = ladder.add(point, other), ladder.add(opposite, other)
    assert difference
    doubled = ladder.add(*[second if flag else first] * 2)
    low, high = ladder.held("low", first), ladder.held("high", second)
    trial.run(low, high, Struct("x", [trial.ring.nonzero(difference.x)]), flag)
    ladder.require(low, doubled)
    ladder.require(high, total)


def _on_points(specification: Callable[[Coordinates], None], *systems: str) -> Callable[[Trial], None]:
    def specified(trial: Trial) -> None:
        on = Coordinates.of(trial)
        if on.is_edwards != (on.system == "edwards") or on.system not in (systems or [on.system]):
            raise NotProved(f"{on.system} coordinates on this curve have no such formula")
        if specification is not _residual:
            on.on_isomorphic_curves(any_a=False)
        specification(on)

    return specified


SPECIFICATIONS: dict[str, Callable[[Trial], None]] = {
    "point_neutral": _on_points(_neutral),
    "point_lift": _on_points(_lift),
    "point_double": _on_points(_double),
    "point_add": _on_points(_add),
    "normalise": _on_points(_normalise),
    "negate_if": _on_points(partial(_negate, form=Coordinates.plain)),
    "add_complete": _on_points(_add_completely, "jacobian"),
    "co_z_add": _on_points(_add_at_one_z, "jacobian"),
    "endomorphism": _on_points(_endomorphism, "jacobian"),
    "point_cmov": _on_points(_select),
    "curve_residual": _on_points(_residual, "jacobian", "lopez-dahab", "lambda"),
    "point_residual": _on_points(_point_residual, "edwards"),
    "x_residual": _on_points(_x_residual),
    "frobenius": _on_points(_frobenius, "lopez-dahab", "lambda"),
    "affine_add": _on_points(_add_affine, "lopez-dahab", "lambda"),
    "point_sum": _on_points(partial(_add, is_projective=True), "lambda"),
    "point_negate_if": _on_points(_negate_point, "lambda"),
    "negate_entry_if": _on_points(partial(_negate, form=Coordinates.entry), "lambda"),
    "point_enter": _on_points(_enter, "lambda"),
    "entry_leave": _on_points(_leave, "lambda"),
    "ladder_step": _ladder_step,
    "ladder_double": _ladder_double,
}
