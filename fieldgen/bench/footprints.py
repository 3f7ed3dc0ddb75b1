"""What whole images take of a part's flash and RAM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fieldgen.backends.base import Capacity, Harness
from fieldgen.backends.registry import target_of
from fieldgen.bench.measurement import Result
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import CipherEntry, Manifest, SetEntry


@dataclass(frozen=True)
class Footprint:
    """Of an image with the protocols or ciphers of some sets, or all field functions of those that have none."""

    sets: list[str]
    scheme: str | None  # if it is one over a pairing, which is linked alone
    flash: int
    stack: int
    fits: bool | None  # None if the part is not known

    @property
    def name(self) -> str:
        return ", ".join(self.sets) + f": {self.scheme}" * bool(self.scheme)


def fits(capacity: Capacity | None, flash: int | None, stack: int | None) -> bool | None:
    return (flash or 0) <= capacity.flash and (stack or 0) <= capacity.ram if capacity else None


def everything(manifest: Manifest) -> list[tuple[SetEntry | CipherEntry, Function]]:
    """All that was asked for, which is what --max-flash and --max-stack limit."""
    of_sets = [(entry, f) for entry in manifest.sets for f in (entry.curve or entry).functions]
    return [*of_sets, *((cipher, function) for cipher in manifest.ciphers for function in cipher.functions)]


def linked_flash(harness: Harness, manifest: Manifest) -> int | None:
    return harness.flash([entry.prefix + function.name for entry, function in everything(manifest)])


def deepest(manifest: Manifest, results: Sequence[Result]) -> int:
    names = {(entry.name, function.name) for entry, function in everything(manifest)}
    return max(r.stack or 0 for r in results if (r.set, r.function.partition("/")[0]) in names)


def footprints(harness: Harness, manifest: Manifest, results: Sequence[Result]) -> Iterator[Footprint]:
    """Of each set, and of all together."""

    def footprint(scheme: str, linked: Sequence[tuple[SetEntry | CipherEntry, Function]]) -> Iterator[Footprint]:
        if (flash := harness.flash([entry.prefix + function.name for entry, function in linked])) is not None:
            names = {(entry.name, function.name) for entry, function in linked}
            stack = max(r.stack or 0 for r in results if (r.set, r.function.partition("/")[0]) in names)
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
