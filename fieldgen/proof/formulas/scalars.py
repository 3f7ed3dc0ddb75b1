"""The coefficients of the formulas' polynomials: elements of a binary field, or of Fp or Fp2 as `Quadratic`."""

from dataclasses import dataclass
from random import Random
from typing import Any, Protocol, Self

from gmpy2 import mpz

from fieldgen.interface.manifest import SetEntry
from fieldgen.reference import polynomials
from fieldgen.reference.pairings.fields import Quadratic


class Scalar(Protocol):
    def of(self, number: int, /) -> Self: ...

    def __add__(self, other: Any, /) -> Self: ...

    def __sub__(self, other: Any, /) -> Self: ...

    def __mul__(self, other: Any, /) -> Self: ...

    def __rmul__(self, times: int, /) -> Self: ...

    def __truediv__(self, other: Any, /) -> Self: ...

    @property
    def conjugate(self) -> Self: ...


@dataclass(frozen=True, slots=True)
class Binary:
    bits: int
    modulus: int

    def of(self, number: int) -> "Binary":
        return Binary(number, self.modulus)

    def __bool__(self) -> bool:
        return self.bits != 0

    def __add__(self, other: "Binary") -> "Binary":
        return self.of(self.bits ^ other.bits)

    __sub__ = __add__

    def __mul__(self, other: "Binary") -> "Binary":
        if self.bits < 2 or other.bits < 2:
            return self.of(self.bits * other.bits)
        return self.of(polynomials.remainder(polynomials.multiply(self.bits, other.bits), self.modulus))

    def __rmul__(self, times: int) -> "Binary":
        return self.of(times % 2 * self.bits)

    def __truediv__(self, other: "Binary") -> "Binary":
        return self * self.of(polynomials.invert(other.bits, self.modulus))

    @property
    def conjugate(self) -> "Binary":
        return self


def unity(entry: SetEntry) -> Scalar:
    """That of Fp2 if the set has a tower. Elsewhere the second half stays zero."""
    modulus = entry.storage.modulus
    if entry.kind == "binary":
        return Binary(1, modulus)
    (beta,) = entry.curve.pairing.get("nonresidue", ["0"]) if entry.curve else ["0"]
    return Quadratic(1, 0, mpz(modulus), mpz(int(beta, 16)))


def drawn(one: Scalar, random: Random, *, is_real: bool) -> Scalar:
    """Never zero."""
    if isinstance(one, Quadratic):
        return one.of(random.randrange(1, one.p), 0 if is_real else random.randrange(one.p))
    assert isinstance(one, Binary)
    return one.of(random.randrange(1, 1 << one.modulus.bit_length() - 1))


def numbers(scalar: Scalar) -> tuple[int, ...]:
    if isinstance(scalar, Quadratic):
        return (int(scalar.c0), int(scalar.c1)) if scalar.c1 else (int(scalar.c0),)
    assert isinstance(scalar, Binary)
    return (scalar.bits,)
