"""A step is an instruction whose operands may still be values, or a request to the register allocator."""

from collections.abc import Callable, Iterator
from typing import Any

from fieldgen.codegen.values import Part, Value
from fieldgen.machine.load_store import Address, Instruction, Operation, Shifted

COPY = Operation("copy", "wr")  # costs nothing if it is the source's last use
FETCH = Operation("fetch", "*")  # loads these memory operands together, into rising registers
BEFORE_STORE = Operation("before store", "")  # these memory operands are about to be overwritten
RETURN = Operation("return", "r")


def mentions(step: Instruction) -> Iterator[tuple[Value, str]]:
    """Each value, and whether it is read, written or modified: r, w or m."""
    form = "r" * len(step.operands) if step.operation is FETCH else step.operation.form.lower()
    for kind, operand in zip(form, step.operands, strict=False):
        if isinstance(operand, Address):
            parts = [(operand.base, "m" if operand.advances else "r"), (operand.offset, "r")]
        else:
            parts = [(operand, kind if kind in "wm" else "r")]
        for part, role in parts:
            if type(part) is Value:
                yield part, role
            elif isinstance(part, Shifted):
                yield part.register, role
            elif isinstance(part, Part):
                yield part.whole, role


def substituted(step: Instruction, replacement: Callable[[Value], Any]) -> Instruction:
    def replaced(operand: Any) -> Any:
        match operand:
            case Value():
                return replacement(operand)
            case Shifted(inner, kind, amount):
                return Shifted(replaced(inner), kind, amount)
            case Address(base, offset, advances):
                return Address(replaced(base), replaced(offset), advances)
            case Part():
                return operand.within(replacement(operand.whole))
        return operand

    return Instruction(step.operation, tuple(map(replaced, step.operands)))
