"""What every way of running MSP430 code offers: the interpreter, the native simulator and mspsim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.shared import cpu


@dataclass(frozen=True)
class MemoryMap:
    operands: range
    stack: range
    code: range
    return_address: int  # a run ends when the program counter gets here


# One map serves every part. It starts above all peripherals, and above the F1611's mirror of its RAM.
OPERANDS, STACK, CODE, RETURN_ADDRESS = range(0xA00, 0x1100), range(0x1100, 0x2400), range(0x2400, 0xFFC0), 0xFFC0
_SMALL = MemoryMap(OPERANDS, STACK, CODE, RETURN_ADDRESS)
_DEEP = MemoryMap(OPERANDS, range(STACK.start, 0x3200), range(0x3200, CODE.stop), RETURN_ADDRESS)
# All above 64 KiB, and each across a multiple of it, where 16-bit arithmetic on a pointer would go wrong.
_LARGE = MemoryMap(range(0x1FFE0, 0x206E0), range(0x2DC40, 0x30040), range(0x3FF00, 0xF0000), 0xF0000)
_WIDE = MemoryMap(range(OPERANDS.start, 0x7800), range(0x7800, 0x8000), range(0x8000, CODE.stop), RETURN_ADDRESS)
_LARGE_WIDE = MemoryMap(range(0x1FFE0, 0x4F840), range(0x4F840, 0x50040), range(0x5FF00, 0xF0000), 0xF0000)


def memory_map(chip: Chip, *, is_deep: bool = False, is_wide: bool = False) -> MemoryMap:
    """A pairing or a long curve needs a deep stack, and a cipher wide operands. Either leaves less for code."""
    if is_wide:
        return _LARGE_WIDE if chip.abi.is_large else _WIDE
    return _LARGE if chip.abi.is_large else _DEEP if is_deep else _SMALL


Run = cpu.Run[Sequence[int]]  # with r0 to r15; the r0 that a run is given is ignored


class Cpu(cpu.Cpu[Chip, Sequence[int]], Protocol):
    memory_map: MemoryMap
    modes: int  # MPY32's mode bits, between runs
