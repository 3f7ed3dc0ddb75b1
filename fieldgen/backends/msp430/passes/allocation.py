"""Gives each variable a register, by linear scan. Nothing is spilled: the passes before have made room."""

from collections import defaultdict

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import MOV, Instruction, Memory, Mode, Register
from fieldgen.backends.msp430.passes.liveness import live_ranges, pressure


def allocate(code: list[Instruction], kernel: Builder) -> list[Instruction]:
    spans = live_ranges(code, incoming := kernel.incoming)
    needed = max(len(kernel.chip.abi.scratch), *pressure(code, spans.values()))
    # The register that has been free longest goes first, which leaves the scheduler the most room.
    free = [register for register in kernel.registers[:needed] if register not in incoming.values()]
    assigned = dict(incoming)
    dying = defaultdict(list)
    for variable, span in spans.items():
        dying[span.stop - 1].append(variable)

    result = []
    for index, instruction in enumerate(code):
        free += [assigned[variable] for variable in dying[index]]
        source, destination = instruction.source, instruction.destination
        if type(source) is Register:
            source = assigned.get(source, source)
        elif type(source) is Memory:
            # GNU as reads 0(Rn) as @Rn, so that is what must be costed.
            mode = Mode.INDIRECT if source.mode is Mode.INDEXED and not (source.offset or source.table) else source.mode
            if mode is Mode.INCREMENT and source.base in dying[index]:
                mode = Mode.INDIRECT  # its register may be this instruction's destination
            source = Memory(mode, assigned.get(source.base, source.base), source.offset, source.word, source.table)
        if type(destination) is Memory:
            base = assigned.get(destination.base, destination.base)
            destination = Memory(destination.mode, base, destination.offset, destination.word)
        elif type(destination) is Register and destination.number is None:
            if destination not in assigned:
                assigned[destination] = _take(free, source if instruction.operation is MOV else None)
            destination = assigned[destination]
            if instruction.source is instruction.destination:
                source = destination
        if not (instruction.operation is MOV and source is destination and not instruction.byte):
            rest = instruction.phase, instruction.byte, instruction.claim
            result.append(Instruction(instruction.operation, source, destination, *rest))
    return result


def _take(free: list[Register], copied: object) -> Register:
    """Coalesces a copy: it takes the register of a source that dies there, and so the move disappears."""
    chosen = copied if type(copied) is Register and copied in free else free[0]
    free.remove(chosen)
    return chosen
