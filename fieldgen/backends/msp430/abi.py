"""The MSP430 EABI's calling convention (SLAA534A), in the small memory model."""

from collections.abc import Iterable

from fieldgen.backends.msp430.isa import REGISTERS, Register
from fieldgen.interface import Kind

ARGUMENTS = REGISTERS[12:16]
FROM_STACK = REGISTERS[11]  # a fifth word is passed on the stack, and a routine fetches it into this register
RESULT = REGISTERS[12]
SCRATCH = [*ARGUMENTS, FROM_STACK]
PRESERVED = REGISTERS[10:3:-1]  # from r10 down, so that any first few make one PUSHM
RETURN_ADDRESS_BYTES = 2


def argument_registers(kinds: Iterable[Kind]) -> list[list[Register]]:
    """The registers of each parameter, low word first."""
    free = iter(SCRATCH)
    return [[next(free) for _ in range(2 if kind is Kind.UINT32 else 1)] for kind in kinds]
