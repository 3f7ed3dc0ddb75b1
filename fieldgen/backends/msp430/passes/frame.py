"""Wraps a routine's body: saved registers, masked interrupts and the stack frame."""

from fieldgen.backends.msp430 import abi, isa
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import PC, SP, SR, Buffer, Immediate, Instruction, Phase, displace, nop, pop, word_of
from fieldgen.backends.msp430.passes.scheduling import uses_multiplier
from fieldgen.backends.msp430.timing import total_cycles


def frame_bytes(code: list[Instruction], frame: Buffer) -> int:
    words = (word_of(instruction.destination) for instruction in code)
    return max((2 * word.index + 2 for word in words if word and word.buffer is frame), default=0)


def enclose(body: list[Instruction], chip: Chip, frame_size: int) -> list[Instruction]:
    written = {register for instruction in body for register in instruction.registers_written()}
    saved = max((count for count, register in enumerate(abi.PRESERVED, 1) if register in written), default=0)
    entry, leave = _save_and_restore(chip, saved)
    if any(map(uses_multiplier, body)):
        # DINT protects only from the second instruction after it. Popping SR restores the caller's state.
        entry += [Instruction(isa.PUSH, SR), Instruction(isa.BIC, Immediate(isa.INTERRUPTS_ENABLED), SR), nop()]
        leave = [pop(SR), *([nop()] if "CPU42" in chip.errata else []), *leave]
    entry += displace(SP, -frame_size)
    leave = [*displace(SP, frame_size), *leave, pop(PC)]
    if len(leave) > 1:
        leave[0].phase = Phase("return")
    return entry + body + leave


def fetch_fifth_argument() -> Instruction:
    return Instruction(isa.MOV, isa.at(SP, abi.RETURN_ADDRESS_BYTES), abi.FROM_STACK)


def saving_cost(chip: Chip, nth: int) -> int:
    """The cycles that it takes to use an nth preserved register."""
    more, fewer = (sum(total_cycles(half, chip.core) for half in _save_and_restore(chip, n)) for n in (nth, nth - 1))
    return more - fewer


def _save_and_restore(chip: Chip, count: int) -> tuple[list[Instruction], list[Instruction]]:
    registers = abi.PRESERVED[:count]
    if chip.extended and count > 1:
        save, restore = (Instruction(op, Immediate(count), registers[0]) for op in (isa.PUSHM, isa.POPM))
        return [save], [restore]
    return [Instruction(isa.PUSH, register) for register in registers], [*map(pop, reversed(registers))]
