"""A finished routine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from fieldgen.codegen.field_code import C
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import Instruction, Register
from fieldgen.plan.program import Constant


@dataclass(frozen=True)
class Routine(Generic[C]):
    chip: C
    function: Function
    method: str
    code: list[Instruction]
    size: int  # in bytes
    constants: tuple[Constant, ...] = ()
    rivals: tuple[tuple[str, int], ...] = ()  # the methods that were tried, with their costs
    accumulator: Sequence[Register] = ()  # in which a bare routine of its field takes an element and leaves one

    @property
    def symbols(self) -> list[str]:
        return [step.operands[-1] for step in self.code if step.operation.form.endswith(("S", "="))]
