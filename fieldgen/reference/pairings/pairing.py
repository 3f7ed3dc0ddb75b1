"""Miller's algorithm with affine lines, and then one plain power."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

from gmpy2 import mpz

from fieldgen.reference.curves import Curve, Supersingular
from fieldgen.reference.pairings.fields import Duodecic, Quadratic, Quartic, power
from fieldgen.reference.pairings.groups import BinaryGroup, Group, Point, PrimeGroup


def _miller(count: int, point: Point, group: Group, line: Callable[[Any, Any], Any], one: Any) -> tuple[Any, Point]:
    """Vertical lines are left out, since the final power removes them."""
    value, total = one, point
    for bit in f"{count:b}"[1:]:
        value, total = value * value * line(total, total), group.add(total, total)
        if bit == "1":
            value, total = value * line(total, point), group.add(total, point)
    return value, total


class Ate:
    """The optimal ate pairing, from the numbers in a manifest."""

    def __init__(self, curve: Curve, numbers: Mapping[str, Sequence[int]], *, is_zcash: bool) -> None:
        p, self.is_bn = curve.modulus, "bn" in numbers
        (x,), (beta,) = numbers["bn" if self.is_bn else "bls12"], numbers["nonresidue"]
        self.x, self.is_m_twist = min(x, x - p, key=abs), bool(numbers["m_twist"][0])
        one = Quadratic(1, 0, mpz(p), min(beta, beta - p, key=abs))

        def elements(name: str) -> list[Quadratic]:
            values = numbers.get(name, ())
            return [one.of(*pair) for pair in zip(values[::2], values[1::2], strict=True)]

        def group(
            degree: int, generator: Sequence[Quadratic], b: Quadratic, clear: Callable[[Point], Point]
        ) -> PrimeGroup:
            isogeny = (elements(f"g{degree}_{part}") for part in ("map", "kernel", "numerator"))
            return PrimeGroup((generator[0], generator[1]), curve.order, p, degree, is_zcash, clear, b, *isogeny)

        (self.xi,), (twist_b,) = elements("xi"), elements("twist_b")
        self.g1 = group(1, [*map(one.of, curve.generator)], one.of(curve.b), self._clear_g1)
        self.g2 = group(2, elements("g2"), twist_b, self._clear_g2)

    def __call__(self, first: Point, second: Point) -> list[int]:
        """mcl's power of the optimal ate pairing."""
        assert first and second
        g2, x, p = self.g2, self.x, self.g1.field_size
        w = self._term(self.xi.of(1) / self.xi, 5) if self.is_m_twist else self._term(self.xi.of(1), 1)
        w2, w3, (at_x, at_y) = w * w, w * w * w, map(self._term, first)

        def line(one: Any, other: Any) -> Duodecic:
            slope = self._term(g2.slope(one, other)) * w
            return at_y - self._term(one[1]) * w3 - slope * (at_x - self._term(one[0]) * w2)

        count = 6 * x + 2 if self.is_bn else x
        value, total = _miller(abs(count), second, g2, line, self._term(self.xi.of(1)))
        if count < 0:
            value, total = value.conjugate, g2.negate(total)
        for multiple in (p, -p * p) if self.is_bn else ():
            image = g2.multiply(multiple % g2.order, second)
            value, total = value * line(total, image), g2.add(total, image)
        multiple = 2 * x * (6 * x * x + 3 * x + 1) % g2.order if self.is_bn else 3
        value = power(value, (p**12 - 1) // g2.order * multiple)
        return [number for exponent in (0, 2, 4, 1, 3, 5) for number in g2.numbers(value.coefficient(exponent))]

    def _term(self, value: Quadratic, exponent: int = 0) -> Duodecic:
        return Duodecic.term(value, exponent, self.xi)

    def _clear_g1(self, point: Point) -> Point:
        return point if self.is_bn else self.g1.multiply(1 - self.x, point)

    def _clear_g2(self, point: Point) -> Point:
        """Fuentes-Castaneda, Knapp and Rodriguez-Henriquez (2011), or Budroni and Pintore (2017)."""
        g2, x = self.g2, self.x
        factors = (1, x, 3 * x, x) if self.is_bn else (2, x - 1, x * x - x - 1)
        multiples = {factor: g2.multiply(factor, point) for factor in set(factors)}
        return reduce(lambda total, factor: g2.add(self._psi(total), multiples[factor]), factors, None)

    def _psi(self, point: Point) -> Point:
        return point and (point[0].conjugate * self._psi_factors[0], point[1].conjugate * self._psi_factors[1])

    @cached_property
    def _psi_factors(self) -> list[Quadratic]:
        base = self.xi.of(1) / self.xi if self.is_m_twist else self.xi
        return [power(base, (self.g1.field_size - 1) // root) for root in (3, 2)]


class Eta:
    """f(Q's image)^((2^4m - 1)/N), for Miller's function f of P and |N - 2^m|, on a curve with N points."""

    def __init__(self, curve: Supersingular) -> None:
        self._curve = curve
        self.g1 = self.g2 = BinaryGroup(curve.generator, curve.order, curve.field_size, 1, False, self._clear, curve)

    def __call__(self, first: Point, second: Point) -> list[int]:
        assert first and second
        curve, one = self._curve, self._constant(1)
        t = Quartic([0, 1, 0, 0], curve.modulus)
        s, (x, y), points = t * t + t, map(self._constant, second), curve.order * curve.cofactor
        at_x, at_y = x + s * s, y + s * x + t

        def line(point: Any, other: Any) -> Quartic:
            x1, y1, slope = map(self._constant, (*point, curve.slope(point, other)))
            return at_y + y1 + (at_x + x1) * slope

        value, _ = _miller(abs(points - curve.field_size), first, self.g1, line, one)
        c0, c1, c2, c3 = power(value, (curve.field_size**4 - 1) // points).coefficients
        return [c0, c2 ^ c3, c1 ^ c2 ^ c3, c3]  # in the basis 1, s, t, s t

    def _constant(self, value: int) -> Quartic:
        return Quartic([value, 0, 0, 0], self._curve.modulus)

    def _clear(self, point: Point) -> Point:
        return self.g1.multiply(self._curve.cofactor, point)
