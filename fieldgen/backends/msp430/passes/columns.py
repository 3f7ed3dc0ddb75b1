"""Finds the columns of finished code: the runs of instructions through which the multiplier must be left alone."""

from collections.abc import Iterator

from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.isa import Format, Instruction, word_of
from fieldgen.backends.msp430.passes.scheduling import uses_multiplier

# What the multiplier holds, as bits.
_OPERAND, _RESULT = 1, 2
# For a write to each port, what it overwrites and what it reads. The others complete an operand.
_WRITES = {
    **{ports[0]: (_OPERAND, 0) for ports in multiplier.MULTIPLY.values()},
    **{ports[0]: (_OPERAND, _RESULT) for ports in multiplier.ACCUMULATE.values()},
    **{ports[0]: (_RESULT, _OPERAND) for ports in multiplier.START.values()},
}


def columns_of(code: list[Instruction]) -> Iterator[range]:
    """The shortest runs of instructions before and after which the multiplier holds nothing of use."""
    needed, start = _needed(code), None
    for index, instruction in enumerate(code):
        if start is None and uses_multiplier(instruction):
            start = index
        assert start is not None or not needed[index], "a jump leads into a column"
        if start is not None and not needed[index + 1]:
            yield range(start, index + 1)
            start = None


def _needed(code: list[Instruction]) -> list[int]:
    """A liveness analysis: what the multiplier must hold at each program point."""
    labels = isa.label_places(code)
    needed, before = [0] * (len(code) + 1), None
    while needed != before:
        before = list(needed)
        for index, instruction in reversed(list(enumerate(code))):
            later = 0 if instruction.operation is isa.JMP else needed[index + 1]
            if instruction.operation.format is Format.JUMP:
                later |= needed[labels[instruction.source]]
            if (port := word_of(instruction.destination)) and port.buffer is multiplier.PORTS:
                replaced, used = _WRITES.get(port, (0, _OPERAND))
                later = later & ~replaced | used
            needed[index] = later | _RESULT if word_of(instruction.source) in multiplier.RESULT_INDEX else later
    return needed
