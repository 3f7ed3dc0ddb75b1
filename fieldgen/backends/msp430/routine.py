"""A finished routine."""

from dataclasses import dataclass

from fieldgen.backends.msp430.isa import Instruction, Symbol
from fieldgen.backends.msp430.timing import size
from fieldgen.interface import Function
from fieldgen.plan.program import Constant


@dataclass(frozen=True)
class Routine:
    function: Function
    method: str
    code: list[Instruction]
    frame: int  # its own stack, with the return address
    constants: tuple[Constant, ...] = ()
    rivals: tuple[tuple[str, int], ...] = ()  # the methods that were tried, with their cycles

    @property
    def size(self) -> int:
        return sum(map(size, self.code))

    @property
    def symbols(self) -> list[str]:
        """The routines and constants that it refers to."""
        return [instruction.source.name for instruction in self.code if isinstance(instruction.source, Symbol)]
