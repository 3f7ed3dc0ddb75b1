"""The choices that --optimize makes all at once, and a limit one by one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.multiplication import Budget

LEVELS = {"speed": "-O2", "size": "-Os"}


@dataclass(frozen=True)
class CurveMix:
    order: Goal  # of the field modulo the order
    endomorphisms: bool
    budget: Budget
    twist_teeth: int


@dataclass(frozen=True)
class SetMix:
    field: Goal
    curve: CurveMix | None = None  # None leaves it to --optimize
    is_trimmed: bool = False  # see `Needs`

    @property
    def ordinary_for(self) -> Goal | None:
        """The --optimize that gives this field."""
        return None if self.is_trimmed else self.field


@dataclass(frozen=True)
class Mix:
    level: Goal  # at which the C is compiled
    kernels: Goal  # the table scans and the hashes
    ciphers: Goal
    sets: Mapping[str, SetMix] = field(default_factory=dict)

    def of(self, name: str) -> SetMix:
        return self.sets.get(name, SetMix(self.level))
