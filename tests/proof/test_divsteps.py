"""The word-level divstep that the code is compared with, against the definition of Bernstein and Yang (2019)."""

from fractions import Fraction
from itertools import product
from random import Random

import pytest

from fieldgen.proof.contracts.divsteps import divstep, steps_needed


def textbook(delta, f, g):
    return (1 - delta, g, (g - f) // 2) if delta > 0 and g % 2 else (1 + delta, f, (g + g % 2 * f) // 2)


def check_round(bits, zeta, f, g):
    ones = (1 << bits) - 1
    state, expected = [f & ones, g & ones, zeta & ones, ones, 0, 0, ones], (-zeta - Fraction(1, 2), f, g)
    for _ in range(bits - 1):
        state, expected = divstep(state, bits), textbook(*expected)
    zeta, u, v, q, r = (word - (word >> bits - 1 << bits) for word in state[2:])
    assert (-zeta - Fraction(1, 2), u * f + v * g, q * f + r * g) == (
        expected[0],
        *(-x << bits - 1 for x in expected[1:]),
    )
    assert max(abs(u) + abs(v), abs(q) + abs(r)) <= 1 << bits - 1


def test_every_round_on_short_words():
    for zeta, f, g in product(range(-7, 7), range(-63, 64, 2), range(-32, 32)):
        check_round(6, zeta, f, g)


def test_rounds_on_long_numbers():
    random = Random(1)
    for _ in range(2000):
        f, g = (random.randint(-(2**70), 2**70) << random.choice((0, 0, 7, 15)) for _ in "fg")
        check_round(16, random.choice((-1, 0, random.randint(-1500, 1500))), f | 1, g)


@pytest.mark.parametrize("f", [3, 7, 61, 251, 1021])
def test_the_published_bound_holds_for_all_short_operands(f):
    for g in range(f):
        state = Fraction(1, 2), f, g
        for _ in range(steps_needed(f)):
            state = textbook(*state)
        assert (abs(state[1]), state[2]) == (1 if g else f, 0)
