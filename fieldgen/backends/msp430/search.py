"""Builds the variants of a routine, costs them exactly, and keeps the cheapest."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress, count, islice
from math import inf

from fieldgen.backends.msp430.builder import Builder, Kernel, Unsuitable
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import CALLS, Instruction, Symbol
from fieldgen.backends.msp430.kernels import word_products
from fieldgen.backends.msp430.kernels.looped.words import MOST_ROUNDS
from fieldgen.backends.msp430.kernels.mac import longest_column
from fieldgen.backends.msp430.passes import compile_kernel
from fieldgen.backends.msp430.passes.frame import saving_cycles, to_save
from fieldgen.backends.msp430.passes.liveness import has_loops
from fieldgen.backends.msp430.passes.masking import MaskedTooLong
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.timing import total_cycles
from fieldgen.backends.msp430.tuning import UNTUNED, Retuning, Tuning, every_retuning
from fieldgen.interface.functions import Function
from fieldgen.support.workers import in_order

# Before the passes, cycles rank variants only roughly. One that starts this far behind is not worth their time.
_HOPELESS = 1.05
_LONG_SEARCH_INSTRUCTIONS = 200_000  # that the passes get to see for one variant


@dataclass(frozen=True)
class _Variant:
    chip: Chip
    function: Function
    method: str
    write: Kernel
    tuning: Tuning

    def draft(self, longest_run: int | None = None) -> Builder | None:
        """The kernel as it is written, before the passes."""
        kernel = Builder(self.chip, self.function, self.tuning, longest_run)
        try:
            self.write(kernel)
        except Unsuitable:
            return None
        return kernel


@dataclass(frozen=True)
class Choice:
    variant: _Variant
    routine: Routine
    cycles: int
    columns: int  # of products


def cheapest(
    chip: Chip,
    function: Function,
    kernels: Mapping[str, Kernel],
    tuning: Tuning = UNTUNED,
    retunings: Sequence[Retuning] = (),
) -> Choice:
    """`kernels` are the variants, by the names of their methods."""
    variants = (_Variant(chip, function, method, write, tuning) for method, write in kernels.items())
    drafts = [(_cycles(draft.code, chip), each, draft) for each in variants if (draft := each.draft())]
    tried: list[Choice] = []
    cutoff = inf
    for estimate, variant, kernel in sorted(drafts, key=lambda draft: draft[0]):
        if (estimate <= cutoff or chip.searches_long) and (choice := _finish(variant, kernel)):
            tried.append(_retuned(choice, retunings))
            cutoff = min(cutoff, _HOPELESS * estimate)
    if not tried and drafts and tuning != UNTUNED:  # a tuning can ask for more registers than there are
        return cheapest(chip, function, {each.method: each.write for _, each, _ in drafts}, UNTUNED, retunings)
    if not tried:
        raise Unsuitable(f"no variant of {function.name} suits this field")
    if chip.searches_long and not has_loops(tried[0].routine.code):
        promising = _HOPELESS * min(choice.cycles for choice in tried)
        tried = [_searched(choice) if choice.cycles <= promising else choice for choice in tried]
    best = min(tried, key=lambda choice: choice.cycles)
    rivals = tuple((choice.variant.method, choice.cycles) for choice in sorted(tried, key=lambda each: -each.cycles))
    return replace(best, routine=replace(best.routine, rivals=rivals))


def only(chip: Chip, function: Function, write: Kernel) -> Routine:
    """For a kernel with one variant."""
    return cheapest(chip, function, {"": write}).routine


def _retuned(best: Choice, retunings: Iterable[Retuning]) -> Choice:
    """Keeps each change that gains."""
    for change in retunings:
        best = _gain(best, change) or best
    return best


def _gain(best: Choice, change: Retuning) -> Choice | None:
    variant = replace(best.variant, tuning=change(best.variant.tuning))
    draft = variant.draft() if variant.tuning != best.variant.tuning else None
    return choice if draft and (choice := _finish(variant, draft)) and choice.cycles < best.cycles else None


def _retuned_on_all_cores(best: Choice, retunings: Sequence[Retuning]) -> Choice:
    """As `_retuned`. Few changes gain, so the others can be ruled out side by side."""

    def gains(current: Choice, change: Retuning) -> bool:
        return _gain(current, change) is not None

    while True:
        with closing(in_order([partial(gains, best, change) for change in retunings])) as verdicts:
            if (index := next(compress(count(), verdicts), None)) is None:
                return best
        best, retunings = _gain(best, retunings[index]) or best, retunings[index + 1 :]


def _searched(best: Choice) -> Choice:
    """Tries every retuning, and again while that gains. The limit counts work, so the result is reproducible."""
    left = _LONG_SEARCH_INSTRUCTIONS // len(best.routine.code)
    while retunings := [*islice(every_retuning(best.columns), left)]:
        before, best, left = best, _retuned_on_all_cores(best, retunings), left - len(retunings)
        if best is before:
            break
    return best


def _cycles(code: list[Instruction], chip: Chip) -> int:
    """With the calls, which can only be of a routine that multiplies two words."""
    calls = [i.source.name for i in code if i.operation in CALLS and isinstance(i.source, Symbol)]
    callee = word_products.ROUTINES[calls[0]](chip).code if calls else []
    return total_cycles(code, chip.core) + len(calls) * total_cycles(callee, chip.core)


def _finish(variant: _Variant, kernel: Builder) -> Choice | None:
    try:
        return _compiled(variant, kernel)
    except MaskedTooLong:
        return _in_runs(variant, kernel)
    except Unsuitable:
        return None


def _in_runs(variant: _Variant, whole: Builder) -> Choice | None:
    """Writes the kernel again, split into the longest runs that keep to the limit on masking interrupts."""

    @cache
    def attempt(run: int) -> Choice | None:
        with suppress(Unsuitable):
            if kernel := variant.draft(run):
                return _compiled(variant, kernel)
        return None

    if has_loops(whole.code):
        return attempt(bisect(range(1, MOST_ROUNDS + 1), False, key=lambda run: attempt(run) is None) or 1)
    # Unrolled code is slow to compile, and the estimate is nearly always good.
    return next(filter(None, map(attempt, range(longest_column(whole.chip) or 1, 0, -1))), None)


def _compiled(variant: _Variant, kernel: Builder) -> Choice:
    code, chip = compile_kernel(kernel), kernel.chip
    unsaved = saving_cycles(chip, len(to_save(code, chip))) if kernel.is_for_formulas else 0
    routine = Routine(variant.function, variant.method, code, tuple(kernel.tables))
    return Choice(variant, routine, _cycles(code, chip) - unsaved, kernel.columns)
