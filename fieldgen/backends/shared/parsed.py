"""The part of the prover's `Code` that runs nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic

from fieldgen.backends.shared.reading import Assembly, Instruction
from fieldgen.codegen.field_code import C
from fieldgen.interface.functions import multiples_words
from fieldgen.interface.storage import Storage


@dataclass(frozen=True)
class Parsed(ABC, Generic[C, Instruction]):
    chip: C
    assembly: Assembly[Instruction]
    word_bytes: ClassVar[int]
    forgets_at_loops: ClassVar[bool] = False

    @property
    @abstractmethod
    def addresses(self) -> range: ...

    @property
    def constant_addresses(self) -> range:
        return self.addresses

    @property
    def hides_addresses(self) -> bool:
        return True

    @property
    def routines(self) -> dict[str, bool]:
        return self.assembly.exported

    @property
    def faults(self) -> list[str]:
        return self.assembly.faults

    def multiples_words(self, storage: Storage) -> int:
        return multiples_words(storage.element_bytes // self.word_bytes)

    def file_of(self, symbol: str) -> str:
        return self.assembly.routines[symbol].file

    def callees(self, symbol: str) -> set[str]:
        """Without the yield hook, which is the firmware's."""
        return self.assembly.routines.keys() & map(self._callee, self.assembly.routines[symbol].code)

    @abstractmethod
    def _callee(self, instruction: Instruction) -> str | None: ...
