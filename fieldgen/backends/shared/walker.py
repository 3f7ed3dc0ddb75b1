"""What any processor's symbolic run keeps track of: where it is, what it has reached, and its limits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic

from fieldgen.backends.shared.reading import Assembly, Instruction, Listing
from fieldgen.machine.terms import Field, Value
from fieldgen.proof.execution import MOST_TERMS, Place, World
from fieldgen.proof.verdicts import Leak, NotProved, Refuted

_DEEPEST_CALL = 32


class Walker(ABC, Generic[Instruction]):
    def __init__(self, assembly: Assembly[Instruction], world: World) -> None:
        self._assembly, self._world = assembly, world
        self._place: Place | None = None
        self._entered: set[str] = set()
        self._most_terms = len(world.pool) + MOST_TERMS
        self._executed = self._depth = 0

    @abstractmethod
    def _is_label(self, instruction: Instruction) -> bool: ...

    @abstractmethod
    def _enter(self, symbol: str) -> None:
        """Runs a routine, from the call through the return."""

    def _run(self, symbol: str) -> None:
        """The same, and a fault names its line."""
        try:
            self._enter(symbol)
        except (NotProved, Refuted) as fault:
            if self._place:
                fault.args = ("{}:{}: {}".format(*self._place, fault),)
            raise

    @contextmanager
    def _inside(self, symbol: str) -> Iterator[Listing[Instruction]]:
        listing = self._assembly.routines[symbol]
        if listing.fault:
            self._place = None  # the fault has its own
            raise NotProved(listing.fault)
        if self._depth == _DEEPEST_CALL:
            raise NotProved(f"calls nest more than {_DEEPEST_CALL} deep")
        if symbol not in self._entered:
            self._entered.add(symbol)
            self._world.reached.add(symbol)
            lines = (line for line, i in zip(listing.lines, listing.code, strict=True) if not self._is_label(i))
            self._world.skipped.update((listing.file, line) for line in lines)
        self._depth += 1
        yield listing
        self._depth -= 1

    def _arrive(self, listing: Listing[Instruction], index: int) -> None:
        self._place = listing.file, listing.lines[index]
        self._world.skipped.discard(self._place)
        if not self._is_label(listing.code[index]):
            self._world.at_instruction(listing.code[index])

    def _count_instruction(self) -> None:
        self._executed += 1
        if self._executed > self._world.most_instructions:
            raise NotProved(f"it has not returned after {self._world.most_instructions:,} instructions")
        if len(self._world.pool) > self._most_terms:
            raise NotProved(f"it has not returned after computing {MOST_TERMS:,} values")

    def _decide(self, taken: Value) -> bool:
        """A branch."""
        if not isinstance(taken, int):
            raise Leak("a branch depends on secret data", taken)
        self._world.jumps.append(bool(taken))
        return bool(taken)

    def _note_origin(self, result: Value) -> None:
        """Of the sum that a result is cut from, so that a lost carry can name its line."""
        if self._place and isinstance(result, Field):
            self._world.origins.setdefault(result.base, self._place)
