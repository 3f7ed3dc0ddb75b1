"""A finished routine."""

from dataclasses import dataclass

from fieldgen.backends.msp430.isa import Instruction, Memory, Symbol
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
        """The routines that it calls, and the constants that it reads or passes."""
        operands = (operand for instruction in self.code for operand in (instruction.source, instruction.destination))
        named = (operand.table if isinstance(operand, Memory) else operand for operand in operands)
        return [operand.name for operand in named if isinstance(operand, Symbol)]
