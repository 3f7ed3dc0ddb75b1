"""Wraps a routine's body: saved registers and mode bits, masked interrupts and the stack frame."""

from collections.abc import Sequence

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import SP, Buffer, Immediate, Instruction, Phase, Register, pop
from fieldgen.backends.msp430.passes.masking import with_masking
from fieldgen.backends.msp430.passes.modes import clear_modes, save_and_restore_modes
from fieldgen.backends.msp430.passes.scheduling import uses_multiplier
from fieldgen.backends.msp430.passes.widening import move_stack
from fieldgen.backends.msp430.timing import total_cycles


def frame_bytes(code: list[Instruction], frame: Buffer) -> int:
    stores = ((isa.word_of(i.destination), 4 if i.operation is isa.MOVA else 2) for i in code)
    return max((2 * word.index + size for word, size in stores if word and word.buffer is frame), default=0)


def to_save(code: list[Instruction], chip: Chip, *more: Register) -> Sequence[Register]:
    """The preserved registers down to the last that is written."""
    written = {*more, *(register for instruction in code for register in instruction.registers_written())}
    preserved = chip.abi.preserved
    return preserved[: max((count for count, register in enumerate(preserved, 1) if register in written), default=0)]


def enclose(
    body: list[Instruction],
    chip: Chip,
    frame_size: int,
    *,
    fetches_fifth: bool = False,
    saved: Sequence[Register] | None = None,
    restores_modes: bool = False,
) -> list[Instruction]:
    """A body that multiplies gets the multiplier's mode bits restored. One whose callees change them must ask."""
    abi = chip.abi
    if saved is None:
        saved = to_save(body, chip, FROM_STACK) if fetches_fifth else to_save(body, chip)
    entry, leave = save_and_restore(chip, saved)
    if fetches_fifth and FROM_STACK in abi.preserved:
        entry.append(_fetch_fifth(chip, len(saved)))
    elif fetches_fifth:
        entry.insert(0, _fetch_fifth(chip, 0))
    multiplies = any(map(uses_multiplier, body))
    if multiplies or restores_modes:
        save, restore = save_and_restore_modes(chip)
        entry, leave = entry + save, restore + leave
    if multiplies:
        body = with_masking(body, chip) if chip.masks_interrupts else [*clear_modes(chip), *body]
    entry += move_stack(-frame_size, abi)
    leave = [*move_stack(frame_size, abi), *leave, isa.ret(far=abi.is_large)]
    if len(leave) > 1:
        leave[0].phase = Phase("return")
    return entry + body + leave


def _fetch_fifth(chip: Chip, pushed: int) -> Instruction:
    """Loads the fifth argument word, a pointer, from above the return address and that many saved registers."""
    above = isa.at(SP, chip.abi.pointer_bytes * (1 + pushed))
    return Instruction(isa.MOVA if chip.abi.is_large else isa.MOV, above, FROM_STACK)


def saving_cycles(chip: Chip, count: int) -> int:
    """What it takes to save and restore that many preserved registers."""
    return sum(total_cycles(half, chip.core) for half in save_and_restore(chip, chip.abi.preserved[:count]))


def save_and_restore(chip: Chip, registers: Sequence[Register]) -> tuple[list[Instruction], list[Instruction]]:
    """PUSHM takes a range, so the registers' numbers must fall one by one."""
    if chip.extended and len(registers) > (0 if chip.abi.is_large else 1):
        operations = (isa.PUSHM_A, isa.POPM_A) if chip.abi.is_large else (isa.PUSHM, isa.POPM)
        save, restore = (Instruction(operation, Immediate(len(registers)), registers[0]) for operation in operations)
        return [save], [restore]
    return [Instruction(isa.PUSH, register) for register in registers], [*map(pop, reversed(registers))]
