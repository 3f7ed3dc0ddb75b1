"""Validates the order and the cofactor of a curve over any field of `size` elements."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import isqrt
from typing import TypeVar

import gmpy2

from fieldgen.sets.numbers import Integers
from fieldgen.sets.schema import CurveBlock

_COFACTOR_WITNESSES = 8

_Point = TypeVar("_Point")


def read_order(block: CurveBlock, numbers: Integers, size: int, annihilates_generator: Callable[[int], bool]) -> int:
    order = numbers.integer(block.order)
    way_out = "give the prime order of the generator, without the cofactor"
    if order > _hasse_interval(size)[1]:
        raise block.order.error(f"the order is too large for any curve over this field; {way_out}")
    if order < 3 or not gmpy2.is_prime(order):
        raise block.order.error(f"the order is not prime, or is 2; {way_out}")
    if not annihilates_generator(order):
        raise block.order.error(f"this is not the order of the generator; {way_out}")
    return order


def read_cofactor(
    block: CurveBlock,
    numbers: Integers,
    size: int,
    order: int,
    points: Iterator[_Point],
    annihilates: Callable[[int, _Point], bool],
) -> int:
    fewest, most = _hasse_interval(size)
    lowest, highest = -(-fewest // order), most // order
    if not block.cofactor:
        if lowest != highest:
            raise block.error("curve has no cofactor, and its order is too small to imply one; add it")
        return lowest
    cofactor = numbers.integer(block.cofactor)
    if not lowest <= cofactor <= highest:
        way_out = f"it must be {lowest}" if lowest == highest else "give the number of points divided by the order"
        raise block.cofactor.error(f"order * cofactor is no possible number of points (Hasse's bound); {way_out}")
    # Where the bound leaves a choice, try the count on some points.
    witnesses = islice(points, _COFACTOR_WITNESSES)
    if lowest != highest and not all(annihilates(order * cofactor, point) for point in witnesses):
        raise block.cofactor.error("the curve does not have order * cofactor points; count them again")
    return cofactor


def _hasse_interval(size: int) -> tuple[int, int]:
    return size + 1 - isqrt(4 * size), size + 1 + isqrt(4 * size)
