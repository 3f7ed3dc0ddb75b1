"""From a request with limits to its config, and to what the manifest says of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, cast

from fieldgen.backends.base import EmittedField, Target
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.configuration import SetConfiguration
from fieldgen.emitter.fitting.offers import CipherOffers, SetOffers, Setting
from fieldgen.emitter.fitting.search import Fit, Search
from fieldgen.interface.manifest import FitEntry, SetEntry
from fieldgen.sets import BinaryField, CipherSet, ParameterSet, PrimeField

_FIELDS = {"speed": "unrolled", "size": "looped"}
_SHARED = {"speed": "fast", "size": "compact"}


class _Remembering:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._field = cache(target.emit_field)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    def emit_field(self, set_name: str, field: PrimeField | BinaryField, needs: Needs) -> EmittedField:
        known = self._field(set_name, field, needs)
        return replace(known, entry=known.entry.model_copy())  # which its user goes on to fill in


def remembering(target: Target) -> Target:
    """The same target, but it generates no field twice."""
    return cast(Target, _Remembering(target))


def search_for(
    setting: Setting,
    sets: Iterable[ParameterSet],
    operations: Callable[[ParameterSet], list[str]],
    ciphers: Sequence[CipherSet],
) -> Search:
    offers: dict[str, SetOffers | CipherOffers] = {s.name: SetOffers(setting, s, operations(s)) for s in sets}
    return Search.of(setting, offers | {cipher.name: CipherOffers(setting, cipher) for cipher in ciphers})


def fit_entry(fit: Fit, sets: Sequence[SetEntry], has_ciphers: bool) -> FitEntry:
    config = fit.config
    choices = {entry.name: _described(entry, config.of(entry.name)) for entry in sets}
    shared = [
        *[f"{_SHARED[config.kernels]} table scans and hashes"] * any(entry.curve for entry in sets),
        *[f"{_SHARED[config.ciphers]} ciphers"] * has_ciphers,
    ]
    if shared:
        choices["all sets"] = ", ".join(shared)
    return FitEntry(flash=fit.flash, stack=fit.stack, choices=choices)


def _described(entry: SetEntry, chosen: SetConfiguration) -> str:
    parts = [f"{'trimmed' if chosen.is_trimmed else _FIELDS[chosen.field]} field"]
    if entry.curve and (config := chosen.curve):
        methods: Mapping[str, str] = entry.curve.methods
        text, budget = " ".join(methods.values()), config.budget
        parts += [f"{_FIELDS[config.order]} order"] * bool(entry.curve.order)
        parts += ["endomorphism"] * ("GLV" in text or "tau" in text)
        if budget.comb and "secret k G" in methods:
            parts.append(f"comb of {budget.comb.tables} x {budget.comb.entries} points")
        parts += [f"windows of {budget.window_bits} bits"] * ("digits" in text)
        if any(name.endswith(("dsa-verify", "ecss-verify")) for name in entry.curve.operations):
            parts.append(f"{1 << budget.generator_width - 2} of G's multiples for verifying")
    return ", ".join(parts)
