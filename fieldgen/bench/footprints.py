"""What whole images take of a part's flash and RAM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fieldgen.backends.base import Capacity, Harness
from fieldgen.backends.registry import target_of
from fieldgen.bench.ciphers import LENGTHS
from fieldgen.bench.measurement import Result, cases_of, result_name
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import CipherEntry, Manifest, SetEntry


@dataclass(frozen=True)
class Footprint:
    """The size of an image with some sets' protocols or ciphers, or with all field functions if they have none."""

    sets: list[str]
    scheme: str | None  # if it is one over a pairing, which is linked alone
    flash: int
    stack: int
    fits: bool | None  # None if the part is not known

    @property
    def name(self) -> str:
        sets = ", ".join(self.sets)
        return f"{sets}: {self.scheme}" if self.scheme else sets


def fits(capacity: Capacity | None, flash: int | None, stack: int | None) -> bool | None:
    return (flash or 0) <= capacity.flash and (stack or 0) <= capacity.ram if capacity else None


def everything(manifest: Manifest) -> list[tuple[SetEntry | CipherEntry, Function]]:
    """All that was asked for, which is what --max-flash and --max-stack limit."""
    of_sets = [(entry, f) for entry in manifest.sets for f in (entry.curve or entry).functions]
    return [*of_sets, *((cipher, function) for cipher in manifest.ciphers for function in cipher.functions)]


def linked_flash(harness: Harness, manifest: Manifest) -> int | None:
    return harness.flash([function.symbol(entry.prefix) for entry, function in everything(manifest)])


def deepest(manifest: Manifest, results: Sequence[Result]) -> int:
    return _deepest_of(everything(manifest), results)


def _deepest_of(linked: Sequence[tuple[SetEntry | CipherEntry, Function]], results: Sequence[Result]) -> int:
    names = {
        (entry.name, result_name(function, case))
        for entry, function in linked
        for case in (cases_of(entry, function) if isinstance(entry, SetEntry) else (None, *LENGTHS))
    }
    return max(result.stack or 0 for result in results if (result.set, result.function) in names)


def footprints(harness: Harness, manifest: Manifest, results: Sequence[Result]) -> Iterator[Footprint]:
    """The footprint of each set, and that of all together."""

    def footprint(scheme: str, linked: Sequence[tuple[SetEntry | CipherEntry, Function]]) -> Iterator[Footprint]:
        if (flash := harness.flash([function.symbol(entry.prefix) for entry, function in linked])) is not None:
            stack = _deepest_of(linked, results)
            sets = list(dict.fromkeys(entry.name for entry, _ in linked))
            yield Footprint(sets, scheme or None, flash, stack, fits(target_of(manifest).capacity, flash, stack))

    for entry in manifest.sets:
        for scheme, names in protocols.by_image(entry.curve.operations).items() if entry.curve else [("", [])]:
            linked = [(entry, function) for function in protocols.functions_of(names) or entry.functions]
            yield from footprint(scheme, linked)
    for cipher in manifest.ciphers:
        yield from footprint("", [(cipher, function) for function in cipher.functions])
    if len(manifest.sets) + len(manifest.ciphers) > 1:
        yield from footprint("", everything(manifest))
