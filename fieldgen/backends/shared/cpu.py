"""What every way of running code offers, be it an interpreter or a simulator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

C = TypeVar("C")  # a back end's record of a chip
G = TypeVar("G")  # its record of the registers
Values = dict[Any, int]  # the usual such record: by the registers of its `Convention`, and by any others


@dataclass(frozen=True)
class Run(Generic[G]):
    """What one run did, from its first instruction through its return.

    What a CPU cannot see is None. Runs compare equal without the fields that only some CPUs of a chip can see.
    """

    registers: G
    cycles: int | None
    instructions: int
    lowest_stack_pointer: int
    path: int  # a hash of the instructions' addresses in order, and of how early each product could finish
    yield_gap: int | None = None  # the most cycles without a call of the hook, or instructions if there are no cycles
    masked: int | None = field(default=None, compare=False)  # the most cycles for which interrupts were masked
    addresses: int | None = field(default=None, compare=False)  # a hash of the addresses of the data
    peripherals: bytes = field(default=b"", compare=False)  # what the multiplier and the like hold at the end


class Cpu(Protocol[C, G]):
    chip: C

    def read(self, address: int, length: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...

    def run(self, symbol: str, registers: G, buffers: Sequence[range] | None = None) -> Run[G]:
        """Starts at `symbol`, and stops at the memory map's return address. May raise MachineFault.

        `buffers` are the operands' memory that may be touched. Only the simulators in C hold code to them.
        """
