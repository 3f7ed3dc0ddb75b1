"""From a request with limits to the search for its configuration, and to what the manifest says of the result."""

from collections.abc import Callable, Collection, Sequence
from itertools import product

from fieldgen.backends.base import Target
from fieldgen.emitter.configuration import Configuration
from fieldgen.emitter.fields import having_generated
from fieldgen.emitter.fitting.candidates import GOALS, CipherCandidates, SetCandidates, field_configurations
from fieldgen.emitter.fitting.search import Fit, Options, Search
from fieldgen.emitter.fitting.sections import sections_of
from fieldgen.emitter.runtime.curve import wanted_fields
from fieldgen.interface.manifest import FitEntry, Manifest
from fieldgen.sets import CipherSet, ParameterSet
from fieldgen.support.workers import Progress, unshown

_GOAL_WORDS = {"speed": "fast", "size": "compact"}


def search_for(
    target: Target,
    names: Collection[str],
    sets: Sequence[ParameterSet],
    operations: Callable[[ParameterSet], list[str]],
    ciphers: Sequence[CipherSet],
    progress: Progress = unshown,
) -> Search:
    """`names` are those of all sets and ciphers, in lower case."""
    fields = [
        wanted
        for each in sets
        for config in field_configurations(target, each, operations(each))
        for wanted in wanted_fields(each, operations(each), target, config, names, GOALS)
    ]
    target = having_generated(target, fields, progress)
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
    options = [
        Options(c, [list(each.under(c, kernels[c.kernels])) for each in by_name.values()])
        for c in progress(common, "Fitting")
    ]
    return Search(list(by_name), options)


def fit_entry(fit: Fit, manifest: Manifest) -> FitEntry:
    common = []
    if any(entry.curve for entry in manifest.sets):
        common.append(f"{_GOAL_WORDS[fit.config.kernels]} table scans and hashes")
    if manifest.ciphers:
        common.append(f"{_GOAL_WORDS[fit.config.ciphers]} ciphers")
    choices = fit.summaries | {"all sets": ", ".join(common)} if common else fit.summaries
    return FitEntry(flash=fit.flash, stack=fit.stack, choices=choices)
