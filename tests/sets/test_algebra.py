from itertools import product

import pytest

from fieldgen.sets.algebra import Element, square_root
from fieldgen.sets.group import Cubic


@pytest.mark.parametrize("p", [19, 29, 97])
def test_every_root_in_a_prime_field(p):
    assert all(square_root(root * root, p) == root for root in range(0, p, 2))


@pytest.mark.parametrize(("p", "nonresidue"), [(19, -1), (17, 3)])
def test_every_root_in_a_quadratic_field(p, nonresidue):
    for c0, c1 in product(range(p), repeat=2):
        element = Element(c0, c1, p, nonresidue)
        assert (element * element).square_root() == (-1 * element if (c0 or c1) % 2 else element)


def test_the_count_of_points_annihilates_each():
    elements = [Element(n, 0, 43) for n in range(43)]
    cubic = Cubic(elements[5], elements[1], elements[0])
    points = [(x, y) for x, y in product(elements, repeat=2) if y * y == cubic.right_side(x)]
    assert all(cubic.multiply(len(points) + 2, point) == point for point in points)
    assert all(cubic.add(first, second) in [None, *points] for first, second in product(points[:8], points))
