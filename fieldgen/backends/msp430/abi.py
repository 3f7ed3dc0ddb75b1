"""Calling conventions: the EABI's (SLAA534A) in both memory models, and mspgcc's (SLAA664)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from fieldgen.backends.msp430.isa import REGISTERS, Register
from fieldgen.interface.functions import Kind

FROM_STACK = REGISTERS[11]  # a fifth word is passed on the stack, and a routine fetches it into this register


@dataclass(frozen=True)
class Abi:
    title: str
    arguments: tuple[Register, ...]
    preserved: tuple[Register, ...]  # from the highest down, so that any first few make one PUSHM
    pointer_bytes: int = 2  # in memory; so has a return address, a saved register and a size_t

    @property
    def result(self) -> Register:
        return self.arguments[0]

    @property
    def is_large(self) -> bool:
        return self.pointer_bytes > 2

    @property
    def register_bits(self) -> int:
        """Those that a caller may have set."""
        return 20 if self.is_large else 16

    @cached_property
    def registers(self) -> tuple[Register, ...]:
        """All general ones, those that cost nothing to use first."""
        return tuple(dict.fromkeys((*self.arguments, FROM_STACK, *self.preserved)))

    @property
    def scratch(self) -> tuple[Register, ...]:
        return self.registers[: -len(self.preserved)]

    def argument_registers(self, kinds: Iterable[Kind]) -> list[list[Register]]:
        """The registers of each parameter. The low word of a long number is in the lower one, and comes first."""
        free = iter(self.registers)
        parts = ([next(free) for _ in range(2 if kind is Kind.UINT32 else 1)] for kind in kinds)
        return [sorted(registers, key=REGISTERS.index) for registers in parts]

    def word_registers(self, kinds: Iterable[Kind]) -> list[Register]:
        return [register for parts in self.argument_registers(kinds) for register in parts]

    def pointer_registers(self, kinds: Iterable[Kind]) -> list[Register]:
        kinds = list(kinds)
        return [parts[0] for kind, parts in zip(kinds, self.argument_registers(kinds), strict=True) if kind.is_pointer]


EABI = Abi("the EABI's small memory model", tuple(REGISTERS[12:16]), tuple(REGISTERS[10:3:-1]))
LARGE_EABI = replace(EABI, title="the EABI's large memory model", pointer_bytes=4)
MSPGCC = Abi("the calling convention of mspgcc 3 and 4", tuple(REGISTERS[15:11:-1]), tuple(REGISTERS[11:3:-1]))
