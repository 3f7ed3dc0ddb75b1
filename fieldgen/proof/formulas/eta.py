"""What the formulas of supersingular curves and of their pairing must compute.

An element of GF(2^4m) has coefficients of 1, s, t and s t, where s^2 = s + 1 and t^2 = t + s.
"""

from collections.abc import Callable, Sequence
from functools import partial

from fieldgen.proof.formulas.algebra import Polynomial
from fieldgen.proof.formulas.coordinates import Coordinates
from fieldgen.proof.formulas.laws import Point
from fieldgen.proof.formulas.multiples import fill_multiples
from fieldgen.proof.formulas.trial import Struct, Trial

Element = Sequence[Polynomial]


def _plus(a: Element, b: Element) -> Element:
    return [x + y for x, y in zip(a, b, strict=True)]


def _times(a: Element, b: Element) -> Element:
    """In the field of either degree."""
    if (half := len(a) // 2) == 0:
        return [a[0] * b[0]]
    (low, first), (second, high) = ([_times(x, y) for y in (b[:half], b[half:])] for x in (a[:half], a[half:]))
    one = a[0].ring.of(1)
    wrapped = _times(high, [one + 1, one]) if half == 2 else high
    return [*_plus(low, wrapped), *_plus(_plus(first, second), high)]


def _any(trial: Trial, name: str) -> Element:
    return [trial.ring.variable(f"{name}{index}") for index in range(4)]


def _constant(trial: Trial, *coefficients: Polynomial | int) -> Element:
    return [*map(trial.ring.of, (*coefficients, 0, 0, 0)[:4])]


def _require(trial: Trial, found: Sequence[Polynomial | None], expected: Element) -> None:
    for index, pair in enumerate(zip(found, expected, strict=True)):
        trial.require_equal(*pair, f"f.c[{index}]")


def _frobenius(trial: Trial, f: Element, times: int) -> Element:
    """f to the power 2^(m times), which fixes its coefficients. s and t lie in GF(16)."""
    degree = trial.formulas.entry.storage.modulus.bit_length() - 1
    s, t = _constant(trial, 0, 1), _constant(trial, 0, 0, 1)
    for _ in range(degree * times % 4):
        s, t = _times(s, s), _times(t, t)
    total = _constant(trial, f[0])
    for c, basis in zip(f[1:], (s, t, _times(s, t)), strict=True):
        total = _plus(total, [c * x for x in basis])
    return total


def _in_place(function: Callable[[Trial, Element], Element], trial: Trial) -> None:
    trial.run(result := Struct("f", [*(f := _any(trial, "f"))], is_writable=True))
    _require(trial, result.members, function(trial, f))


def _multiply(trial: Trial) -> None:
    f, g = _any(trial, "f"), _any(trial, "g")
    trial.run(result := Struct("f", [*f], is_writable=True), Struct("g", [*g]))
    _require(trial, result.members, _times(f, g))


def _invert(on: Coordinates) -> None:
    on.trial.covers_all_cases = True
    f = _constant(on.trial, on.any("f0"), on.any("f1"))
    on.trial.ring.nonzero(_times(f, _frobenius(on.trial, f, 1))[0])  # the norm
    on.trial.run(result := on.result("f", f))
    _require(on.trial, _times(on.values(result), f), _constant(on.trial, 1))


def _image(on: Coordinates, point: Point) -> tuple[Element, Element]:
    """Under the distortion map: (x + s^2, y + s x + t)."""
    return _constant(on.trial, point.x + 1, 1), _constant(on.trial, point.y, point.x, 1)


def _line(on: Coordinates, first: Point, second: Point, at: Point) -> Element:
    (x, y), slope = _image(on, at), on.weierstrass.slope(first, second)
    return _plus(_plus(y, [slope * c for c in x]), _constant(on.trial, first.y + slope * first.x))


def _line_through(on: Coordinates, count: int) -> None:
    """The final power removes a factor in GF(2^m)."""
    *through, at = (on.law.point() for _ in range(count + 1))
    line = _line(on, through[0], through[-1], at)
    on.trial.run(f := on.result("f", [None] * 4), *(on.struct("a point", point) for point in (*through, at)))
    factor = on.values(f)[2]
    _require(on.trial, f.members, [factor * c for c in line])
    on.trial.require_nonzero(factor, "the line's factor")


def _parabola(on: Coordinates) -> None:
    """Miller's function for 4 T, but for the last vertical line, which the final power removes."""
    t, at, f = on.law.point(), on.law.point(), _any(on.trial, "f")
    twice = on.law.add(t, t)
    tangent, vertical = _line(on, t, t, at), _plus(_image(on, at)[0], _constant(on.trial, twice.x))
    p = on.struct("p", [c**4 for c in on.law.negate(t)])
    on.trial.run(result := on.result("f", f), p, on.struct("q", at))
    expected = _times(f, _times(_times(tangent, tangent), _line(on, twice, twice, at)))
    _require(on.trial, _times(on.values(result), _times(vertical, vertical)), expected)


def _offsets(on: Coordinates, point: Point, base: Point, z: Polynomial) -> tuple[Polynomial, Polynomial]:
    """X and Y^2 of a point that is kept relative to a base: its distance from the base in x, and from its tangent."""
    run = point.x + base.x
    return run * z**2, (point.y + base.y + on.weierstrass.slope(base, base) * run) * z**3


def _relative(on: Coordinates, point: Point, base: Point) -> Struct:
    x, y_squared = _offsets(on, point, base, z := on.scale())
    roots = y_squared.samples
    for _ in range(on.trial.formulas.entry.storage.modulus.bit_length() - 2):
        roots = tuple(root * root for root in roots)
    y = on.trial.ring.variable("Y", roots)
    on.trial.ring.assume_zero(y * y + y_squared)
    return on.struct("p", [x, y, z])


def _add_relative(on: Coordinates, *, starts: bool) -> None:
    base, term = on.law.point(), on.law.point()
    point = base if starts else on.law.point()
    expected, r = on.law.add(point, term), on.result("r", [None] * 3)
    given = [] if starts else [_relative(on, point, base)]
    on.trial.run(r, *given, on.struct("base", base), on.struct("q", term))
    x, y, z = on.values(r)
    for name, found, value in zip("xy", (x, y * y), _offsets(on, expected, on.law.negate(term), z), strict=True):
        on.trial.require_equal(found, value, f"r.{name}")
    on.trial.require_nonzero(z, "the Z of r")


def _to_affine(on: Coordinates) -> None:
    on.trial.covers_all_cases = True
    base, point = on.law.point(), on.law.point()
    on.trial.run(result := on.result("base", base), _relative(on, point, base))
    on.require_values(result, point)


def _to_point(on: Coordinates) -> None:
    base, point = on.law.point(), on.law.point()
    on.trial.run(r := on.result("r", [None] * 3), _relative(on, point, base), on.struct("base", base))
    on.require_point(r, point)


def _on_points(specification: Callable[..., None], **options: int) -> Callable[[Trial], None]:
    return lambda trial: specification(Coordinates.of(trial), **options)


SPECIFICATIONS: dict[str, Callable[[Trial], None]] = {
    "gt_multiply": _multiply,
    "gt_square": partial(_in_place, lambda trial, f: _times(f, f)),
    "gt_frobenius": partial(_in_place, partial(_frobenius, times=1)),
    "gt_conjugate": partial(_in_place, partial(_frobenius, times=2)),
    "gt_invert_norm": _on_points(_invert),
    "tangent": _on_points(_line_through, count=1),
    "chord": _on_points(_line_through, count=2),
    "multiply_by_parabola": _on_points(_parabola),
    "fill_multiples": fill_multiples,
    "start_relative": _on_points(_add_relative, starts=True),
    "add_relative": _on_points(_add_relative, starts=False),
    "relative_to_affine": _on_points(_to_affine),
    "relative_to_point": _on_points(_to_point),
}
