"""avr-gcc's calling convention."""

from collections.abc import Iterable

from fieldgen.interface.functions import Kind

PRESERVED = (*range(2, 18), 28, 29)
SCRATCH = (0, *range(18, 28), 30, 31)
ZERO = 1  # holds 0 wherever C runs
RESULT = 24
ARGUMENTS = tuple(range(24, 7, -2))  # the pairs, in turn

DESCRIPTION = (
    "The assembly is for avr-gcc's calling convention. Arguments start at r25:r24 and go down, and the result is in "
    "r25:r24. r2 to r17, r28 and r29 are preserved, and r1 is zero on return."
)


def argument_registers(kinds: Iterable[Kind]) -> list[range]:
    """For each argument, lowest byte first."""
    found, end = [], RESULT + 2
    for kind in kinds:
        size = 4 if kind in (Kind.UINT32, Kind.ROM) else 2
        found.append(range(end - size, end))
        end -= size
    assert end >= ARGUMENTS[-1], "no argument goes on the stack"
    return found
