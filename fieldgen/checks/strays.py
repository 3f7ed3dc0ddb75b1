"""Points of a curve that lie outside the generator's group."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from random import Random

from fieldgen.reference.curves import Curve, Point

_MOST_TRIES = 32  # they all fail where the cofactor's group is not cyclic


def points_from(curve: Curve, coordinates: Iterator[int] | range) -> Iterator[tuple[int, int]]:
    return filter(None, (curve.decompress(coordinate, 0) for coordinate in coordinates))


@cache
def small_order_points(curve: Curve) -> list[Point]:
    """One whose order has as many twos as there are, and its doubles. None if the cofactor is 1.

    Small coordinates would not do: on a binary curve their traces, and so their orders, are all alike.
    """
    random, twos = Random(0), curve.cofactor & -curve.cofactor
    coordinates = iter(lambda: random.randrange(curve.field_size), None)
    longest: list[Point] = []
    for point in islice(points_from(curve, coordinates), _MOST_TRIES if curve.cofactor > 1 else 0):
        chain = [curve.multiply(curve.order, point)]
        while 1 << len(chain) < twos:
            chain.append(curve.add(chain[-1], chain[-1]))
        longest = max(longest, [each for each in chain if each != curve.neutral], key=len)
        if len(longest) == len(chain) and (twos == 1 or curve.multiply(curve.cofactor // 2, chain[0]) != curve.neutral):
            break
    return longest
