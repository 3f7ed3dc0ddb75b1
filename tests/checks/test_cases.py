from itertools import islice
from random import Random

import pytest

from fieldgen.checks.cases import Cases
from fieldgen.interface import functions as fn
from fieldgen.interface.storage import BinaryStorage, PrimeStorage

P = 2**256 - 2**32 - 977
STORAGES = [
    PrimeStorage(P, element_bytes=32, bound=2**256, radix_bits=0),
    PrimeStorage(2**31 - 1, element_bytes=4, bound=2**31 - 1, radix_bits=32),
    PrimeStorage(2**61 - 1, element_bytes=8, bound=2**62 - 2, radix_bits=64),
    BinaryStorage(0x80000009, element_bytes=4, bound=2**31),
]


@pytest.mark.parametrize("storage", STORAGES)
def test_operands_keep_the_contract(storage):
    for function in storage.functions:
        cases = Cases(storage, function, Random(0))
        for inputs in (*cases.edges(), *cases.ripples(), *islice(cases.drawn(), 90)):
            kinds = {name: function.parameters[name] for name in inputs}
            assert all(0 <= inputs[name] < storage.limit(kind) for name, kind in kinds.items() if kind.is_pointer)


@pytest.mark.parametrize("function", [fn.MUL, fn.SQR])
def test_drawn_products_reach_a_second_overflow_that_uniform_ones_never_would(function):
    def overflows_twice(product):
        for _ in range(2):
            product = product % 2**256 + (product >> 256) * (2**256 - P)
        return product >= 2**256

    drawn = islice(Cases(STORAGES[0], function, Random(0)).drawn(), 300)
    assert any(overflows_twice(inputs["a"] * inputs.get("b", inputs["a"])) for inputs in drawn)
