"""Picks one candidate for each set, so that together they are the fastest that fit."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from typing import NamedTuple

from fieldgen.backends.base import Capacity
from fieldgen.emitter.configuration import Configuration
from fieldgen.emitter.fitting.candidates import GOALS, Candidate, Shared
from fieldgen.emitter.fitting.cycles import UNCERTAINTY
from fieldgen.interface.manifest import Goal
from fieldgen.support.errors import BadChoice

_STACK_LEEWAY = 8  # an eighth more than usual lets looped fields, which are deeper, keep the usual windows


class Fit(NamedTuple):
    score: int
    flash: int
    stack: int
    config: Configuration
    summaries: dict[str, str]  # of what was chosen, by set


class Options(NamedTuple):
    """Each set's candidates, under one choice of what holds for all sets."""

    common: Configuration
    candidates: Sequence[Sequence[Candidate]]

    def only(self, wanted: Callable[[Candidate], bool]) -> "Options":
        return Options(self.common, [list(filter(wanted, of_set)) for of_set in self.candidates])


class _Partial(NamedTuple):
    """A candidate for each of the first few sets."""

    own: int
    score: int
    chosen: tuple[Candidate, ...]


@dataclass(frozen=True)
class Search:
    names: Sequence[str]
    options: Sequence[Options]

    def at_level(self, level: Goal) -> "Search":
        return replace(self, options=[each for each in self.options if each.common.level == level])

    def ordinary(self, goal: Goal) -> Fit:
        """What --optimize gives when there is no limit."""
        (options,) = (each for each in self.options if each.common == Configuration(goal, goal, goal))
        (fit,) = self._combined(options.only(lambda candidate: candidate.ordinary_for == goal), inf)
        return fit

    def fits(self, flash: float, stack: float) -> list[Fit]:
        """Some of those within the limits, among them the fastest and the smallest."""
        shallow = (each.only(lambda candidate: candidate.stack <= stack) for each in self.options)
        return [fit for options in shallow for fit in self._combined(options, flash)]

    def least_flash(self, stack: float) -> int | None:
        return min((fit.flash for fit in self.fits(inf, stack)), default=None)

    def least_stack(self, flash: float) -> int | None:
        depths = sorted({each.stack for options in self.options for of_set in options.candidates for each in of_set})
        first = bisect_left(depths, True, key=lambda depth: bool(self.fits(flash, depth)))
        return depths[first] if first < len(depths) else None

    def _combined(self, options: Options, flash: float) -> list[Fit]:
        """A shared section counts once, so only choices that share the same ones can be compared by their own flash.

        Each such group therefore keeps its own Pareto front, as the sets are added one by one.
        """
        fronts: dict[Shared, list[_Partial]] = {frozenset(): [_Partial(0, 0, ())]}
        for of_set in options.candidates:
            alone: dict[Shared, list[_Partial]] = {}
            for candidate in of_set:
                alone.setdefault(candidate.shared, []).append(_Partial(candidate.own, candidate.score, (candidate,)))
            grown: dict[Shared, list[_Partial]] = {}
            for more, additions in alone.items():
                best = _front(additions)
                for shared, front in fronts.items():
                    room = flash - _size(shared | more)
                    grown.setdefault(shared | more, []).extend(
                        _Partial(a.own + b.own, a.score + b.score, a.chosen + b.chosen)
                        for a, b in product(front, best)
                        if a.own + b.own <= room
                    )
            fronts = {shared: _front(partials) for shared, partials in grown.items() if partials}
        return [self._fit(options.common, each, _size(shared)) for shared, front in fronts.items() for each in front]

    def _fit(self, common: Configuration, whole: _Partial, shared_bytes: int) -> Fit:
        chosen = dict(zip(self.names, whole.chosen, strict=True))
        sets = {name: candidate.config for name, candidate in chosen.items() if candidate.config}
        stack = max(candidate.stack for candidate in whole.chosen)
        summaries = {name: chosen[name].summary for name in sets}
        return Fit(whole.score, whole.own + shared_bytes, stack, replace(common, sets=sets), summaries)


def _size(shared: Shared) -> int:
    return sum(size for _, size in shared)


def _front(partials: Iterable[_Partial]) -> list[_Partial]:
    """The Pareto front: those that are faster than all that are no larger."""
    front: list[_Partial] = []
    for partial in sorted(partials, key=lambda partial: (partial.own, partial.score)):
        if not front or partial.score < front[-1].score:
            front.append(partial)
    return front


def fastest(search: Search, goal: Goal, flash: int | None, stack: int | None, part: Capacity | None) -> Fit:
    """Raises BadChoice if nothing fits."""
    usual = [search.ordinary(each) for each in GOALS if each == "size" or goal == "speed"]
    # A limit on one resource must not use up the other, nor outgrow the part. There the ordinary output sets the limit.
    usual_flash, usual_stack = max(fit.flash for fit in usual), max(fit.stack for fit in usual)
    most_flash = _room(flash, usual_flash, usual_flash if goal == "size" else part.flash if part else None)
    most_stack = _room(stack or usual_stack + usual_stack // _STACK_LEEWAY, usual_stack, part.ram if part else None)
    search = search.at_level("size") if goal == "size" else search
    if fits := search.fits(most_flash, most_stack) or search.fits(flash or inf, stack or inf):
        # The ordinary output gives way only to a configuration that is surely faster.
        favoured = usual[0]._replace(score=usual[0].score - UNCERTAINTY * len(search.names))
        if favoured.flash <= most_flash and favoured.stack <= most_stack:
            fits.append(favoured)
        return min(fits, key=lambda fit: (fit.score, fit.flash))
    raise _refusal(search, flash, stack)


def _room(limit: int | None, usual: int, available: int | None) -> int:
    return min(limit, max(usual, available or limit)) if limit else usual


def _refusal(search: Search, flash: int | None, stack: int | None) -> BadChoice:
    given = " and ".join(f"--max-{name} {limit}" for name, limit in (("flash", flash), ("stack", stack)) if limit)
    least = {
        "flash": search.least_flash(stack or inf) if flash else None,
        "stack": search.least_stack(flash or inf) if stack else None,
    }
    within = {"flash": f" with {stack} of stack" if stack else "", "stack": f" with {flash} of flash" if flash else ""}
    ways = [f"{size} bytes of {name}{within[name]}" for name, size in least.items() if size]
    if not ways:  # Each limit is too low by itself.
        smallest, shallowest = search.least_flash(inf) or 0, search.least_stack(inf) or 0
        pairs = (smallest, search.least_stack(smallest)), (search.least_flash(shallowest), shallowest)
        ways = [f"{a} bytes of flash with {b} of stack" for a, b in dict.fromkeys(pairs)]
    return BadChoice(
        "max_stack" if least["stack"] and not least["flash"] else "max_flash",
        f"nothing fits {given}: for {', '.join(search.names)}, the smallest possible is {', or '.join(ways)}. Nothing "
        "was written. Raise the limit, or ask for less: fewer operations, as with --only ecdsa-verify, or fewer or "
        "smaller sets.",
    )
