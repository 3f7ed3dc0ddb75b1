"""What whole images take of a part's flash and RAM, and of the limits that the manifest records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fieldgen.backends.base import Capacity, Harness
from fieldgen.backends.registry import target_of
from fieldgen.bench.measurement import Result
from fieldgen.emitter.configuration import LEVELS
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Entry, Manifest, SetEntry
from fieldgen.support.errors import CheckFailed

_Linked = list[tuple[Entry, Function]]  # the functions in one image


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


def _everything(manifest: Manifest) -> _Linked:
    """All that was asked for, which is what --max-flash and --max-stack limit."""
    of_sets = [(entry, f) for entry in manifest.sets for f in (entry.curve or entry).functions]
    return [*of_sets, *((cipher, function) for cipher in manifest.ciphers for function in cipher.functions)]


def linked_flash(harness: Harness, manifest: Manifest) -> int | None:
    return harness.flash([function.symbol(entry.prefix) for entry, function in _everything(manifest)])


def _deepest(linked: _Linked, results: Sequence[Result]) -> int:
    names = {(entry.name, function.name) for entry, function in linked}
    return max(result.stack or 0 for result in results if (result.set, result.function.partition("/")[0]) in names)


def footprints(harness: Harness, manifest: Manifest, results: Sequence[Result]) -> Iterator[Footprint]:
    """The footprint of each set, and that of all together."""
    images: list[tuple[str, _Linked]] = []
    for entry in manifest.entries:
        operations = entry.curve.operations if isinstance(entry, SetEntry) and entry.curve else []
        for scheme, names in protocols.by_image(operations).items() or [("", [])]:
            images.append((scheme, [(entry, f) for f in protocols.functions_of(names) or entry.functions]))
    if len(manifest.entries) > 1:
        images.append(("", _everything(manifest)))
    for scheme, linked in images:
        if (flash := harness.flash([function.symbol(entry.prefix) for entry, function in linked])) is not None:
            sets, stack = list(dict.fromkeys(entry.name for entry, _ in linked)), _deepest(linked, results)
            yield Footprint(sets, scheme or None, flash, stack, fits(target_of(manifest).capacity, flash, stack))


class Usage(NamedTuple):
    resource: str  # flash or stack
    used: int
    limit: int

    def __str__(self) -> str:
        outcome = "within" if self.used <= self.limit else f"{self.used - self.limit:,} over"
        return f"{self.used:,} bytes of {self.resource}, {outcome} --max-{self.resource} {self.limit}"


def usages(harness: Harness, manifest: Manifest, results: Sequence[Result] = ()) -> list[Usage]:
    """The use of each resource that has a limit. The stack's is known only from `results`."""
    flash = linked_flash(harness, manifest) if manifest.choices.max_flash else None
    stack = _deepest(_everything(manifest), results) if results else None
    pairs = ("flash", flash, manifest.choices.max_flash), ("stack", stack, manifest.choices.max_stack)
    return [Usage(resource, used, limit) for resource, used, limit in pairs if used is not None and limit]


def require_within(manifest: Manifest, found: Sequence[Usage]) -> None:
    if over := [str(usage) for usage in found if usage.used > usage.limit]:
        raise CheckFailed(
            f"everything together takes {', and '.join(over)}. The limits were met for unedited files, and for "
            f"Debian's GCC at {LEVELS[manifest.optimize]}; build that way, or lower the limit by the excess."
        )
