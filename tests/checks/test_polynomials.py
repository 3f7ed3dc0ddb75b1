"""The binary reference, held against SymPy and against the laws that define its functions."""

from functools import reduce
from operator import xor
from random import Random

import pytest
from sympy import GF, Poly, Symbol

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import RETURNED
from fieldgen.interface.storage import BinaryStorage
from fieldgen.reference.fields import expect, result
from fieldgen.reference.polynomials import conjugates, invert, multiply, remainder

MODULUS = 1 << 47 | 1 << 42 | 1
FIELD = BinaryStorage(MODULUS, element_bytes=6, bound=1 << 47)
ELEMENTS = [Random(seed).getrandbits(47) for seed in range(12)]


def as_poly(value):
    return Poly([int(bit) for bit in f"{value:b}"], Symbol("z"), domain=GF(2))


@pytest.mark.parametrize("modulus", [MODULUS, 1 << 47 | 1 << 5 | 1])
def test_products_and_inverses_agree_with_sympy(modulus):
    for a, b in zip(ELEMENTS, reversed(ELEMENTS), strict=True):
        assert as_poly(remainder(multiply(a, b), modulus)) == (as_poly(a) * as_poly(b)).rem(as_poly(modulus))
        assert as_poly(invert(a, modulus)) == as_poly(a).invert(as_poly(modulus))
    assert (invert(0, modulus), invert(1, modulus)) == (0, 1)


def test_traces_roots_and_half_traces_meet_their_definitions():
    traces = [expect(FIELD, fn.TRACE, a)[RETURNED] for a in ELEMENTS]
    assert set(traces) == {0, 1}
    for a, trace in zip(ELEMENTS, traces, strict=True):
        assert trace == reduce(xor, conjugates(a, MODULUS))
        assert [expect(FIELD, fn.BINARY_SQRT, a)["r"].matches(r) for r in conjugates(a, MODULUS)[-2:]] == [False, True]
        half = result(FIELD, fn.HALF_TRACE, a)
        assert result(FIELD, fn.SQR, half) ^ half == a ^ trace
