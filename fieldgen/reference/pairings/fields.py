"""Extension fields, as plain polynomials."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import mul
from typing import Any, Self

from gmpy2 import invert, legendre, mpz, pack, unpack

from fieldgen.reference import polynomials
from fieldgen.reference.integers import square_root


class Quadratic:
    """c0 + c1 u modulo p, where u^2 = beta."""

    __slots__ = ("beta", "c0", "c1", "p")

    def __init__(self, c0: Any, c1: Any, p: Any, beta: Any) -> None:
        self.c0, self.c1, self.p, self.beta = c0 % p, c1 % p, p, beta

    def of(self, c0: int, c1: int = 0) -> "Quadratic":
        return Quadratic(c0, c1, self.p, self.beta)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Quadratic) and (self.c0, self.c1) == (other.c0, other.c1)

    def __bool__(self) -> bool:
        return bool(self.c0 or self.c1)

    def __add__(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(self.c0 + other.c0, self.c1 + other.c1, self.p, self.beta)

    def __sub__(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(self.c0 - other.c0, self.c1 - other.c1, self.p, self.beta)

    def __rmul__(self, k: int) -> "Quadratic":
        return Quadratic(k * self.c0, k * self.c1, self.p, self.beta)

    def __mul__(self, other: "Quadratic") -> "Quadratic":
        real = self.c0 * other.c0 + self.beta * self.c1 * other.c1
        return Quadratic(real, self.c0 * other.c1 + self.c1 * other.c0, self.p, self.beta)

    def __truediv__(self, other: "Quadratic") -> "Quadratic":
        return int(invert(other.norm, self.p)) * (self * other.conjugate)

    @property
    def conjugate(self) -> "Quadratic":
        return self.of(self.c0, -self.c1)

    @property
    def norm(self) -> Any:
        return (self.c0 * self.c0 - self.beta * self.c1 * self.c1) % self.p

    def root(self, degree: int) -> "Quadratic | None":
        """In Fp or in Fp2."""
        if not self.c1 and (root := _root(self.c0, self.p)) is not None:
            return self.of(root)
        if degree == 1 or (norm := _root(self.norm, self.p)) is None:
            return None
        if not self.c1:
            return self.of(0, _root(self.c0 * invert(self.beta, self.p), self.p))
        c0 = next(filter(None, (_root((self.c0 + n) * invert(2, self.p), self.p) for n in (norm, -norm))))
        return self.of(c0, self.c1 * invert(2 * c0, self.p))


def _root(square: Any, p: Any) -> Any:
    return None if legendre(square, p) < 0 else square_root(square % p, p)


def power(base: Any, exponent: int) -> Any:
    """For a positive exponent, one hexadecimal digit at a time."""
    powers: list[Any] = [None, *accumulate([base] * 15, mul)]
    first, *digits = (int(digit, 16) for digit in f"{exponent:x}")
    result = powers[first]
    for digit in digits:
        for _ in range(4):
            result = result * result
        result = result * powers[digit] if digit else result
    return result


@dataclass(frozen=True)
class Duodecic:
    """A polynomial in w over Fp, where w^6 = xi, so that w^12 = 2 xi.c0 w^6 - the norm of xi."""

    coefficients: Sequence[Any]
    xi: Quadratic

    @classmethod
    def term(cls, value: Quadratic, exponent: int, xi: Quadratic) -> Self:
        """value * w^exponent, for an exponent below 6."""
        high, coefficients = value.c1 * invert(xi.c1, xi.p) % xi.p, [mpz(0)] * 12
        coefficients[exponent], coefficients[exponent + 6] = (value.c0 - high * xi.c0) % xi.p, high
        return cls(coefficients, xi)

    def coefficient(self, exponent: int) -> Quadratic:
        return self.xi.of(self.coefficients[exponent]) + int(self.coefficients[exponent + 6]) * self.xi

    def __sub__(self, other: "Duodecic") -> "Duodecic":
        pairs = zip(self.coefficients, other.coefficients, strict=True)
        return Duodecic([(x - y) % self.xi.p for x, y in pairs], self.xi)

    def __mul__(self, other: "Duodecic") -> "Duodecic":
        p, trace, norm = self.xi.p, 2 * self.xi.c0, self.xi.norm
        lane = 2 * p.bit_length() + 4  # the product of two integers then holds that of the polynomials
        terms = unpack(pack([*self.coefficients], lane) * pack([*other.coefficients], lane), lane)
        terms += [0] * (23 - len(terms))
        for exponent in range(22, 11, -1):
            terms[exponent - 6] += trace * terms[exponent]
            terms[exponent - 12] -= norm * terms[exponent]
        return Duodecic([term % p for term in terms[:12]], self.xi)

    @property
    def conjugate(self) -> "Duodecic":
        return Duodecic([-c % self.xi.p if index % 2 else c for index, c in enumerate(self.coefficients)], self.xi)


@dataclass(frozen=True)
class Quartic:
    """A polynomial in t over a binary field, where t^4 = t + 1."""

    coefficients: Sequence[int]
    modulus: int

    def __add__(self, other: "Quartic") -> "Quartic":
        return Quartic([x ^ y for x, y in zip(self.coefficients, other.coefficients, strict=True)], self.modulus)

    def __mul__(self, other: "Quartic") -> "Quartic":
        terms = [0] * 7
        for i, x in enumerate(self.coefficients):
            if other is self:
                terms[2 * i] = polynomials.square(x, self.modulus)
                continue
            for j, y in enumerate(other.coefficients):
                terms[i + j] ^= polynomials.multiply(y, x)
        for exponent in (6, 5, 4):
            terms[exponent - 4] ^= terms[exponent]
            terms[exponent - 3] ^= terms[exponent]
        return Quartic([polynomials.remainder(term, self.modulus) for term in terms[:4]], self.modulus)
