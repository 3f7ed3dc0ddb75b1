"""What the formulas of the ate pairing must compute.

An element of Fp6 or Fp12 is a polynomial over Fp2, lowest power first, whose variable to the third or sixth is xi.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from fieldgen.proof.formulas import points
from fieldgen.proof.formulas.algebra import Polynomial
from fieldgen.proof.formulas.coordinates import Coordinates
from fieldgen.proof.formulas.laws import pairing_numbers, twist_law
from fieldgen.proof.formulas.trial import Content, Struct, Trial, Unit, scalar_of
from fieldgen.reference.pairings.fields import power

Element = Sequence[Polynomial]
_IN_MEMORY = {1: (0,), 3: (0, 1, 2), 6: (0, 2, 4, 1, 3, 5)}  # the powers, by the degree over Fp2
_LEFT_OUT = (0, 3)  # the powers that a compressed element lacks


class Tower:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.ring, self.prime = trial, trial.ring, trial.formulas.entry.storage.modulus
        (self.xi,) = pairing_numbers(trial, "xi")

    def any(self, name: str, degree: int) -> Element:
        return [self.ring.variable(f"{name}{index}", is_real=False) for index in range(degree)]

    def struct(
        self, name: str, value: Sequence[Content], unit: Unit = "elements", *, is_result: bool = False
    ) -> Struct:
        coefficients = (value[index] for index in _IN_MEMORY[len(value)])
        halves = [half for c in coefficients for half in ([None] * 2 if c is None else self.trial.halves(c))]
        return Struct(name, halves, is_result, unit)

    def coefficient(self, struct: Struct, exponent: int) -> Polynomial:
        start = 2 * _IN_MEMORY[len(struct.members) // 2].index(exponent)
        return self.trial.whole(struct.members[start : start + 2])

    def value(self, struct: Struct) -> Element:
        return [self.coefficient(struct, exponent) for exponent in range(len(struct.members) // 2)]

    def require(self, name: str, found: Element, expected: Element) -> None:
        for exponent, pair in enumerate(zip(found, expected, strict=True)):
            self.trial.require_equal(*pair, f"{name}'s coefficient of power {exponent}" if len(found) > 1 else name)

    def times(self, a: Element, b: Element) -> Element:
        terms = [self.ring.of(0)] * (2 * len(a))
        for i, x in enumerate(a):
            for j, y in enumerate(b):
                terms[i + j] += x * y
        return [low + self.xi * high for low, high in zip(terms, terms[len(a) :], strict=False)]

    def sparse(self, degree: int, coefficients: dict[int, Polynomial | int]) -> Element:
        return [self.ring.of(coefficients.get(exponent, 0)) for exponent in range(degree)]

    def frobenius(self, a: Element, times: int) -> Element:
        """a to the power p^times."""
        exponent = (self.prime**times - 1) // len(a) % (self.prime**2 - 1) or self.prime**2 - 1
        factor = self.ring.constant(power(scalar_of(self.xi), exponent))
        return [(c.conjugate if times % 2 else c) * factor**index for index, c in enumerate(a)]

    def adjugate(self, a: Element) -> Element:
        """The product of its other conjugates over Fp2."""
        others = (self.frobenius(a, 2 * times) for times in range(1, len(a)))
        return reduce(self.times, others, self.sparse(len(a), {0: 1}))

    def invertible(self, name: str, degree: int) -> Element:
        """Any element but 0, which is the only one whose norm is 0."""
        a = self.any(name, degree)
        self.ring.nonzero(self.ring.nonzero(self.times(a, self.adjugate(a))[0]).conjugate)
        return a

    def cyclotomic(self) -> Element:
        """Any f with f^(p^4 - p^2 + 1) = 1, and so with f^(p^6 + 1) = 1. Its samples are such powers of any element."""
        with self.ring.for_samples():
            a = self.any("a", 6)
            adjugate = self.adjugate(a)
            unitary = [c / self.times(a, adjugate)[0] for c in self.times(self.frobenius(a, 6), adjugate)]
            sample = self.times(self.frobenius(unitary, 2), unitary)
        return [self.ring.variable(f"f{index}", c.samples, is_real=False) for index, c in enumerate(sample)]

    def assume_cyclotomic(self, f: Element) -> None:
        for times, expected in ((4, self.frobenius(f, 2)), (6, self.sparse(6, {0: 1}))):
            for found, value in zip(self.times(f, self.frobenius(f, times)), expected, strict=True):
                self.ring.assume_zero(found - value)


def _each(function: Callable[..., Polynomial]) -> Callable[..., Element]:
    return lambda tower, *operands: [*map(function, *operands)]


def _plus_v(tower: Tower, a: Element, b: Element, sign: int) -> Element:
    return [x + y for x, y in zip(a, tower.times(b, tower.sparse(3, {1: sign})), strict=True)]


# By the operation: its number of operands, and its result.
_METHODS: dict[str, tuple[int, Callable[..., Element]]] = {
    "add": (2, _each(lambda a, b: a + b)),
    "sub": (2, _each(lambda a, b: a - b)),
    "neg": (1, _each(lambda a: -a)),
    "half": (1, _each(lambda a: a / 2)),
    "reduce": (1, _each(lambda a: a)),
    "conjugate": (1, _each(lambda a: a.conjugate)),
    "thrice_plus": (2, _each(lambda a, b: 3 * a + 2 * b)),
    "thrice_minus": (2, _each(lambda a, b: 3 * a - 2 * b)),
    "mul": (2, Tower.times),
    "sqr": (1, lambda tower, a: tower.times(a, a)),
    "xi": (1, lambda tower, a: [a[0] * tower.xi]),
    "add_rest_of_xi": (2, lambda tower, a, b: [a[0] + b[0] * (tower.xi - 1)]),
    "three_b": (1, lambda tower, a: [3 * a[0] * pairing_numbers(tower.trial, "twist_b")[0]]),
    "add_v": (2, partial(_plus_v, sign=1)),
    "sub_v": (2, partial(_plus_v, sign=-1)),
}
_APART = ("xi", "add_rest_of_xi")  # whose result may not be an operand


def _result(tower: Tower, unit: Unit, degree: int, operands: Sequence[Struct]) -> Struct:
    """A struct of its own, or any operand of its type."""
    alike = {x.name: x for x in operands if x.unit == unit and len(x.members) == 2 * degree}
    case = tower.trial.case("", *(f"r is {name}" for name in alike))
    result = alike[case[-1]] if case else tower.struct("r", [None] * degree, unit)
    result.is_writable = True
    return result


def _method(operation: str, degree: int, unit: Unit, trial: Trial) -> None:
    (count, function), tower = _METHODS[operation], Tower(trial)
    of_operands: Unit = "wides" if operation == "reduce" else "elements" if operation in ("mul", "sqr") else unit
    values = [tower.any(name, degree) for name in "ab"[:count]]
    operands = [tower.struct(name, value, of_operands) for name, value in zip("ab", values, strict=False)]
    if count == 2 and trial.case("", "a is b"):
        values, operands = values[:1] * 2, operands[:1] * 2
    operands[0].is_writable = operation == "reduce"
    trial.run(r := _result(tower, unit, degree, [] if operation in _APART else operands), *operands)
    tower.require("r", tower.value(r), function(tower, *values))


def _prepared_product(unit: Unit, trial: Trial, *, is_of_preparing: bool = False) -> None:
    """What is prepared is the code's own affair, so the two formulas are proved together."""
    tower = Tower(trial)
    a, b = tower.any("a", 1), tower.any("b", 1)
    operands = [tower.struct("a", a), tower.struct("b", b), tower.struct("c", [None], is_result=True)]
    trial.run(operands[2], operands[1], name=None if is_of_preparing else "fe2_prepare")
    operands[2].is_writable = False
    r = _result(tower, unit, 1, operands)
    trial.run(r, *operands, name="fe2_mul_prepared" if is_of_preparing else None)
    tower.require("r", tower.value(r), tower.times(a, b))


def _scale(trial: Trial) -> None:
    tower, factor = Tower(trial), trial.ring.variable("b")
    operand = tower.struct("a", a := tower.any("a", 1))
    trial.run(r := _result(tower, "elements", 1, [operand]), operand, Struct("b", [factor]))
    tower.require("r", tower.value(r), [a[0] * factor])


def _norm(trial: Trial) -> None:
    tower = Tower(trial)
    operand = tower.struct("a", a := tower.any("a", 1))
    trial.run(r := _result(tower, "elements", 1, [operand]), operand)
    trial.require_equal(r.members[0], a[0] * a[0].conjugate, "r.c0")


def _inverse(degree: int, trial: Trial) -> None:
    trial.covers_all_cases = True
    tower = Tower(trial)
    is_zero = trial.case("", "a = 0")
    operand = tower.struct("a", a := tower.sparse(degree, {}) if is_zero else tower.invertible("a", degree))
    trial.run(r := _result(tower, "elements", degree, [operand]), operand)
    if is_zero:
        tower.require("r", tower.value(r), a)
    else:
        tower.require("r a", tower.times(tower.value(r), a), tower.sparse(degree, {0: 1}))


def _in_place(function: Callable[[Tower, Element], Element], trial: Trial) -> None:
    tower = Tower(trial)
    trial.run(result := tower.struct("f", f := tower.any("f", 6), is_result=True))
    tower.require("f", tower.value(result), function(tower, f))


def _multiply(trial: Trial) -> None:
    tower = Tower(trial)
    f, g = tower.any("f", 6), tower.any("g", 6)
    trial.run(result := tower.struct("f", f, is_result=True), tower.struct("g", g))
    tower.require("f", tower.value(result), tower.times(f, g))


def _multiply_by_line(trial: Trial) -> None:
    """A line has terms in P's y, in P's x and in neither. Untwisting scales x by w^2 and y by w^3, or divides."""
    tower = Tower(trial)
    f, line = tower.any("f", 6), tower.any("l", 3)
    powers = (3, 2, 0) if int(trial.curve.pairing["m_twist"][0], 16) else (0, 1, 3)
    trial.run(result := tower.struct("f", f, is_result=True), tower.struct("l", line))
    tower.require("f", tower.value(result), tower.times(f, tower.sparse(6, dict(zip(powers, line, strict=True)))))


def _over_conjugate(trial: Trial) -> None:
    trial.covers_all_cases = True
    tower = Tower(trial)
    trial.run(result := tower.struct("f", f := tower.invertible("f", 6), is_result=True))
    tower.require("f", tower.times(tower.value(result), tower.frobenius(f, 6)), f)


def _cyclotomic_square(trial: Trial, *, is_compressed: bool) -> None:
    """Each of the two parts is squared from itself alone, so they may run in any order."""
    tower = Tower(trial)
    tower.assume_cyclotomic(f := tower.cyclotomic())
    own = [exponent for exponent in range(6) if (exponent in _LEFT_OUT) != is_compressed]
    given = [c if exponent in own else tower.any(f"other{exponent}_", 1)[0] for exponent, c in enumerate(f)]
    trial.run(result := tower.struct("f", given, is_result=True))
    square = tower.times(f, f)
    tower.require("f", tower.value(result), [square[at] if at in own else given[at] for at in range(6)])


def _decompress(trial: Trial) -> None:
    """Only f = 1 has neither w nor w^4 (Karabina 2013)."""
    trial.covers_all_cases = True
    tower, case = Tower(trial), trial.case("", "f has no w", "f = 1")
    f = tower.sparse(6, {0: 1}) if case == "f = 1" else [*tower.cyclotomic()]
    if case != "f = 1":
        f = [f[0], tower.ring.of(0), *f[2:]] if case else f
        tower.ring.nonzero(f[4 if case else 1])
        tower.assume_cyclotomic(f)
    result = tower.struct("f", [None if at in _LEFT_OUT else c for at, c in enumerate(f)], is_result=True)
    trial.run(result)
    first, *others = tower.value(result)
    for exponent, c in enumerate(others, 1):
        trial.require_equal(c, f[exponent], f"f's coefficient of power {exponent}")
    # That makes the bracket zero. Taking it off leaves what the relations can show.
    trial.require_equal(first - 2 * tower.xi * (others[2] ** 2 - f[3] ** 2), f[0], "f's coefficient of power 0")


def _miller_step(trial: Trial, *, adds: bool) -> None:
    """The line is right up to a factor in Fp2, which the final power removes. It takes -3 times P's x."""
    law, ring = twist_law(trial), trial.ring
    on, first = Coordinates(trial, law, "homogeneous"), law.point()
    second = law.point() if adds else first
    slope, expected = law.slope(first, second), law.add(first, second)
    x, y = ring.variable("P.x"), ring.nonzero(ring.variable("P.y"))
    line, t = on.result("l", [None] * 3), on.result("t", on.projective(first))
    trial.run(line, t, *[on.struct("q", second)] * adds, Struct("p", [-3 * x, y]))
    on.require_point(t, expected)
    by_y, by_x, constant = on.values(line)
    trial.require_equal(by_x * y, -slope * x * by_y, "the line's term in x")
    trial.require_equal(constant * y, (slope * first.x - first.y) * by_y, "the line's constant")
    trial.require_nonzero(by_y, "the line's term in y")


_TYPES: dict[str, tuple[int, Unit]] = {
    "fe2": (1, "elements"),
    "wide2": (1, "wides"),
    "fe6": (3, "elements"),
    "wide6": (3, "wides"),
}
SPECIFICATIONS: dict[str, Callable[[Trial], None]] = {
    **{f"{type}_{name}": partial(_method, name, *shape) for type, shape in _TYPES.items() for name in _METHODS},
    **{f"twist_{name}": specification for name, specification in points.SPECIFICATIONS.items()},
    "fe2_prepare": partial(_prepared_product, "elements", is_of_preparing=True),
    "fe2_mul_prepared": partial(_prepared_product, "elements"),
    "wide2_mul_prepared": partial(_prepared_product, "wides"),
    "fe2_scale": _scale,
    "fe2_norm": _norm,
    "fe2_inv": partial(_inverse, 1),
    "fe6_inv": partial(_inverse, 3),
    "fe12_multiply": _multiply,
    "fe12_square": partial(_in_place, lambda tower, f: tower.times(f, f)),
    "fe12_over_conjugate": _over_conjugate,
    "gt_multiply_line": _multiply_by_line,
    "gt_conjugate": partial(_in_place, lambda tower, f: tower.frobenius(f, 6)),
    "gt_frobenius": partial(_in_place, lambda tower, f: tower.frobenius(f, 1)),
    "gt_frobenius_twice": partial(_in_place, lambda tower, f: tower.frobenius(f, 2)),
    "square_compressed": partial(_cyclotomic_square, is_compressed=True),
    "square_the_rest": partial(_cyclotomic_square, is_compressed=False),
    "decompress": _decompress,
    "double_step": partial(_miller_step, adds=False),
    "add_step": partial(_miller_step, adds=True),
}
