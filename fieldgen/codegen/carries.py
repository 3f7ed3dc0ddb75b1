"""Carries on a core with one carry flag.

A carry stays in the flag if nothing overwrites it before its use. Otherwise it is saved to a register as a mask, and
put back when it is needed. So carry chains may cross, and any step may stand inside one.
"""

from abc import abstractmethod
from dataclasses import dataclass

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.field_code import C
from fieldgen.codegen.processor import Op, Processor
from fieldgen.codegen.values import Carry, Operand, Value, Word
from fieldgen.machine.load_store import LABEL, Instruction, Operation

_CARRY_IN = Operation("carry in", "")  # names the carry that the next step reads


@dataclass(frozen=True)
class _FromStep(Carry):
    position: int


class FlagProcessor(Processor[C]):
    @abstractmethod
    def chain_step(self, b: Builder, op: Op, result: Value, x: Word, y: Operand, *, reads_carry: bool) -> None:
        """The last step that it emits is the sum or the difference, with `result` as its first operand."""

    @abstractmethod
    def setting_carry(self, operation: Operation) -> Operation:
        """The form of such a step that sets the flag."""

    @abstractmethod
    def save_carry(self, mask: Value, anything: Value) -> list[Instruction]:
        """Makes the mask 0 if the flag is set and all ones if it is not, and leaves the flag as it is."""

    @abstractmethod
    def restore_carry(self, mask: Value) -> list[Instruction]: ...

    def with_carry(self, b: Builder, op: Op, x: Word, y: Operand, carry: Carry | None) -> tuple[Value, Carry]:
        self.chain_step(b, op, result := Value(), x, y, reads_carry=carry is not None)
        if carry:
            b.steps.insert(-1, Instruction(_CARRY_IN, (carry,)))
        return result, _FromStep(len(b.steps) - 1)

    def before_allocation(self, steps: list[Instruction]) -> list[Instruction]:
        steps = list(steps)
        for source in [step.operands[0].position for step in steps if step.operation is _CARRY_IN]:
            steps[source] = steps[source]._replace(operation=self.setting_carry(steps[source].operation))
        lost = _lost_carries(steps)
        masks = {source: Value() for source in lost.values()}
        placed: list[Instruction] = []
        for position, step in enumerate(steps):
            if position in lost:
                placed += self.restore_carry(masks[lost[position]])
            elif step.operation is not _CARRY_IN:
                placed.append(step)
            if position in masks:
                placed += self.save_carry(masks[position], step.operands[0])
        return placed


def _lost_carries(steps: list[Instruction]) -> dict[int, int]:
    """Where a carry is wanted but is no longer in the flag, with the position of the step that gave it."""
    lost: dict[int, int] = {}
    in_flag = None
    for position, (operation, operands) in enumerate(steps):
        if operation is _CARRY_IN and operands[0].position != in_flag:
            in_flag = lost[position] = operands[0].position
        elif operation.sets_flags or operation is LABEL:
            in_flag = position
    return lost
