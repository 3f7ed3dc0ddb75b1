"""A finished routine."""

from dataclasses import dataclass

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import WORD_BYTES, Instruction
from fieldgen.plan.program import Constant


@dataclass(frozen=True)
class Routine:
    chip: Chip
    function: Function
    method: str
    code: list[Instruction]
    constants: tuple[Constant, ...] = ()
    rivals: tuple[tuple[str, int], ...] = ()  # the methods that were tried, with their costs

    @property
    def size(self) -> int:
        pool_bytes = WORD_BYTES * len(isa.pool(self.code, self.chip))
        return sum(isa.code_bytes(step.operation, self.chip) for step in self.code) + pool_bytes

    @property
    def symbols(self) -> list[str]:
        return [step.operands[-1] for step in self.code if step.operation in (isa.BL, isa.ADDRESS_OF)]
