"""What both ways of running ARM code offer: the interpreter and Unicorn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fieldgen.backends.arm.chip import Chip
from fieldgen.machine.load_store import Register

# One map serves every core, and is a Cortex-M's: code lies low, and RAM where its SRAM does.
OPERANDS, STACK = range(0x2000_0000, 0x2000_8000), range(0x2001_0000, 0x2001_6000)
RETURN_ADDRESS = 0x100  # where no code lies


@dataclass(frozen=True)
class Registers:
    values: dict[Register, int]  # r0 to lr, and the chip's d or wr registers
    flags: int  # N, Z, C and V, from bit 3 down


@dataclass(frozen=True)
class Run:
    """What one run did, from its first instruction through its return."""

    registers: Registers
    cycles: int | None
    instructions: int
    lowest_stack_pointer: int
    path: int  # a hash of the instructions' addresses in order, and of how early each product could finish
    addresses: int | None = None  # the same for the data that was read and written
    yield_gap: int | None = None  # in cycles where there are any, or else in instructions


class Cpu(Protocol):
    chip: Chip

    def read(self, address: int, length: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...

    def run(self, symbol: str, registers: Registers, buffers: Sequence[range] | None = None) -> Run:
        """Until it returns to the address in lr, in the state that bit 0 of that names. May raise MachineFault.

        `buffers` are the operands' memory that may be touched. Only Unicorn holds code to them.
        """
