"""Orders instructions around the multiplier, and pads what is left of its waits.

Multiplier accesses keep their order. Everything else is put off until an access needs it, or until there is a wait
that it can fill.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from itertools import islice

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Instruction, Memory, Operand, Word, nop, word_of
from fieldgen.backends.msp430.multiplier import CONTROL, OP2, OP2L, PORTS, Clock
from fieldgen.backends.msp430.passes.liveness import flags_live
from fieldgen.backends.msp430.timing import SOURCE_CYCLES, cycles

_LOOKAHEAD = 48
_LONGEST_DELAY = 6  # in instructions, where the delay is limited


class _Timeline:
    """Counts cycles as instructions are issued."""

    def __init__(self, chip: Chip) -> None:
        self._core = chip.core
        self._clock = Clock(chip)
        self._now = 0

    def wait_before(self, instruction: Instruction) -> int:
        wait = 0
        if instruction.source and (port := _port(instruction.source)):
            wait = self._clock.readable_from(port) - self._now - SOURCE_CYCLES[instruction.source.mode]
        if port := _port(instruction.destination):
            wait = max(wait, self._clock.writable_from(port) - self._now - cycles(instruction, self._core))
        return max(wait, 0)

    def wait_until_idle(self) -> int:
        return max(self._clock.idle_from - self._now, 0)

    def issue(self, instruction: Instruction, wait: int = 0) -> None:
        self._now += wait + cycles(instruction, self._core)
        if port := _port(instruction.destination):
            self._clock.write(port, self._now)


def _port(operand: Operand | None) -> Word | None:
    word = operand.word if type(operand) is Memory else operand
    return word if type(word) is Word and word.buffer is PORTS and word is not CONTROL else None


def nops(count: int) -> list[Instruction]:
    return [nop() for _ in range(count)]


def uses_multiplier(instruction: Instruction) -> bool:
    return bool(_port(instruction.destination) or _port(instruction.source))


def _waits(code: list[Instruction], chip: Chip) -> Iterator[tuple[int, int]]:
    """For each instruction, the cycles that it must wait, and those after it until the multiplier is idle."""
    timeline = _Timeline(chip)
    for instruction in code:
        wait = timeline.wait_before(instruction)
        timeline.issue(instruction, wait)
        yield wait, timeline.wait_until_idle()


def shadows(code: list[Instruction], chip: Chip) -> list[int | None]:
    """For each instruction that runs in the shadow of a product's latency, the index of the one that stalls on it."""
    shadow: list[int | None] = [None] * len(code)
    started = 0
    for index, (wait, _) in enumerate(_waits(code, chip)):
        if wait:
            shadow[started + 1 : index + 1] = [index] * (index - started)
        if _port(code[index].destination) in (OP2, OP2L):
            started = index
    return shadow


def waits_until_idle(code: list[Instruction], chip: Chip) -> list[int]:
    """At each program point."""
    return [0, *(until_idle for _, until_idle in _waits(code, chip))]


def pad(code: list[Instruction], chip: Chip) -> list[Instruction]:
    """Adds the waits and reorders nothing, for loops.

    A jump and the access after it take four cycles, by when any 16 x 16 product is done. So only the order in which
    the instructions stand needs a look.
    """
    result = []
    for instruction, (wait, _) in zip(code, _waits(code, chip), strict=True):
        result += [*nops(wait), instruction]
    return result + nops(waits_until_idle(code, chip)[-1])


def schedule(code: list[Instruction], kernel: Builder) -> list[Instruction]:
    """Work that is put off lands in a later column, which a short limit on masking cannot afford."""
    critical = [uses_multiplier(instruction) for instruction in code]
    if not any(critical):
        return code
    needs = _dependencies(code)
    delay = _LONGEST_DELAY if kernel.longest_run else len(code)
    deadline = [index if is_critical else min(index + delay, len(code)) for index, is_critical in enumerate(critical)]
    for index in reversed(range(len(code))):
        for earlier in needs[index]:
            deadline[earlier] = min(deadline[earlier], deadline[index])
    queue = deque(sorted(range(len(code)), key=deadline.__getitem__))
    issued: set[int] = set()
    timeline = _Timeline(kernel.chip)
    result = []
    while queue:
        index = queue[0]
        if critical[index] and (wait := timeline.wait_before(code[index])):
            ready = [i for i in islice(queue, _LOOKAHEAD) if not critical[i] and needs[i] <= issued]
            if not ready:
                result.append(nop())
                timeline.issue(result[-1])
                continue
            longest = wait + kernel.tuning.overshoot
            index = next((i for i in ready if cycles(code[i], kernel.chip.core) <= longest), ready[0])
        queue.remove(index)
        issued.add(index)
        result.append(code[index])
        timeline.issue(result[-1])
    # An interrupt handler may use the multiplier as soon as the routine unmasks.
    return result + nops(timeline.wait_until_idle())


def _dependencies(code: list[Instruction]) -> list[set[int]]:
    """For each instruction, the earlier ones that must stay before it."""
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = defaultdict(list)
    live = flags_live(code)
    needs = []
    for index, instruction in enumerate(code):
        reads: list[Hashable] = [*instruction.registers_read()]
        writes: list[Hashable] = [*instruction.registers_written()]
        if instruction.operation.reads_flags or (instruction.operation.writes_flags and live[index + 1]):
            writes.append("flags")
        elif instruction.operation.writes_flags:
            reads.append("flags")  # those that only clobber the flags may pass each other, but not a carry chain
        for operand, accesses in ((instruction.source, reads), (instruction.destination, writes)):
            if word := word_of(operand):
                if word.buffer is PORTS:
                    writes.append(PORTS)
                else:
                    accesses.append((word.buffer.region, word.index))
        earlier = {writer[resource] for resource in (*reads, *writes) if resource in writer}
        for resource in writes:
            earlier.update(readers.pop(resource, ()))
            writer[resource] = index
        for resource in reads:
            readers[resource].append(index)
        needs.append(earlier)
    return needs
