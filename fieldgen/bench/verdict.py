"""Holds a directory that was built against the limits that its manifest records."""

from collections.abc import Sequence
from typing import NamedTuple

from fieldgen.emitter.configuration import LEVELS
from fieldgen.interface.manifest import Manifest
from fieldgen.support.errors import CheckFailed


class Usage(NamedTuple):
    resource: str  # flash or stack
    used: int
    limit: int

    def __str__(self) -> str:
        outcome = "within" if self.used <= self.limit else f"{self.used - self.limit:,} over"
        return f"{self.used:,} bytes of {self.resource}, {outcome} --max-{self.resource} {self.limit}"


def usages(manifest: Manifest, flash: int | None, stack: int | None) -> list[Usage]:
    """The use of each resource that has a limit, and was measured."""
    pairs = ("flash", flash, manifest.choices.max_flash), ("stack", stack, manifest.choices.max_stack)
    return [Usage(resource, used, limit) for resource, used, limit in pairs if used is not None and limit]


def require_within(manifest: Manifest, found: Sequence[Usage]) -> None:
    if over := [str(usage) for usage in found if usage.used > usage.limit]:
        raise CheckFailed(
            f"everything together takes {', and '.join(over)}. The limits were met for unedited files, and for "
            f"Debian's GCC at {LEVELS[manifest.optimize]}; build that way, or lower the limit by the excess."
        )
