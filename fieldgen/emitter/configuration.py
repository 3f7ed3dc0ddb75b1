"""How a directory trades speed against size. --optimize makes all these choices at once, and a limit one by one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.multiplication import Budget

LEVELS = {"speed": "-O2", "size": "-Os"}


@dataclass(frozen=True)
class CurveConfiguration:
    order: Goal  # for the field modulo the order
    endomorphisms: bool
    budget: Budget
    twist_teeth: int


@dataclass(frozen=True)
class SetConfiguration:
    field: Goal
    curve: CurveConfiguration | None = None  # None leaves it to --optimize
    is_trimmed: bool = False  # whether the field's product also squares and inverts, to save flash
    has_own_inversion: bool = False  # where the one that the order shares would take more stack

    @property
    def ordinary_for(self) -> Goal | None:
        """The --optimize that gives this field when there is no limit."""
        return None if self.is_trimmed or self.has_own_inversion else self.field


@dataclass(frozen=True)
class Configuration:
    level: Goal  # for compiling the C
    kernels: Goal  # for the table scans and the hashes
    ciphers: Goal
    sets: Mapping[str, SetConfiguration] = field(default_factory=dict)

    def of(self, name: str) -> SetConfiguration:
        return self.sets.get(name, SetConfiguration(self.level))
