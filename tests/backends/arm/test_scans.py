"""The Cortex-M4's table scans, in every shape that a comb or a window can have."""

from random import Random

import pytest

from fieldgen.backends.arm.chip import CORTEX_M4
from fieldgen.backends.arm.runtime import ArmRuntime
from fieldgen.backends.arm.selection import Arm
from fieldgen.plan.curves.kernels import Scan, coefficients
from tests.codegen.processors import Runner
from tests.support import GOALS


def in_bytes(words):
    return bytearray(b"".join(word.to_bytes(4, "little") for word in words))


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("of_coefficients", [False, True])
@pytest.mark.parametrize("entries", [2, 4, 8, 16, 32, 64, 128])
def test_a_scan_fetches_each_entry(entries, of_coefficients, goal):
    random = Random(entries)
    for words in (2, 14, 15, 16) if entries < 64 else (3,):
        rows = [[random.getrandbits(32) for _ in range(words)] for _ in range(entries)]
        stored = [coefficients(column, 32) for column in zip(*rows, strict=True)] if of_coefficients else rows
        table = in_bytes(word for run in stored for word in run)
        routine = ArmRuntime(CORTEX_M4, goal).scan(Scan(entries, words, of_coefficients=of_coefficients))
        run = Runner(Arm(CORTEX_M4), routine)
        assert [run(bytearray(4 * words), table, index)[0] for index in range(entries)] == [*map(in_bytes, rows)]
