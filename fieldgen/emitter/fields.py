"""Generates fields on all cores before they are asked for, and each only once. They take most of `emit`'s time."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from fieldgen.backends.base import EmittedField, Target
from fieldgen.codegen.field_code import Needs
from fieldgen.sets import BinaryField, PrimeField
from fieldgen.support.workers import Progress, gathered

_LOOPED_SHARE = 0.25  # of the time that an unrolled field takes to generate


class WantedField(NamedTuple):
    name: str
    field: PrimeField | BinaryField
    needs: Needs

    @property
    def effort(self) -> float:
        """Roughly, so that the longest start first."""
        return self.field.bits * (1 if self.needs.goal == "speed" else _LOOPED_SHARE)


class _Remembering:
    def __init__(self, target: Target) -> None:
        self.target, self.known = target, dict[WantedField, EmittedField]()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.target, name)

    def emit_field(self, set_name: str, field: PrimeField | BinaryField, needs: Needs) -> EmittedField:
        if (wanted := WantedField(set_name, field, needs)) not in self.known:
            self.known[wanted] = self.target.emit_field(*wanted)
        known = self.known[wanted]
        return replace(known, entry=known.entry.model_copy())  # The caller fills in the rest of the entry.


def remembering(target: Target) -> Target:
    """The same target, but it keeps its fields."""
    return cast(Target, _remembering(target))


def having_generated(target: Target, fields: Iterable[WantedField], progress: Progress) -> Target:
    """The same target, but it has these fields ready, and keeps any others that it is asked for."""
    keeper = _remembering(target)
    missing = [wanted for wanted in dict.fromkeys(fields) if wanted not in keeper.known]
    jobs = [partial(keeper.target.emit_field, *wanted) for wanted in missing]
    if target.choices.search:  # A long search uses all cores for one field, and one often takes most of the time.
        made = [job() for job in progress(jobs, "Searching")]
    else:
        made = gathered(jobs, [wanted.effort for wanted in missing], progress, "Generating fields")
    keeper.known.update(zip(missing, made, strict=True))
    return cast(Target, keeper)


def _remembering(target: Target | _Remembering) -> _Remembering:
    return target if isinstance(target, _Remembering) else _Remembering(target)
