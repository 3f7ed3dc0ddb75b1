"""Liveness of the variables and the flags. Program point i lies just before instruction i."""

from collections.abc import Iterable
from itertools import accumulate

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import LABEL, Format, Instruction, Operand, Register


def live_ranges(code: list[Instruction], incoming: Iterable[Register]) -> dict[Register, range]:
    """The points at which each variable holds a register, in the order of their definitions."""
    first = dict.fromkeys(incoming, 0)
    last = dict.fromkeys(first, 0)
    labels: dict[Operand | None, int] = {}
    for index, instruction in enumerate(code):
        for variable in instruction.registers_read():
            last[variable] = index
        for variable in instruction.registers_written():
            if variable.number is None and variable not in first:
                first[variable] = last[variable] = index + 1
        if instruction.operation is LABEL:
            labels[instruction.source] = index
        elif instruction.operation.format is Format.JUMP and instruction.source in labels:
            start = labels[instruction.source]
            last.update({variable: index for variable in first if first[variable] <= start <= last[variable]})
        elif type(instruction.destination) is Register and instruction.destination in first:
            # A last write that only serves the carry still needs its register.
            last[instruction.destination] = max(last[instruction.destination], index)
    return {variable: range(start, last[variable] + 1) for variable, start in first.items()}


def pressure(code: list[Instruction], spans: Iterable[range]) -> list[int]:
    """The number of live variables at each point."""
    changes = [0] * (len(code) + 2)
    for span in spans:
        changes[span.start] += 1
        changes[span.stop] -= 1
    return list(accumulate(changes[:-1]))


def fits_registers(code: list[Instruction], kernel: Builder) -> bool:
    return max(pressure(code, live_ranges(code, kernel.incoming).values())) <= len(kernel.registers)


def flags_live(code: list[Instruction]) -> list[bool]:
    live = [False] * (len(code) + 1)
    for index in reversed(range(len(code))):
        operation = code[index].operation
        live[index] = operation.reads_flags or (live[index + 1] and not operation.writes_flags)
    return live


def has_loops(code: list[Instruction]) -> bool:
    return any(instruction.operation is LABEL for instruction in code)


def remove_dead_code(code: list[Instruction]) -> list[Instruction]:
    """Drop what computes a variable and flags that nothing reads, such as the top of a truncated product."""
    kept = []
    needed: set[Register] = set()
    flags_needed = False
    for instruction in reversed(code):
        operation, destination = instruction.operation, instruction.destination
        if type(destination) is Register and destination.number is None:
            used = not needed.isdisjoint(instruction.registers_written())
            if not used and not (operation.writes_flags and flags_needed):
                continue
            if operation.writes_destination:
                needed.discard(destination)
        needed.update(instruction.registers_read())
        flags_needed = operation.reads_flags or (flags_needed and not operation.writes_flags)
        kept.append(instruction)
    return kept[::-1]
