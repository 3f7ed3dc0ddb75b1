"""Thumb's instructions of 16 bits. They are used only in adjacent pairs, so no wide one ever lies across two words."""

from collections.abc import Sequence
from functools import lru_cache

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.isa import SP
from fieldgen.machine.load_store import COMMENT, WORD_BYTES, Address, Instruction, Register

_LOW = isa.R[:8]
_WITH_BASE = {isa.STR: (0x6000, 4), isa.LDR: (0x6800, 4), isa.STRB: (0x7000, 1), isa.LDRB: (0x7800, 1)}  # and the unit
_IN_FRAME = {isa.STR: 0x9000, isa.LDR: 0x9800}
_WITH_CARRY = {isa.ADCS: 0x4140, isa.SBCS: 0x4180}


def narrowed(code: Sequence[Instruction], chip: Chip) -> dict[int, int]:
    """The halfword of each step that is to be narrow, by its index."""
    found: dict[int, int] = {}
    waiting: dict[int, int] = {}
    for index, step in enumerate(code if chip.is_thumb else ()):
        if step.operation is isa.BX:  # It is always narrow, and ends the routine.
            found |= waiting
        if step.operation is not COMMENT:
            halfword = _halfword(step)
            waiting = {} if halfword is None else waiting | {index: halfword}
        if len(waiting) == 2:
            found |= waiting
            waiting = {}
    return found


@lru_cache(maxsize=1 << 14)
def _halfword(step: Instruction) -> int | None:
    match step:
        case isa.LDR | isa.STR as access, (word, Address(isa.SP, int(offset), False)) if word in _LOW:
            return _scaled(_IN_FRAME[access] | word.number << 8, offset, WORD_BYTES, 8)
        case access, (word, Address(base, int(offset), False)) if access in _WITH_BASE and {word, base} <= {*_LOW}:
            opcode, unit = _WITH_BASE[access]
            return _scaled(opcode | base.number << 3 | word.number, offset, unit, 5, at=6)
        case isa.MOV, (target, Register() as source):
            return 0x4600 | _any_two(target, source)
        case isa.ADD | isa.SUB as move, (isa.SP, isa.SP, int(distance)):
            return _scaled(0xB000 if move is isa.ADD else 0xB080, distance, WORD_BYTES, 7)
        case isa.ADD, (target, isa.SP, int(offset)) if target in _LOW:
            return _scaled(0xA800 | target.number << 8, offset, WORD_BYTES, 8)
        case isa.ADD, (target, first, Register() as second) if target == first and SP not in (first, second):
            return 0x4400 | _any_two(target, second)
        case isa.ADDS | isa.SUBS as chain, (target, first, int(number)) if target == first and target in _LOW:
            opcode = (0x3000 if chain is isa.ADDS else 0x3800) | target.number << 8
            return (
                _scaled(opcode, number, 1, 8) if number >= 8 else None
            )  # Below 8, gas and clang pick different forms.
        case isa.ADDS | isa.SUBS as chain, (target, first, second) if all(x in _LOW for x in (target, first, second)):
            return int(
                (0x1800 if chain is isa.ADDS else 0x1A00) | second.number << 6 | first.number << 3 | target.number
            )
        case chain, (target, first, second) if chain in _WITH_CARRY and target == first and target in _LOW:
            return _WITH_CARRY[chain] | second.number << 3 | target.number if second in _LOW else None
    return None


def _scaled(opcode: int, number: int, unit: int, bits: int, at: int = 0) -> int | None:
    return opcode | number // unit << at if number in range(0, unit << bits, unit) else None


def _any_two(target: Register, source: Register) -> int:
    return target.number >> 3 << 7 | source.number << 3 | target.number & 7
