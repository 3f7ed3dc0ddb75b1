"""The Cortex-M4's table scans, in every shape that a comb or a window can have."""

from random import Random

import pytest

from fieldgen.backends.arm.chip import CORTEX_M4
from fieldgen.backends.arm.runtime import ArmRuntime
from fieldgen.backends.arm.selection import Arm
from fieldgen.plan.curves.kernels import Preparation, Scan, coefficients
from tests.codegen.processors import Runner
from tests.support import GOALS


def in_bytes(words):
    return bytearray(b"".join(word.to_bytes(4, "little") for word in words))


def runner(shape, goal):
    return Runner(Arm(CORTEX_M4), ArmRuntime(CORTEX_M4, goal).scan(shape))


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("entries", [2, 4, 8, 16, 32, 64, 128])
def test_a_scan_of_a_comb_fetches_each_entry(entries, goal):
    random = Random(entries)
    for words in (14, 15, 16) if entries < 64 else (3,):
        rows = [[random.getrandbits(32) for _ in range(words)] for _ in range(entries)]
        table = in_bytes(word for column in zip(*rows, strict=True) for word in coefficients(column, 32))
        scan = runner(Scan(entries, words, of_coefficients=True, by_words=True), goal)
        assert [scan(bytearray(4 * words), table, index)[0] for index in range(entries)] == [*map(in_bytes, rows)]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("entries", [1, 2, 4, 8, 16])
def test_a_scan_of_a_prepared_table_fetches_each_entry(entries, goal):
    random = Random(entries)
    for words in (2, 15, 16, 60):
        rows = [random.randbytes(4 * words) for _ in range(entries)]
        (table,) = runner(Preparation(entries, words), goal)(bytearray(b"".join(rows)))
        scan = runner(Scan(entries, words, of_coefficients=True), goal)
        assert [scan(bytearray(4 * words), bytearray(table), index)[0] for index in range(entries)] == rows
