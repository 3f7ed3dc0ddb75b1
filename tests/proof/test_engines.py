"""The simplifier and the three theories, against enumeration of all operands of short 4-bit programs."""

from contextlib import suppress
from itertools import combinations
from operator import or_, xor
from random import Random

import pytest

from fieldgen.machine.terms import Lookup, Pool, bounds, field, pattern
from fieldgen.proof.boolean.diagrams import Diagrams
from fieldgen.proof.boolean.polynomials import Polynomials
from fieldgen.proof.integers import Integers
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import NotProved
from tests.proof.expressions import BITS, LOGIC, PRODUCTS, SUMS, Program


def holds(require, *arguments):
    with suppress(NotProved):
        require(*arguments, "claim")
        return True
    return False


def test_simplified_terms_keep_their_values_and_stay_in_their_ranges():
    for seed in range(300):
        program = Program(seed, LOGIC + SUMS + PRODUCTS)
        samples = Samples(program.rows, Random(0))
        for term, column in zip(program.terms, program.columns, strict=True):
            low, high = bounds(term)
            assert samples[term] == column and low <= min(column) and max(column) <= high, seed


def test_terms_share_a_pattern_only_if_nothing_but_their_inputs_names_differs():
    def made(names="xy", high=15, operation=xor, factor=3, start=1, swapped=False):
        pool = Pool()
        x, y = (pool.input(name, 0, high) for name in names)
        return pattern([field(operation(x, y) + factor * (y if swapped else x), start, 3), y])

    changes = {"names": "xx"}, {"high": 14}, {"operation": or_}, {"factor": 5}, {"start": 2}, {"swapped": True}
    assert made() == made("ab")
    assert len({made(), *(made(**change) for change in changes)}) == 1 + len(changes)


def test_a_term_cannot_decide_a_branch():
    with pytest.raises(TypeError):
        bool(Pool().input("bit", 0, 1))


def test_integer_claims_are_accepted_only_if_true_however_the_samples_mislead():
    accepted = refused = 0
    for seed in range(250):
        program, random = Program(seed, LOGIC + SUMS * 2 + PRODUCTS), Random(seed)
        samples = Samples(random.sample(program.rows, random.choice((1, 2, 6))), random)
        claims = []
        for (x, first), (y, second) in combinations(list(zip(program.terms, program.columns, strict=True))[-5:], 2):
            factor = random.choice((0, 1, -1, 16))
            claims.append((x + y * factor, [a + b * factor for a, b in zip(first, second, strict=True)]))
        residues = [value - samples[value][0] for value, _ in claims]
        integers = Integers([*(value for value, _ in claims), *residues], samples)
        for (value, column), residue in zip(claims, residues, strict=True):
            low, high = min(column), max(column)
            outcomes = [
                (holds(integers.require_within, value, *ends), ends == (low, high))
                for ends in ((low, high), (low + 1, high), (low, high - 1))
            ]
            for modulus in (2, 3, 15, 16):
                outcomes.append(
                    (holds(integers.require_multiple, residue, modulus), len({v % modulus for v in column}) == 1)
                )
            assert all(is_true for is_accepted, is_true in outcomes if is_accepted), seed
            accepted += sum(is_accepted for is_accepted, _ in outcomes)
            refused += sum(not is_true for _, is_true in outcomes)
    assert accepted > 2000 and refused > 2000


@pytest.mark.parametrize("most", [99, 127, 128, 200])
@pytest.mark.parametrize("factor", [3, 12])
def test_a_rounded_top_word_gives_the_exact_bound_and_no_better(most, factor):
    """A fold subtracts a multiple of a square's top word from a lower one. Samples that miss the extreme mislead."""

    def folded(a):
        low, high = field(a, 0, BITS), field(a, BITS)
        second = field(low * low, BITS) + 2 * low * high
        third = field(second, BITS) + field(high * high, 0, BITS)
        return field(second, 0, BITS) - factor * (field(third, BITS) + field(high * high, BITS))

    a, least = Pool().input("a", 0, most), min(map(folded, range(most + 1)))
    promised = -factor * (most * most >> 3 * BITS)
    for low in range(promised, least + 2):
        rows = [{a: x} for x in range(most + 1) if folded(x) >= low]
        is_accepted = holds(Integers([folded(a)], Samples(rows, Random(0))).require_within, folded(a), low, 15)
        assert is_accepted if low == promised else low <= least or not is_accepted


def test_diagrams_decide_equality_and_name_operands_that_differ():
    equal = 0
    for seed in range(60):
        program = Program(seed, LOGIC + SUMS)
        for (x, first), (y, second) in combinations(list(zip(program.terms, program.columns, strict=True))[-6:], 2):
            try:
                Diagrams().require_equal([(x, y)], "claim")
            except NotProved as failure:
                samples = Samples(failure.suspects, Random(0))
                assert samples[x] != samples[y] and first != second
            else:
                assert first == second
                equal += 1
    assert equal > 20


@pytest.mark.parametrize("algebra", [Diagrams, Polynomials])
def test_equal_bits_are_equal_functions(algebra):
    for seed in range(40):
        program = Program(seed, LOGIC + SUMS[:4], length=8)
        if bounds(program.inputs[1]) == (0, 15):
            vectors = algebra().evaluate(program.terms, BITS)
            pairs = {
                (bit, tuple(value >> at & 1 for value in column))
                for vector, column in zip(vectors, program.columns, strict=True)
                for at, bit in enumerate(vector)
            }
            assert len(pairs) == len({bit for bit, _ in pairs}) == len({table for _, table in pairs})


@pytest.mark.parametrize("is_linear", [True, False])
def test_a_lookup_is_linear_exactly_if_its_table_is(is_linear):
    pool, algebra = Pool(), Polynomials()
    index, row = pool.input("index", 0, 3), pool.input("row", 0, 15)
    lookup = pool.get(Lookup, index, (0, row, row * 2, row ^ row * 2 if is_linear else row | row * 2))
    expected = row & field(index, 0, 1) * 15 ^ (row & field(index, 1) * 15) * 2
    actual, wanted = algebra.evaluate([lookup, expected], 5)
    assert (actual == wanted) == is_linear


def test_a_pool_grows_with_the_memory_of_its_long_sums():
    """The limit on a run counts terms, and a loop that adds one input after another makes few but long ones."""
    pool, total = Pool(), 0
    for number in range(1000):
        total += pool.input(f"x{number}", 0, 1)
    assert len(pool) > 1000 * 1000 // 2 // 5
