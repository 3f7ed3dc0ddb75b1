"""MPY32's mode bits, which other code may have set: fractional, saturating and delayed writes.

An interrupt handler may set them, so every critical section starts by clearing them. The caller's are saved and
restored with its registers, and so not by a bare routine.
"""

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Instruction, word_of
from fieldgen.backends.msp430.multiplier import CONTROL, absolute


def clear_modes(chip: Chip) -> list[Instruction]:
    return [Instruction(isa.MOV, isa.constant(0), absolute(chip, CONTROL))] if chip.clears_modes else []


def save_and_restore_modes(chip: Chip) -> tuple[list[Instruction], list[Instruction]]:
    """Each is one access, so it needs no masking."""
    if not chip.clears_modes:
        return [], []
    control = absolute(chip, CONTROL)
    return [Instruction(isa.PUSH, control)], [Instruction(isa.MOV, isa.next_at(isa.SP), control)]


def changes_modes(code: list[Instruction]) -> bool:
    return any(word_of(instruction.destination) is CONTROL for instruction in code)
