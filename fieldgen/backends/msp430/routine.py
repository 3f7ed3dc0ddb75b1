"""A finished routine."""

from dataclasses import dataclass

from fieldgen.backends.msp430.isa import Instruction, Symbol
from fieldgen.backends.msp430.timing import size
from fieldgen.interface.functions import Function
from fieldgen.plan.program import Constant, Program


@dataclass(frozen=True)
class Routine:
    function: Function
    method: str
    code: list[Instruction]
    constants: tuple[Constant, ...] = ()
    rivals: tuple[tuple[str, int], ...] = ()  # the methods that were tried, with their cycles
    program: Program | None = None

    @property
    def size(self) -> int:
        return sum(map(size, self.code))

    @property
    def symbols(self) -> list[str]:
        """The routines that it calls, and the constants that it passes."""
        return [instruction.source.name for instruction in self.code if isinstance(instruction.source, Symbol)]
