"""Chooses how each word is addressed.

A read through a pointer that already points at the word is a cycle faster than an indexed one, and may step the pointer
on for free. For each buffer, dynamic programming finds the cheapest path of its pointer through the whole routine:
when to move it, and when to let go of its register and set it up again later.
"""

from collections import defaultdict
from collections.abc import Container
from itertools import accumulate
from typing import NamedTuple

from fieldgen.backends.msp430 import multiplier
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import (
    GENERATED_CONSTANTS,
    MOV,
    SP,
    Buffer,
    Immediate,
    Instruction,
    Memory,
    Mode,
    Register,
    Word,
    displace,
)
from fieldgen.backends.msp430.multiplier import PORTS
from fieldgen.backends.msp430.passes.liveness import flags_live
from fieldgen.backends.msp430.passes.masking import words_below_frame
from fieldgen.backends.msp430.passes.scheduling import shadows

# In cycles.
_RELOAD = 6  # of an argument, with the store that spills it
_WORST_MOVE, _MOVE_OF_20_BITS = 2, 3


class _Access(NamedTuple):
    instruction: int
    word: Word
    is_source: bool


class _Step(NamedTuple):
    """What a pointer does at one access, linked to the cheapest way there."""

    cost: float
    before: "_Step | None"
    at: int | None  # the word that it points to; None if there is no pointer
    fresh: bool = False  # set up anew for this access
    increments: bool = False


def address(code: list[Instruction], kernel: Builder, through_pointers: Container[Buffer]) -> list[Instruction]:
    """The stack and the multiplier need no pointer, and get one only if they are in `through_pointers`."""
    addresser = _Addresser(code, kernel)
    accesses: dict[tuple[Buffer, bool], list[_Access]] = defaultdict(list)
    for index, instruction in enumerate(code):
        for word, is_source in ((instruction.source, True), (instruction.destination, False)):
            if type(word) is Word:
                if word.buffer.argument or (is_source and word.buffer in through_pointers):
                    accesses[word.buffer, word is multiplier.SUMEXT and kernel.tuning.points_at_carry].append(
                        _Access(index, word, is_source)
                    )
                else:
                    addresser.replace(index, is_source, addresser.without_pointer(word))
    for (buffer, _), uses in accesses.items():
        addresser.follow(buffer, uses, addresser.cheapest_path(buffer, uses))
    return addresser.merged()


class _Addresser:
    def __init__(self, code: list[Instruction], kernel: Builder) -> None:
        self._kernel, self._pointer_costs = kernel, kernel.tuning.pointer_costs
        self._code = [Instruction(i.operation, i.source, i.destination, i.phase, i.byte, i.claim) for i in code]
        self._inserted: dict[int, list[Instruction]] = defaultdict(list)
        self._below_frame = words_below_frame(code, kernel.chip)
        assert not (self._below_frame and kernel.exposes_frame), "the kernel's own pointers would miss the frame"
        self._spill_slots: dict[Register, Word] = {}
        shadow = shadows(code, kernel.chip)
        # Moving a pointer clobbers the flags, and is free in a wait for the multiplier. So for each program point,
        # these have the latest one up to it where the flags are dead, and the latest where the code waits.
        self._flags_dead_at = list(
            accumulate((0 if live else point for point, live in enumerate(flags_live(code))), max)
        )
        self._wait_at = list(accumulate((point if end == point else -1 for point, end in enumerate(shadow)), max))

    def cheapest_path(self, buffer: Buffer, uses: list[_Access]) -> list[_Step]:
        start = 0 if buffer.argument else None
        best = _Step(0, None, start)
        reached: dict[int | None, _Step] = {start: best}  # by where the pointer is left
        move_penalty = 0 if buffer is PORTS else self._pointer_costs.per_move
        previous = -1
        for number, (index, word, is_source) in enumerate(uses):
            following = uses[number + 1] if number + 1 < len(uses) else None
            goal = word.index if is_source else following.word.index if following and following.is_source else None
            may_move = self._flags_dead_at[index] > previous
            register_cost = self._pointer_costs.per_instruction * (index - previous)

            options = [_Step(step.cost + register_cost, step, at) for at, step in reached.items() if at is not None]
            if may_move and goal is not None and options:
                cost, origin = min(
                    (
                        (step.cost + self._move_cost(goal - at, buffer), step)
                        for at, step in reached.items()
                        if at is not None
                    ),
                    key=lambda move: move[0],
                )
                options.append(_Step(cost + register_cost + move_penalty, origin, goal))
            if buffer.argument is None:
                options.append(_Step(best.cost, best, None))
                if buffer is PORTS or may_move:
                    setup = 2 if buffer is PORTS else 1 + self._move_cost(self._below_frame + word.index, buffer)
                    options.append(_Step(best.cost + setup + move_penalty, best, word.index, True))
            elif index > previous:
                options.append(_Step(best.cost + _RELOAD, best, 0, True))

            may_increment = not following or following.instruction != index  # unless the destination uses it too
            reached = {}
            for cost, before, at, fresh, _ in options:
                hit = is_source and at == word.index
                cost -= hit
                if at not in reached or cost < reached[at].cost:
                    reached[at] = _Step(cost, before, at, fresh)
                beyond = word.index + 1
                if hit and may_increment and (beyond not in reached or cost < reached[beyond].cost):
                    reached[beyond] = _Step(cost, before, at, fresh, True)
            best = min(reached.values(), key=lambda step: step.cost)
            reached = {
                at: step for at, step in reached.items() if step.cost <= best.cost + _WORST_MOVE + 1 + move_penalty
            }
            previous = index

        path = []
        while best.before is not None:
            path.append(best)
            best = best.before
        return path[::-1]

    def follow(self, buffer: Buffer, uses: list[_Access], path: list[_Step]) -> None:
        register, at, previous = buffer.argument or Register(), 0, -1
        for (index, word, is_source), step in zip(uses, path, strict=True):
            wait = self._wait_at[index]
            point = (
                self._flags_dead_at[wait]
                if wait > previous and self._flags_dead_at[wait] > previous
                else self._flags_dead_at[index]
            )
            if step.fresh:
                register, at = Register(), 0
                if buffer is PORTS:
                    origin, at = Immediate(multiplier.address(self._kernel.chip, word), word.name), word.index
                    self._inserted[index].append(Instruction(MOV, origin, register))
                elif buffer.argument:
                    self._inserted[index].append(Instruction(MOV, self._spill_slot(buffer.argument, word), register))
                else:
                    self._inserted[point].append(Instruction(MOV, SP, register))
                    at = -self._below_frame
            if step.at is not None:
                self._inserted[point] += displace(register, (step.at - at) * buffer.unit)
                at = step.at + 1 if step.increments else step.at
            if is_source and step.at == word.index:
                operand = Memory(Mode.INCREMENT if step.increments else Mode.INDIRECT, register, 0, word)
            elif buffer.argument and step.at is not None:
                operand = Memory(Mode.INDEXED, register, (word.index - step.at) * buffer.unit, word)
            else:
                operand = self.without_pointer(word)
            self.replace(index, is_source, operand)
            previous = index

    def without_pointer(self, word: Word) -> Memory:
        if word.buffer is PORTS:
            return multiplier.absolute(self._kernel.chip, word)
        return Memory(Mode.INDEXED, SP, 2 * (self._below_frame + word.index), word)

    def replace(self, index: int, is_source: bool, operand: Memory) -> None:
        if is_source:
            self._code[index].source = operand
        else:
            self._code[index].destination = operand

    def merged(self) -> list[Instruction]:
        result = [
            Instruction(MOV, argument, self.without_pointer(slot)) for argument, slot in self._spill_slots.items()
        ]
        for index, instruction in enumerate(self._code):
            for extra in self._inserted.get(index, ()):
                extra.phase = instruction.phase
                result.append(extra)
            result.append(instruction)
        return result

    def _spill_slot(self, argument: Register, word: Word) -> Memory:
        """An argument's spill slot, which lies above the kernel's own scratch words."""
        index = self._kernel.frame_words + len(self._spill_slots) * self._kernel.chip.abi.pointer_bytes // 2
        slot = Word(self._kernel.frame, index, word.name.partition("[")[0])
        return self.without_pointer(self._spill_slots.setdefault(argument, slot))

    def _move_cost(self, words: int, buffer: Buffer) -> int:
        if words and self._kernel.chip.abi.is_large and buffer is not PORTS:
            return _MOVE_OF_20_BITS
        return 0 if words == 0 else 1 if abs(words) * buffer.unit in GENERATED_CONSTANTS else _WORST_MOVE
