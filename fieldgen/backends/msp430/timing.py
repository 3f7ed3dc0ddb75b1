"""What instructions cost (SLAU049F tables 3-14 to 3-16, SLAU445I tables 4-8 to 4-10 and 4-19)."""

from collections.abc import Iterable

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.isa import BIT, CMP, MOV, PC, Format, Immediate, Instruction, Mode, Operand, Register
from fieldgen.backends.msp430.parts import Core

# The cycle of an instruction in which its source is read. With a register destination, that is also its length.
SOURCE_CYCLES = {
    Mode.REGISTER: 1,
    Mode.GENERATED: 1,
    Mode.IMMEDIATE: 2,
    Mode.INDIRECT: 2,
    Mode.INCREMENT: 2,
    Mode.INDEXED: 3,
    Mode.ABSOLUTE: 3,
}
_DOUBLE, _CLASSIC = Format.DOUBLE, Core.CLASSIC  # since Python is slow to look up an enum's member
_MEMORY_DESTINATION = 3
_SHORTER_ON_EXTENDED_CORES = (MOV, BIT, CMP)
_RETURN = {Core.CLASSIC: 3, Core.CPUX: 3, Core.CPUXV2: 4}
_CALL_IMMEDIATE = {Core.CLASSIC: 5, Core.CPUX: 4, Core.CPUXV2: 4}
_FAR_CALL_OR_RETURN = {Core.CPUX: 4, Core.CPUXV2: 5}
_PUSH_REGISTER = 3
_PUSH_ABSOLUTE = {Core.CLASSIC: 5, Core.CPUX: 4, Core.CPUXV2: 4}
_JUMP = 2
_EXTRA_WORD = (Mode.IMMEDIATE, Mode.INDEXED, Mode.ABSOLUTE)


def cycles(instruction: Instruction, core: Core) -> int:
    operation, source, destination = instruction.operation, instruction.source, instruction.destination
    in_register = type(destination) is Register
    if operation.format is _DOUBLE and source is not None:
        if in_register:
            return _RETURN[core] if destination is PC else SOURCE_CYCLES[source.mode]
        saving = core is not _CLASSIC and operation in _SHORTER_ON_EXTENDED_CORES
        return SOURCE_CYCLES[source.mode] + _MEMORY_DESTINATION - saving
    match operation.format:
        case Format.ADDRESS if destination is PC:
            return _FAR_CALL_OR_RETURN[core]
        case Format.ADDRESS if source is not None:
            if not in_register:
                return 4
            if source.mode in (Mode.GENERATED, Mode.IMMEDIATE):
                return 2 if operation is isa.MOVA else 3
            return 1 if source.mode is Mode.REGISTER else SOURCE_CYCLES[source.mode] + 1
        case Format.SINGLE:
            return 1 if in_register else 1 + _MEMORY_DESTINATION
        case Format.STACK if operation is isa.CALLA:
            return _FAR_CALL_OR_RETURN[core]
        case Format.STACK if source is not None and source.mode is Mode.ABSOLUTE:
            return _PUSH_ABSOLUTE[core]
        case Format.STACK:
            return _CALL_IMMEDIATE[core] if operation is isa.CALL else _PUSH_REGISTER
        case Format.MULTIPLE if isinstance(source, Immediate):
            return 2 + source.value * (1 if operation.bits == isa.WORD_BITS else 2)
        case Format.JUMP:
            return _JUMP
    return 0


def total_cycles(code: Iterable[Instruction], core: Core) -> int:
    """Counting each instruction once."""
    return sum(cycles(instruction, core) for instruction in code)


def size(instruction: Instruction) -> int:
    """In bytes."""
    match instruction.operation.format:
        case Format.LABEL:
            return 0
        case Format.MULTIPLE:
            return 2
        case Format.ADDRESS if isinstance(instruction.source, Immediate):
            return 4
    return 2 + 2 * _has_extra_word(instruction.source) + 2 * _has_extra_word(instruction.destination)


def _has_extra_word(operand: Operand | None) -> bool:
    return operand is not None and operand.mode in _EXTRA_WORD
