"""Carry-less products, and integer products whose carries are skipped, against enumeration."""

from itertools import product
from math import prod
from random import Random

import pytest

from fieldgen.machine.terms import Pool, bounds, carryless
from fieldgen.proof.boolean.diagrams import Diagrams
from fieldgen.proof.boolean.polynomials import Polynomials
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import NotProved


def by_shifts(x, y, bits):
    total = 0
    for at in range(bits):
        total ^= (x & (y >> at & 1) * ((1 << bits) - 1)) << at
    return total


def operands(bits):
    pool = Pool()
    return [pool.input(name, 0, (1 << bits) - 1) for name in "xy"]


def are_shown_equal(x, y, width, algebra=Polynomials):
    first, second = algebra().evaluate([x, y], width)
    return first == second


@pytest.mark.parametrize("highs", [(15, 15), (9, 4), (1, 8)])
def test_a_carryless_product_has_its_values_and_stays_in_its_range(highs):
    pool = Pool()
    x, y = (pool.input(name, 0, high) for name, high in zip("xy", highs, strict=True))
    cases = list(product(*(range(high + 1) for high in highs)))
    samples = Samples([{x: a, y: b} for a, b in cases], Random(0))
    assert samples[carryless(x, y)] == (expected := [by_shifts(a, b, 4) for a, b in cases])
    assert samples[carryless(11, y)] == [by_shifts(11, b, 4) for _, b in cases]
    assert bounds(carryless(x, y)) == (0, (1 << max(expected).bit_length()) - 1)
    assert (carryless(x, 0), carryless(0, y), carryless(3, 3)) == (0, 0, 5)


@pytest.mark.parametrize("algebra", [Polynomials, Diagrams])
def test_a_carryless_product_is_its_shifted_rows_and_not_a_row_less(algebra):
    x, y = operands(4)
    assert are_shown_equal(carryless(x, y), by_shifts(x, y, 4), 8, algebra)
    assert not are_shown_equal(carryless(x, y), by_shifts(x, y & 7, 4), 8, algebra)


@pytest.mark.parametrize(("spacing", "count", "fits"), [(2, 3, True), (2, 4, False), (3, 7, True), (3, 8, False)])
def test_holes_hold_the_carries_of_just_so_many_bits(spacing, count, fits):
    mask = sum(1 << spacing * at for at in range(2 * count))
    x, y = (word & mask for word in operands(spacing * count))
    assert are_shown_equal(x * y & mask, carryless(x, y), 2 * spacing * count) == fits
    assert not are_shown_equal(x * y, carryless(x, y), 2 * spacing * count)


def test_products_that_each_fit_their_holes_may_overflow_them_together():
    x, y = (word & 0b010101 for word in operands(6))
    mask, expected = 0x555, carryless(x, y) ^ carryless(x ^ y, y)
    assert not are_shown_equal(x * y + (x ^ y) * y & mask, expected, 12)
    assert are_shown_equal((x * y & mask) + ((x ^ y) * y & mask) & mask, expected, 12)


def test_each_bit_of_a_tall_sum_is_right_or_unknown():
    def tall(x, y, masks, factors):
        parts = [(x & masks[0]) * (y & masks[1]), x & masks[2], y & masks[3], (x ^ y) & masks[4], 1]
        return sum(part * factor for part, factor in zip(parts, factors, strict=True))

    known = unknown = 0
    for random in map(Random, range(150)):
        x, y = operands(4)
        shape = [random.randrange(1, 16) for _ in range(5)], random.choices((0, 1, 1, 2, 5, 8), k=5)
        algebra = Polynomials()
        bits, xs, ys = (vector for vector in algebra.evaluate([tall(x, y, *shape), x, y], 12))
        numbers = [number for (monomial,) in (*xs[:4], *ys[:4]) for number in monomial]
        decided = {at: bit for at, bit in enumerate(bits) if all(monomial <= {*numbers} for monomial in bit)}
        known, unknown = known + sum(map(bool, decided.values())), unknown + len(bits) - len(decided)
        for case in range(256):
            values, total = {n: case >> at & 1 for at, n in enumerate(numbers)}, tall(case & 15, case >> 4, *shape)
            for at, bit in decided.items():
                assert sum(prod(values[n] for n in monomial) for monomial in bit) % 2 == total >> at & 1, shape
    assert known > 200 and unknown > 200


def test_the_unknown_bits_of_two_products_do_not_cancel():
    x, y = operands(4)
    assert not are_shown_equal(x * y >> 3, x * (y ^ 1) >> 3, 5)


def test_diagrams_refuse_a_product_with_carries():
    x, y = operands(4)
    with pytest.raises(NotProved, match="multiplies integers"):
        Diagrams().evaluate([x * y], 8)
