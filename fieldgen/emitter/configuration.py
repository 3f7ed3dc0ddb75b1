"""The choices that --optimize makes all at once, and a limit one by one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.multiplication import Budget

LEVELS = {"speed": "-O2", "size": "-Os"}


@dataclass(frozen=True)
class CurveConfiguration:
    order: Goal  # of the field modulo the order
    endomorphisms: bool
    budget: Budget
    twist_teeth: int


@dataclass(frozen=True)
class SetConfiguration:
    field: Goal
    curve: CurveConfiguration | None = None  # None leaves it to --optimize
    is_trimmed: bool = False  # see `Needs`

    @property
    def ordinary_for(self) -> Goal | None:
        """The --optimize that gives this field."""
        return None if self.is_trimmed else self.field


@dataclass(frozen=True)
class Configuration:
    level: Goal  # at which the C is compiled
    kernels: Goal  # the table scans and the hashes
    ciphers: Goal
    sets: Mapping[str, SetConfiguration] = field(default_factory=dict)

    def of(self, name: str) -> SetConfiguration:
        return self.sets.get(name, SetConfiguration(self.level))
