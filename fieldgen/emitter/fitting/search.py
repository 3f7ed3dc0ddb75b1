"""Picks one offer of each set, so that together they are the fastest that fit."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from typing import NamedTuple

from fieldgen.backends.base import Capacity
from fieldgen.emitter.configuration import Configuration
from fieldgen.emitter.fitting.cycles import UNCERTAINTY
from fieldgen.emitter.fitting.offers import GOALS, CipherOffers, Offer, SetOffers, Setting, Shared
from fieldgen.interface.manifest import Goal
from fieldgen.support.errors import BadChoice

_STACK_LEEWAY = 8  # an eighth more than usual lets looped fields, which are deeper, keep the usual windows


class Fit(NamedTuple):
    score: int
    flash: int
    stack: int
    config: Configuration


class _Partial(NamedTuple):
    """An offer for each of the first sets."""

    own: int
    score: int
    offers: tuple[Offer, ...]


@dataclass(frozen=True)
class Search:
    names: Sequence[str]
    menus: Sequence[
        tuple[Configuration, list[list[Offer]]]
    ]  # for each choice of what the sets share, each set's offers

    @classmethod
    def of(cls, setting: Setting, sets: Mapping[str, SetOffers | CipherOffers]) -> "Search":
        wanted = list(dict.fromkeys(kernel for each in sets.values() for kernel in each.kernels))
        kernels = {goal: setting.kernels(wanted, goal) for goal in GOALS}
        has_ciphers = any(isinstance(each, CipherOffers) for each in sets.values())
        configs = [
            Configuration(level, of_kernels, ciphers)
            for level, of_kernels, ciphers in product(GOALS, repeat=3)
            if ciphers == level or (has_ciphers and ciphers == "speed")  # compact ciphers are not worth -O2
        ]
        return cls(
            list(sets), [(m, [[*each.offers(m, kernels[m.kernels])] for each in sets.values()]) for m in configs]
        )

    def at_level(self, level: Goal) -> "Search":
        return replace(self, menus=[(config, offers) for config, offers in self.menus if config.level == level])

    def ordinary(self, goal: Goal) -> Fit:
        """What --optimize gives without a limit."""
        (offers,) = (offers for config, offers in self.menus if config == Configuration(goal, goal, goal))
        usual = [[offer for offer in of_set if offer.ordinary_for == goal] for of_set in offers]
        (fit,) = self._combined(Configuration(goal, goal, goal), usual, inf)
        return fit

    def fits(self, flash: float, stack: float) -> list[Fit]:
        """Among them are the fastest and the smallest."""
        return [
            fit
            for config, offers in self.menus
            for fit in self._combined(config, [[o for o in of_set if o.stack <= stack] for of_set in offers], flash)
        ]

    def least_flash(self, stack: float) -> int | None:
        return min((fit.flash for fit in self.fits(inf, stack)), default=None)

    def least_stack(self, flash: float) -> int | None:
        depths = sorted({offer.stack for _, offers in self.menus for of_set in offers for offer in of_set})
        first = bisect_left(depths, True, key=lambda depth: bool(self.fits(flash, depth)))
        return depths[first] if first < len(depths) else None

    def _combined(self, config: Configuration, offers: Sequence[Sequence[Offer]], flash: float) -> list[Fit]:
        """Flash adds up only among choices that share the same sections, so each such group has its own front."""
        fronts: dict[Shared, list[_Partial]] = {frozenset(): [_Partial(0, 0, ())]}
        for of_set in offers:
            alone: dict[Shared, list[_Partial]] = {}
            for offer in of_set:
                alone.setdefault(offer.shared, []).append(_Partial(offer.own, offer.score, (offer,)))
            grown: dict[Shared, list[_Partial]] = {}
            for more, additions in alone.items():
                best = _front(additions)
                for shared, front in fronts.items():
                    room = flash - _size(shared | more)
                    grown.setdefault(shared | more, []).extend(
                        _Partial(a.own + b.own, a.score + b.score, a.offers + b.offers)
                        for a, b in product(front, best)
                        if a.own + b.own <= room
                    )
            fronts = {shared: _front(partials) for shared, partials in grown.items() if partials}
        return [self._fit(config, partial, _size(shared)) for shared, front in fronts.items() for partial in front]

    def _fit(self, config: Configuration, partial: _Partial, shared: int) -> Fit:
        sets = {name: offer.config for name, offer in zip(self.names, partial.offers, strict=True) if offer.config}
        stack = max(offer.stack for offer in partial.offers)
        return Fit(partial.score, partial.own + shared, stack, replace(config, sets=sets))


def _size(shared: Shared) -> int:
    return sum(size for _, size in shared)


def _front(partials: Iterable[_Partial]) -> list[_Partial]:
    """Those that are faster than all that are no larger."""
    front: list[_Partial] = []
    for partial in sorted(partials, key=lambda partial: (partial.own, partial.score)):
        if not front or partial.score < front[-1].score:
            front.append(partial)
    return front


def fastest(search: Search, goal: Goal, flash: int | None, stack: int | None, part: Capacity | None) -> Fit:
    """Raises BadChoice if nothing fits."""
    usual = [search.ordinary(each) for each in GOALS if each == "size" or goal == "speed"]
    # Room that nobody offered is not taken: what has no limit, or one beyond the part, keeps to the ordinary output's.
    usual_flash, usual_stack = max(fit.flash for fit in usual), max(fit.stack for fit in usual)
    most_flash = _room(flash, usual_flash, usual_flash if goal == "size" else part.flash if part else None)
    most_stack = _room(stack or usual_stack + usual_stack // _STACK_LEEWAY, usual_stack, part.ram if part else None)
    search = search.at_level("size") if goal == "size" else search
    if fits := search.fits(most_flash, most_stack) or search.fits(flash or inf, stack or inf):
        # The ordinary output gives way only to a config that is surely faster.
        favoured = usual[0]._replace(score=usual[0].score - UNCERTAINTY * len(search.names))
        fits += [favoured] * (favoured.flash <= most_flash and favoured.stack <= most_stack)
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
    within = {"flash": f" with {stack} of stack" * bool(stack), "stack": f" with {flash} of flash" * bool(flash)}
    ways = [f"{size} bytes of {name}{within[name]}" for name, size in least.items() if size]
    if not ways:  # each limit is too low by itself
        smallest, shallowest = search.least_flash(inf) or 0, search.least_stack(inf) or 0
        pairs = (smallest, search.least_stack(smallest)), (search.least_flash(shallowest), shallowest)
        ways = [f"{a} bytes of flash with {b} of stack" for a, b in dict.fromkeys(pairs)]
    return BadChoice(
        "max_stack" if least["stack"] and not least["flash"] else "max_flash",
        f"nothing fits {given}: for {', '.join(search.names)}, the smallest possible is {', or '.join(ways)}. Nothing "
        "was written. Raise the limit, or ask for less: fewer operations, as with --only ecdsa-verify, or fewer or "
        "smaller sets.",
    )
