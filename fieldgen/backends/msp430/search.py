"""Builds the variants of a routine, costs them exactly, and keeps the cheapest."""

from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from math import inf

from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import CALLS, Instruction
from fieldgen.backends.msp430.kernels import shift_add
from fieldgen.backends.msp430.kernels.looped.words import MOST_ROUNDS
from fieldgen.backends.msp430.kernels.mac import longest_column
from fieldgen.backends.msp430.passes import compile_kernel
from fieldgen.backends.msp430.passes.frame import save_and_restore, to_save
from fieldgen.backends.msp430.passes.liveness import has_loops
from fieldgen.backends.msp430.passes.masking import MaskedTooLong
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.timing import total_cycles
from fieldgen.backends.msp430.tuning import Retuning, Tuning, every_retuning
from fieldgen.interface.functions import Function

# Before the passes, cycles rank variants only roughly. One that starts this far behind is not worth their time.
_HOPELESS = 1.05
_LONG_SEARCH_INSTRUCTIONS = 200_000  # that the passes get to see for one variant


@dataclass(frozen=True)
class Variant:
    method: str
    write: Callable[[Builder, Tuning], None]
    tuning: Tuning = field(default_factory=Tuning)


@dataclass(frozen=True)
class Choice:
    variant: Variant
    routine: Routine
    cycles: int
    columns: int  # of products


def cheapest(chip: Chip, function: Function, variants: Iterable[Variant], retunings: Sequence[Retuning] = ()) -> Choice:
    drafts = [(_cycles(k.code, chip), v, k) for v in variants if (k := _draft(chip, function, v))]
    tried: list[Choice] = []
    cutoff = inf
    for estimate, variant, kernel in sorted(drafts, key=lambda draft: draft[0]):
        if (estimate <= cutoff or chip.searches_long) and (choice := _finish(function, variant, kernel)):
            tried.append(choice)
            cutoff = min(cutoff, _HOPELESS * estimate)
    if not tried and (plain := [replace(v, tuning=Tuning()) for _, v, _ in drafts if v.tuning != Tuning()]):
        return cheapest(chip, function, plain, retunings)  # a tuning can ask for more registers than there are
    if not tried:
        raise Unsuitable(f"no variant of {function.name} suits this field")
    tried = [_retuned(chip, choice, retunings) for choice in tried]
    if chip.searches_long and not has_loops(tried[0].routine.code):
        promising = _HOPELESS * min(choice.cycles for choice in tried)
        tried = [_searched(chip, choice) if choice.cycles <= promising else choice for choice in tried]
    best = min(tried, key=lambda choice: choice.cycles)
    rivals = {choice.variant.method: choice.cycles for choice in sorted(tried, key=lambda choice: -choice.cycles)}
    return replace(best, routine=replace(best.routine, rivals=tuple(rivals.items())))


def _retuned(chip: Chip, best: Choice, retunings: Iterable[Retuning]) -> Choice:
    """Keeps each change that gains."""
    function = best.routine.function
    for change in retunings:
        variant = replace(best.variant, tuning=change(best.variant.tuning))
        draft = _draft(chip, function, variant) if variant.tuning != best.variant.tuning else None
        if draft and (choice := _finish(function, variant, draft)) and choice.cycles < best.cycles:
            best = choice
    return best


def _searched(chip: Chip, best: Choice) -> Choice:
    """Tries every retuning, and again while that gains. The limit counts work, so the result is reproducible."""
    left = _LONG_SEARCH_INSTRUCTIONS // len(best.routine.code)
    while retunings := [*islice(every_retuning(best.columns), left)]:
        before, best, left = best, _retuned(chip, best, retunings), left - len(retunings)
        if best is before:
            break
    return best


def only(chip: Chip, function: Function, write: Callable[[Builder], None]) -> Routine:
    """For a kernel with one variant."""
    return cheapest(chip, function, [Variant("", lambda b, _: write(b))]).routine


def _cycles(code: list[Instruction], chip: Chip) -> int:
    """With the calls, which can only be of the routine that multiplies two words."""
    calls = 0 if chip.multiplier_bits else sum(instruction.operation in CALLS for instruction in code)
    return total_cycles(code, chip.core) + (calls and calls * total_cycles(shift_add.routine(chip).code, chip.core))


def _draft(chip: Chip, function: Function, variant: Variant, longest_run: int | None = None) -> Builder | None:
    kernel = Builder(chip, function, longest_run)
    try:
        variant.write(kernel, variant.tuning)
    except Unsuitable:
        return None
    return kernel


def _finish(function: Function, variant: Variant, kernel: Builder) -> Choice | None:
    try:
        return _compiled(function, variant, kernel)
    except MaskedTooLong:
        return _in_runs(function, variant, kernel)
    except Unsuitable:
        return None


def _in_runs(function: Function, variant: Variant, whole: Builder) -> Choice | None:
    """Writes the kernel again, split into the longest runs that keep to the limit on masking interrupts."""

    @cache
    def attempt(run: int) -> Choice | None:
        with suppress(Unsuitable):
            if kernel := _draft(whole.chip, function, variant, run):
                return _compiled(function, variant, kernel)
        return None

    if has_loops(whole.code):
        return attempt(bisect(range(1, MOST_ROUNDS + 1), False, key=lambda run: attempt(run) is None) or 1)
    # Unrolled code is slow to compile, and the estimate is nearly always good.
    return next(filter(None, map(attempt, range(longest_column(whole.chip) or 1, 0, -1))), None)


def _compiled(function: Function, variant: Variant, kernel: Builder) -> Choice:
    code = compile_kernel(kernel, variant.tuning)
    routine = Routine(function, variant.method, code, tuple(kernel.tables))
    saves = save_and_restore(kernel.chip, to_save(code, kernel.chip) if kernel.is_for_formulas else ())
    cycles = _cycles(code, kernel.chip) - sum(total_cycles(half, kernel.chip.core) for half in saves)
    return Choice(variant, routine, cycles, kernel.columns)
