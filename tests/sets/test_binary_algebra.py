from itertools import product
from random import Random

import pytest

from fieldgen.sets.binary_algebra import BinaryElement, Residues, spread
from fieldgen.sets.group import BinaryCubic


def shift_and_add(a, b, modulus):
    result = 0
    for bit in f"{b:b}":
        result <<= 1
        result = min(result, result ^ modulus) ^ (a if bit == "1" else 0)
    return result


@pytest.mark.parametrize("exponents", [(31, 3, 0), (127, 126, 0), (640, 639, 638, 1, 0)])
def test_products(exponents):
    modulus, m, random = sum(1 << e for e in exponents), exponents[0], Random(1)
    values = [0, 1, 2**m - 1, *(random.getrandbits(m) for _ in range(5))]
    residues = Residues(modulus)
    for a, b in product(values, repeat=2):
        assert residues.multiply(spread(a), spread(b)) == spread(shift_and_add(a, b, modulus))


@pytest.mark.parametrize(("degree", "count"), [(2, 1), (5, 6), (6, 9), (8, 30), (9, 56), (10, 99)])
def test_irreducible_polynomials_number_as_gauss_counted(degree, count):
    assert sum(Residues(modulus).is_field() for modulus in range(2**degree, 2 ** (degree + 1))) == count


@pytest.mark.parametrize("is_supersingular", [False, True])
@pytest.mark.parametrize(("modulus", "a", "b"), [(0b100101, 1, 1), (0b100101, 6, 19), (0b1000011, 33, 7)])
def test_the_count_of_points_annihilates_each(modulus, a, b, is_supersingular):
    field = Residues(modulus)
    elements = [BinaryElement(spread(number), field) for number in range(2**field.degree)]
    zero, a, b = elements[0], elements[a], elements[b]
    cubic = BinaryCubic(zero, a, b, a3=1) if is_supersingular else BinaryCubic(a, zero, b, a1=1)
    points = [point for point in product(elements, repeat=2) if cubic.contains(*point)]
    count = len(points) + 1
    assert all(cubic.annihilates(count, point) and cubic.multiply(count + 1, point) == point for point in points)
    assert not any(cubic.annihilates(count + step, point) for point in points for step in (-1, 1))
    found = [point for x in elements for point in cubic.points_with(x)]
    assert all(point in points for point in found) and len(found) == len(points) - (not is_supersingular)
