"""Masks interrupts while the multiplier is in use, in the cheapest critical sections within the chip's limit.

The caller's SR is saved on top of the stack. A section ends by putting its GIE bit back with BIS, which GNU as takes
with no NOP before it. That sets the caller's flags too. So either each section ends where the flags are dead, or the
saved word is first masked down to that bit.
"""

from collections.abc import Iterator
from itertools import accumulate, zip_longest
from math import prod
from typing import NamedTuple

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Unsuitable
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import INTERRUPTS_ENABLED, SP, SR, Format, Immediate, Instruction, Label, Mode, nop
from fieldgen.backends.msp430.passes.columns import columns_of
from fieldgen.backends.msp430.passes.liveness import flags_live
from fieldgen.backends.msp430.passes.modes import clear_modes
from fieldgen.backends.msp430.passes.scheduling import nops, uses_multiplier, waits_until_idle
from fieldgen.backends.msp430.passes.widening import move_stack
from fieldgen.backends.msp430.timing import cycles, total_cycles


class MaskedTooLong(Unsuitable):
    """The kernel must be written again, split into shorter runs. See `Builder.longest_run`."""


class _Plan(NamedTuple):
    cost: int  # in cycles, counting each instruction once
    sections: tuple[range, ...]


def words_below_frame(code: list[Instruction], chip: Chip) -> int:
    """One, the caller's SR, if the code is to be masked."""
    return int(chip.masks_interrupts and any(map(uses_multiplier, code)))


def with_masking(body: list[Instruction], chip: Chip) -> list[Instruction]:
    clock, save = _Clock(body, chip), Instruction(isa.PUSH, SR)
    around = total_cycles([*_mask(chip), isa.pop(SR)], chip.core)
    if chip.max_masked is None or clock.longest(range(len(body))) + around <= chip.max_masked:
        return [save, *_mask(chip), *body, *_restore(chip)]

    partitioners = (_Partitioner(body, chip, clock, keeps_flags=keeps_flags) for keeps_flags in (False, True))
    plans = [(plan, partitioner) for partitioner in partitioners if (plan := partitioner.cheapest())]
    if not plans:
        raise MaskedTooLong(f"a column takes over {chip.max_masked} cycles")
    plan, partitioner = min(plans, key=lambda pair: pair[0].cost)
    return [save, *partitioner.applied(plan)]


def _mask(chip: Chip) -> list[Instruction]:
    """DINT protects only from the second instruction after it, and GNU as warns unless the first is a NOP."""
    return [Instruction(isa.BIC, Immediate(INTERRUPTS_ENABLED), SR), nop(), *clear_modes(chip)]


def _unmask() -> Instruction:
    return Instruction(isa.BIS, isa.Memory(Mode.INDIRECT, SP), SR)


def _restore(chip: Chip) -> list[Instruction]:
    return [isa.pop(SR), *_after_unmasking(chip)]


def _after_unmasking(chip: Chip) -> list[Instruction]:
    return [nop()] if "CPU42" in chip.errata else []


class _Clock:
    """Bounds the cycles of a run of instructions. Both sides of a forward jump count."""

    def __init__(self, code: list[Instruction], chip: Chip) -> None:
        places = isa.label_places(code)
        self.loops: dict[range, Label] = {}  # inner ones first
        for index, instruction in enumerate(code):
            if isinstance(label := instruction.source, Label) and places[label] < index:
                self.loops[range(places[label], index + 1)] = label
        self._elapsed = [0, *accumulate(cycles(i, chip.core) * self._rounds(at) for at, i in enumerate(code))]

    def longest(self, run: range) -> int:
        """It must not lead into a loop, or out of one."""
        repeats = prod(label.most_rounds for loop, label in self.loops.items() if run.start in loop[1:])
        return (self._elapsed[run.stop] - self._elapsed[run.start]) // repeats

    def _rounds(self, index: int) -> int:
        return prod(label.most_rounds for loop, label in self.loops.items() if index in loop)


class _Partitioner:
    """Joins columns into critical sections, by dynamic programming."""

    def __init__(self, code: list[Instruction], chip: Chip, clock: _Clock, *, keeps_flags: bool) -> None:
        self._code, self._chip, self._clock, self._keeps_flags = code, chip, clock, keeps_flags
        self._waits, self._flags_live = waits_until_idle(code, chip), flags_live(code)
        self._preparation = [Instruction(isa.AND, Immediate(INTERRUPTS_ENABLED), isa.at(SP))] if keeps_flags else []
        self._masking = self._cycles(_mask(chip))

    def cheapest(self) -> _Plan | None:
        if any(label.is_run and not self._fits(loop) for loop, label in self._clock.loops.items()):
            return None
        columns = self._with_whole_loops(list(columns_of(self._code)))
        plans: list[_Plan | None] = [_Plan(self._cycles(self._preparation), ())]  # for none of them, one, and so on
        for column, following in zip_longest(columns, (column.start for column in columns[1:])):
            costs = {stop: self._cycles(self._ending(stop, following)) for stop in self._stops(column, following)}
            options = [
                _Plan(before.cost + self._masking + cost, (*before.sections, section))
                for stop, cost in costs.items()
                for first, before in zip(columns, plans, strict=False)
                if before and self._fits(section := range(first.start, stop))
            ]
            plans.append(min(options, key=lambda plan: plan.cost, default=None))
        return plans[-1]

    def applied(self, plan: _Plan) -> list[Instruction]:
        code, result, done = self._code, [*self._preparation], 0
        for section, following in zip_longest(plan.sections, (section.start for section in plan.sections[1:])):
            result += [*code[done : section.start], *_mask(self._chip), *code[section.start : section.stop]]
            result += self._ending(done := section.stop, following)
        return result if self._pops(done) else [*result, *code[done:], *move_stack(2, self._chip.abi)]

    def _with_whole_loops(self, columns: list[range]) -> list[range]:
        """A loop that fits in a section counts as one column."""
        for loop in self._clock.loops:
            outside = [column for column in columns if column.start < loop.start or loop.stop < column.stop]
            if outside != columns and self._fits(loop):
                columns = sorted([*outside, loop], key=lambda column: column.start)
        return columns

    def _stops(self, column: range, following: int | None) -> Iterator[int]:
        """The points at which a section might end after this column. `following` is where the next one starts."""
        if following is None:
            yield len(self._code)
        for point in range(column.stop, len(self._code) if following is None else following + 1):
            if self._keeps_flags or not self._flags_live[point]:
                yield point
                if not self._waits[point]:
                    return
            if self._code[point].operation.format in (Format.JUMP, Format.LABEL):
                return

    def _ending(self, point: int, following: int | None) -> list[Instruction]:
        """An interrupt is taken only after the instruction that follows the unmasking, so that must not be DINT."""
        if self._pops(point):
            return _restore(self._chip)
        is_empty = following is not None and all(i.operation is isa.LABEL for i in self._code[point:following])
        after = [nop()] if is_empty else _after_unmasking(self._chip)
        return [*nops(self._waits[point]), _unmask(), *after]

    def _pops(self, point: int) -> bool:
        """Whether a section that ends here ends with a POP of SR, which needs all of the saved word."""
        return point == len(self._code) and not self._keeps_flags

    def _fits(self, section: range) -> bool:
        """Both of its ends must lie within the same loops."""
        if any((section.start in loop[1:]) != (section.stop in loop[1:]) for loop in self._clock.loops):
            return False
        ending = self._waits[section.stop] + self._cycles([_unmask()])  # as long as the POP
        return self._masking + self._clock.longest(section) + ending <= (self._chip.max_masked or 0)

    def _cycles(self, code: list[Instruction]) -> int:
        return total_cycles(code, self._chip.core)
