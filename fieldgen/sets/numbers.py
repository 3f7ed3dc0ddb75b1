"""Reads the prime, and then the integers and field elements that a file gives in terms of it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter

import gmpy2

from fieldgen.sets.expression import evaluate
from fieldgen.sets.model import BinaryField, Point, PrimeField
from fieldgen.sets.schema import PointBlock
from fieldgen.sets.tokens import NAME, tokenize
from fieldgen.support.yamlfile import Scalar, excerpt

MIN_FIELD_BITS = 31
MAX_FIELD_BITS = 640


class Numbers(ABC):
    """What a file may write over any kind of field."""

    field: PrimeField | BinaryField

    def __init__(self, where: Mapping[str, Scalar]) -> None:
        self._names = _resolve(where)

    def integer(self, scalar: Scalar) -> int:
        value = evaluate(scalar, self._names)
        if value.denominator != 1:
            raise scalar.error(f"{excerpt(scalar.text)} is not a whole number; check its divisions")
        return value.numerator

    @abstractmethod
    def element(self, scalar: Scalar) -> int: ...

    def point(self, block: PointBlock) -> Point:
        return Point(self.element(block.x), self.element(block.y))


class PrimeNumbers(Numbers):
    def __init__(self, prime: Scalar, where: Mapping[str, Scalar]) -> None:
        super().__init__(where)
        self.prime = self._prime(prime)
        self.field = PrimeField(self.prime)
        self._names.setdefault("p", Fraction(self.prime))

    def element(self, scalar: Scalar) -> int:
        value = evaluate(scalar, self._names)
        if value.denominator % self.prime == 0:
            raise scalar.error("it divides by a multiple of the prime; check the divisor")
        # Reducing this would hide a digit or a group that was pasted twice.
        if value.denominator == 1 and abs(value) >= self.prime:
            raise scalar.error("the value is not below the prime; check it for extra digits, or reduce it")
        return value.numerator * pow(value.denominator, -1, self.prime) % self.prime

    def _prime(self, scalar: Scalar) -> int:
        value = self.integer(scalar)
        bits, shown = value.bit_length(), excerpt(scalar.text)
        limits = f"use a prime of {MIN_FIELD_BITS} to {MAX_FIELD_BITS} bits"
        if value < 0:
            raise scalar.error(f"{shown} is negative, so not prime; check its signs")
        if bits > MAX_FIELD_BITS:
            raise scalar.error(f"{shown} is too large, with {bits} bits; {limits}")
        if bits < MIN_FIELD_BITS:
            raise scalar.error(f"{shown} is too small, with {bits} bits; {limits}, and check that no ^ was lost")
        if not gmpy2.is_prime(value):
            raise scalar.error(f"{shown} is not prime; compare it with its source, and write 0x before it if it is hex")
        return value


def _resolve(definitions: Mapping[str, Scalar]) -> dict[str, Fraction]:
    """Evaluates the `where` block, whose names may use each other in any order."""
    uses = {}
    for name, scalar in definitions.items():
        if not re.fullmatch(NAME, name):
            raise scalar.error("this cannot be a name; use ASCII letters, digits and _, starting with a letter")
        uses[name] = [token.text for token in tokenize(scalar, definitions) if token.text in definitions]
    values: dict[str, Fraction] = {}
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as failure:
        cycle = failure.args[1][::-1]
        raise definitions[cycle[0]].error(
            f"it is defined in terms of itself ({excerpt(' -> '.join(cycle))}); give one of these as a number"
        ) from None
    for name in order:
        values[name] = evaluate(definitions[name], values)
    return values
