from itertools import islice, product
from random import Random

import pytest

from fieldgen.sets.binary_algebra import BinaryCubic, Residues, spread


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
    cubic = BinaryCubic(Residues(modulus), spread(a), spread(b), is_supersingular)
    elements = map(spread, range(2**cubic.field.degree))
    xs = [x for x, y in product(elements, repeat=2) if cubic.contains(x, y)]
    count = len(xs) + 1
    assert all(cubic.annihilates(count, x) for x in xs)
    assert not any(cubic.annihilates(count + step, x) for x in xs for step in (-1, 1))
    assert set(islice(cubic.sample(), 20)) <= set(xs)
