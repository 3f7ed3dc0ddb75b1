"""The facts about divsteps that the kernels rest on."""

from itertools import product

import pytest

from fieldgen.plan.inversion import Divsteps
from fieldgen.plan.representation import Montgomery
from fieldgen.sets import load_set


def divstep(twice_delta, f, g):
    if twice_delta > 0 and g % 2:
        return 2 - twice_delta, g, (g - f) // 2
    return 2 + twice_delta, f, (g + g % 2 * f) // 2


@pytest.mark.parametrize("p", [3, 251, 1021, 8191, 32749])
def test_the_rounds_suffice_for_every_element_of_a_small_field(p):
    plan = Divsteps(Montgomery(p, word_bits=2))  # one step a round, so that rounding up hides nothing
    for a in range(p):
        state = (1, p, a)
        for _ in range(plan.rounds * plan.steps):
            state = divstep(*state)
        assert state[2] == 0


def test_256_bits_take_the_published_590_steps():
    assert Divsteps(Montgomery(load_set("secp256r1").field.prime, word_bits=2)).rounds == 590


def test_matrix_entries_never_reach_the_negative_end():
    """So their negatives fit a signed word. Exhaustive for 8 steps; the induction is the same for 15."""
    steps, entries = 8, set()
    for twice_delta, parities in product(range(-17, 18, 2), product((0, 1), repeat=steps)):
        u, v, q, r = 1, 0, 0, 1
        for odd in parities:
            if odd and twice_delta > 0:
                twice_delta, u, v, q, r = 2 - twice_delta, 2 * q, 2 * r, q - u, r - v
            else:
                twice_delta, u, v, q, r = 2 + twice_delta, 2 * u, 2 * v, q + odd * u, r + odd * v
        assert abs(u) + abs(v) <= 1 << steps and abs(q) + abs(r) <= 1 << steps
        entries |= {u, v, q, r}
    assert min(entries) > -(1 << steps) and max(entries) == 1 << steps
