"""Sums of shifted rows, and every variant of the binary product, whether or not it ever wins the search."""

from functools import reduce
from operator import xor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.kernels.binary.product import Method, multiply
from fieldgen.backends.msp430.kernels.binary.rows import Row, sum_rows
from fieldgen.backends.msp430.kernels.words import Number
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.interpreter import Interpreter
from fieldgen.backends.msp430.search import only
from fieldgen.codegen.field_code import constant_tables
from fieldgen.interface import functions as fn
from fieldgen.plan.interval import Interval
from fieldgen.reference import polynomials

CHIP = CHIPS["msp430"]


def run(write, a, b, words):
    """t, for a kernel with fe_mul_wide's arguments."""
    routine = only(CHIP, fn.MUL_WIDE, write)
    machine = Caller(Interpreter(CHIP, {fn.MUL_WIDE.name: routine}, constant_tables([routine], 16)), "")
    places = [machine.ram.start + 256 * index for index in range(3)]
    for place, value in zip(places, ((1 << 2048) - 1, a, b), strict=True):
        machine.write(place, value.to_bytes(256, "little"))
    machine.call(fn.MUL_WIDE, places, Random(0))
    return int.from_bytes(machine.read(places[0], 2 * words), "little")


rows = st.tuples(st.integers(-100, 200), st.integers(1, 12))


@settings(max_examples=300)
@given(st.lists(rows, min_size=1, max_size=6), st.integers(1, 14), st.integers(1, 8), st.booleans())
def test_any_sum_of_rows(recipe, words, width, from_the_top):
    def write(b):
        source = b.array("a", 12)
        given_rows = [Row.of(source[:length], shift) for shift, length in recipe]
        sum_rows(b, given_rows, b.array("t", words), width, "sum", from_the_top=from_the_top)

    a = Random(words).getrandbits(192)
    expected = reduce(xor, ((a % (1 << 16 * length)) << 100 + shift for shift, length in recipe)) >> 100
    assert run(write, a, 0, words) == expected % (1 << 16 * words)


@pytest.mark.parametrize("bits", [125, 128, 163, 283])
@pytest.mark.parametrize(
    "method",
    [
        Method(),
        Method(width=9),
        Method(tables=2),
        Method(width=None),
        Method(tables=2, width=None),
        Method(1),
        Method(2),
    ],
    ids=str,
)
def test_every_product_is_right(method, bits):
    words = -(-bits // 16)

    def write(b):
        x, y = (Number.of(b.array(name, words), Interval.below(1 << bits)) for name in "ab")
        multiply(b, b.array("t", 2 * words), x, y, method)

    for a, b in ((Random(1).getrandbits(bits), Random(2).getrandbits(bits)), ((1 << bits) - 1, (1 << bits) - 1)):
        assert run(write, a, b, 2 * words) == polynomials.multiply(a, b)
