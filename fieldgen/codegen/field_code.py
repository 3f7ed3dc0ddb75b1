"""A field's routines, and how they are gathered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeVar

from fieldgen.interface.functions import HALF, Function, hook_function
from fieldgen.interface.fused import FUSED
from fieldgen.interface.manifest import Goal
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Constant


@dataclass(frozen=True)
class Needs:
    """How a field is to be made. The flags ask for more than its public functions, and a target may pass them over."""

    goal: Goal
    wide_sums: bool = False  # for lazy reduction
    kept_tables: bool = False  # PREPARE and MUL_PREPARED, where a product has a table
    bare_routines: bool = False  # for formulas in assembly
    trimmed: bool = False  # an unrolled prime field whose product also squares and inverts, to save flash
    # An inversion by routines of fixed names, which a curve's two fields share. A field alone keeps its own, so that
    # an image can link several directories of fields.
    double_rounds: bool = False


class Chip(Protocol):
    @property
    def yield_hook(self) -> str | None: ...


class Routine(Protocol):
    @property
    def function(self) -> Function: ...

    @property
    def method(self) -> str: ...

    @property
    def constants(self) -> Sequence[Constant]: ...

    @property
    def rivals(self) -> Sequence[tuple[str, int]]:
        """The methods that were tried, with their cycles."""

    @property
    def size(self) -> int: ...

    @property
    def symbols(self) -> Sequence[str]:
        """The routines that it calls, and the constants that it reads or passes."""


C = TypeVar("C", bound=Chip)
R = TypeVar("R", bound=Routine)


@dataclass(frozen=True)
class FieldCode(Generic[C, R]):
    chip: C
    representation: Layout
    routines: dict[str, R]  # the public ones first

    def reached(self, *names: str) -> list[str]:
        """These routines, and those that they call."""
        found = list(names)
        for caller in found:  # grows as it goes
            found += [s for s in dict.fromkeys(self.routines[caller].symbols) if s in self.routines and s not in found]
        return found

    def flash(self, *names: str) -> int:
        """Of these routines, with those that they call and the constants that they read."""
        routines, layout = [self.routines[name] for name in self.reached(*names)], self.representation
        words = sum(map(len, constant_tables(routines, layout.word_bits, layout.words).values()))
        return sum(routine.size for routine in routines) + words * layout.word_bits // 8

    def yields(self, name: str) -> bool:
        """Whether the routine reaches a call of the yield hook."""
        hook = self.chip.yield_hook
        return bool(hook and any(hook_function(hook).name in self.routines[c].symbols for c in self.reached(name)))

    @property
    def constants(self) -> dict[str, list[int]]:
        return constant_tables(self.routines.values(), self.representation.word_bits, self.representation.words)


def constant_tables(routines: Iterable[Routine], bits: int, element_words: int = 0) -> dict[str, list[int]]:
    return {
        constant.name: [constant.value >> bits * i & (1 << bits) - 1 for i in range(constant.words or element_words)]
        for routine in routines
        for constant in routine.constants
    }


class Recipes(Generic[C, R]):
    """Ways to build routines, by name. Only those that something calls are built, and a later recipe wins."""

    def __init__(self, chip: C) -> None:
        self.chip = chip
        self._recipes: dict[str, Callable[[], R]] = {}
        self.wanted: list[str] = []  # besides the field's functions, even if nothing calls them

    def add(self, function: Function, recipe: Callable[[], R]) -> None:
        self._recipes[function.name] = recipe

    def routines(self, *routines: R) -> None:
        self._recipes |= {routine.function.name: partial(_itself, routine) for routine in routines}

    def build(self, names: Iterable[str]) -> dict[str, R]:
        built: dict[str, R] = {}
        wanted = list(names)
        for name in wanted:  # grows as it goes
            if name in self._recipes and name not in built:
                built[name] = self._recipes[name]()
                wanted += built[name].symbols
        return built

    def field_code(self, field: Layout) -> FieldCode[C, R]:
        """With a halving and with fused routines, as far as there are recipes for them."""
        names = (*(function.name for function in field.functions), HALF.name, *FUSED, *self.wanted)
        return FieldCode(self.chip, field, self.build(names))


def _itself(routine: R) -> R:
    return routine
