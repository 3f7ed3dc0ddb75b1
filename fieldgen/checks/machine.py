"""What the checks need from a backend: memory, and a way to call a function."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fieldgen.interface.functions import Function
from fieldgen.support.errors import CheckFailed

# An argument of the kind RNG is 0 for NULL, or else the address of a tape for this function.
RANDOM_SOURCE, FILL = Path(__file__).with_name("random_source.c"), "fg_test_fill"

# The manifest does not count a compiler's own masking, or the clearing of the multiplier. No limit is lower than this.
_MASKED_AROUND_C = 100


@dataclass(frozen=True)
class Outcome:
    """What a machine cannot see is None."""

    returned: int
    cycles: int | None = None
    instructions: int | None = None
    stack: int | None = None  # with the return address
    path: int | None = None  # differs if other instructions ran
    residue: bytes | None = None  # what is left below SP, in scratch registers and in the peripherals
    yield_gap: int | None = None  # the most cycles without a call of the yield hook
    masked: int | None = None  # the most cycles for which it kept interrupts from a caller that had them enabled
    addresses: int | None = None  # differs if other data was touched, where a cache would show that


class Noise(Protocol):
    """What fills all that a call leaves open: a `Random`, or a background of equal bits."""

    def getrandbits(self, count: int, /) -> int: ...

    def randbytes(self, count: int, /) -> bytes: ...

    def randrange(self, stop: int, /) -> int: ...


class Machine(Protocol):
    ram: range  # free for operands
    int_bits: int
    size_max: int  # the argument that stands for SIZE_MAX

    def read(self, address: int, length: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...

    def call(
        self, function: Function, arguments: Sequence[int], noise: Noise, buffers: Sequence[range] | None = None
    ) -> Outcome:
        """Whatever the calling convention leaves open is filled from `noise`. May raise MachineFault.

        If `buffers` are given, touching the rest of `ram` is a fault, on machines that can tell.
        """


def require_masked_within(outcome: Outcome, stated: int | None, *, is_exact: bool = False) -> None:
    """Holds a run to the manifest's longest masking, which `is_exact` if it counts all that the function masks."""
    if stated is not None and (outcome.masked or 0) > (stated if is_exact else max(stated, _MASKED_AROUND_C)):
        raise CheckFailed(f"it masks interrupts for {outcome.masked} cycles, and the manifest says {stated} at most")


def trace_difference(first: Outcome, second: Outcome) -> str | None:
    """What tells two runs apart, which nothing may if they differ only in their secrets."""
    if (first.path, first.cycles) != (second.path, second.cycles):
        return "not constant-time: other instructions run"
    if first.addresses != second.addresses:
        return "not constant-time: other addresses are touched"
    if first.residue != second.residue:
        return "secrets are left behind: the stack or registers end up different"
    return None


def fill_for(machine: Machine, tape: int, address_of_fill: int) -> int:
    """An empty tape stands for a source that was never set up, whose function is NULL."""
    return address_of_fill if any(machine.read(tape, 2)) else 0
