"""The second trace of a binary field, which shows the subgroup of a Koblitz curve with cofactor 4.

It is the sum of the products of an element's conjugates in pairs. In odd degree, that is Tr(x H(x)) + Tr(x), for the
half-trace H. It is a quadratic form, whose polar form is Tr(u v) + Tr(u) Tr(v).
"""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

from fieldgen.plan.polynomial import power_sums


class BitProducts(NamedTuple):
    """The bits low + i times the bits high - i, for each i below `length`."""

    low: int
    high: int
    length: int


def second_trace(exponents: Sequence[int]) -> list[BitProducts]:
    """For the modulus with these exponents, falling."""
    degree, sums = exponents[0], power_sums(exponents)
    odd = [k for k, total in enumerate(sums) if total % 2]
    pairs = {(i, k - i) for k, i in product(odd, range(degree)) if i < k - i < degree}
    pairs ^= set(combinations((k for k in odd if k < degree), 2))
    pairs |= {(i, i) for i in range(degree) if (sums[i] ** 2 - sums[2 * i]) % 4}
    runs = []
    for low, high in sorted(pairs):
        if (low - 1, high + 1) not in pairs:
            runs.append(BitProducts(low, high, next(i for i in range(degree) if (low + i, high - i) not in pairs)))
    return runs
