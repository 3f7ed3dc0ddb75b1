"""Reads the polynomial of a binary field, and then the field's elements."""

import re
from collections.abc import Mapping

from fieldgen.sets.binary_algebra import Residues
from fieldgen.sets.model import BinaryField
from fieldgen.sets.numbers import MAX_FIELD_BITS, MIN_FIELD_BITS, Numbers
from fieldgen.sets.polynomials import LETTER, read_modulus, read_sum
from fieldgen.sets.tokens import plain, tokenize
from fieldgen.support.yamlfile import Scalar, excerpt


class BinaryNumbers(Numbers):
    def __init__(self, polynomial: list[Scalar], where: Mapping[str, Scalar]) -> None:
        super().__init__(where)
        # The schema takes a list, so an expression arrives split into words.
        self.field = _field(Scalar(" ".join(word.text for word in polynomial), polynomial[0].place, {}))

    def element(self, scalar: Scalar) -> int:
        """A number whose bit i is the coefficient of z^i, or a sum of powers."""
        text, degree = plain(scalar.text), self.field.bits
        if text not in self._names and re.search(rf"[+^]|\*\*|^{LETTER}$", text):
            # Capping the exponents keeps an absurd one cheap, and still outside the field.
            value = sum(1 << min(exponent, degree) for exponent in read_sum(scalar))
        elif len(tokenize(scalar, self._names)) == 1:
            value = self.integer(scalar)
        else:
            raise scalar.error("integer arithmetic does not apply in a binary field; write hex, or a sum such as z + 1")
        if not 0 <= value < 1 << degree:
            raise scalar.error(f"the value is outside the field of {degree} bits; check it for extra digits")
        return value


def _field(scalar: Scalar) -> BinaryField:
    exponents, shown = read_modulus(scalar), excerpt(scalar.text)
    if len(exponents) not in (3, 5):
        raise scalar.error(
            f"{shown} has {len(exponents)} term{'' if len(exponents) == 1 else 's'}; "
            "give a trinomial or a pentanomial, with its highest term and its constant (exponent 0)"
        )
    field = BinaryField(exponents)
    if not MIN_FIELD_BITS <= field.bits <= MAX_FIELD_BITS:
        raise scalar.error(
            f"{shown} is too {'small' if field.bits < MIN_FIELD_BITS else 'large'}, "
            f"with degree {excerpt(str(field.bits))}; use a degree of {MIN_FIELD_BITS} to {MAX_FIELD_BITS}"
        )
    if not Residues(field.polynomial).is_field():
        raise scalar.error(f"{shown} is reducible, so it defines no field; compare its exponents with its source")
    return field
