"""The memory map and the registers, for an interpreter and for Unicorn alike."""

from dataclasses import dataclass

from fieldgen.machine.load_store import Register

# One map serves every core, and is a Cortex-M's: code lies low, and RAM where its SRAM does.
OPERANDS, STACK = range(0x2000_0000, 0x2000_8000), range(0x2001_0000, 0x2001_6000)
RETURN_ADDRESS = 0x100  # where no code lies


@dataclass(frozen=True)
class Registers:
    values: dict[Register, int]  # the general ones but for the program counter, and any vector registers
    flags: int  # on ARM they are N, Z, C and V, from bit 3 down
