"""From a request with limits to the search for its configuration, and to what the manifest says of the result."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any, cast

from fieldgen.backends.base import EmittedField, Target
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.configuration import Configuration
from fieldgen.emitter.fitting.candidates import GOALS, CipherCandidates, SetCandidates
from fieldgen.emitter.fitting.search import Fit, Options, Search
from fieldgen.emitter.fitting.sections import sections_of
from fieldgen.interface.manifest import FitEntry, Manifest
from fieldgen.sets import BinaryField, CipherSet, ParameterSet, PrimeField

_GOAL_WORDS = {"speed": "fast", "size": "compact"}


class _Remembering:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._field = cache(target.emit_field)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    def emit_field(self, set_name: str, field: PrimeField | BinaryField, needs: Needs) -> EmittedField:
        known = self._field(set_name, field, needs)
        return replace(known, entry=known.entry.model_copy())  # The caller fills in the rest of the entry.


def remembering(target: Target) -> Target:
    """The same target, but it keeps its fields, so that those which the search chooses are not generated again."""
    return cast(Target, _Remembering(target))


def search_for(
    target: Target,
    names: Collection[str],
    sets: Iterable[ParameterSet],
    operations: Callable[[ParameterSet], list[str]],
    ciphers: Sequence[CipherSet],
) -> Search:
    """`names` are those of all sets and ciphers, in lower case."""
    by_name: dict[str, SetCandidates | CipherCandidates] = {}
    by_name |= {each.name: SetCandidates(target, names, each, operations(each)) for each in sets}
    by_name |= {each.name: CipherCandidates(target, names, each) for each in ciphers}
    wanted = list(dict.fromkeys(kernel for each in by_name.values() for kernel in each.kernels))
    kernels = {goal: sections_of(target.kernel_files(wanted, goal)) for goal in GOALS}
    common = [
        Configuration(level, of_kernels, of_ciphers)
        for level, of_kernels, of_ciphers in product(GOALS, repeat=3)
        if of_ciphers == level or (ciphers and of_ciphers == "speed")  # Compact ciphers are not worth -O2.
    ]
    options = [Options(c, [list(each.under(c, kernels[c.kernels])) for each in by_name.values()]) for c in common]
    return Search(list(by_name), options)


def fit_entry(fit: Fit, manifest: Manifest) -> FitEntry:
    common = []
    if any(entry.curve for entry in manifest.sets):
        common.append(f"{_GOAL_WORDS[fit.config.kernels]} table scans and hashes")
    if manifest.ciphers:
        common.append(f"{_GOAL_WORDS[fit.config.ciphers]} ciphers")
    choices = fit.summaries | {"all sets": ", ".join(common)} if common else fit.summaries
    return FitEntry(flash=fit.flash, stack=fit.stack, choices=choices)
