"""The prover's `Code`, as far as it is the same on every architecture."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic

from fieldgen.backends.shared.reading import Assembly, Instruction
from fieldgen.codegen.field_code import C
from fieldgen.interface.functions import Function, multiples_words
from fieldgen.interface.storage import Storage
from fieldgen.machine.terms import Value
from fieldgen.proof.execution import World


@dataclass(frozen=True)
class Parsed(ABC, Generic[C, Instruction]):
    chip: C
    assembly: Assembly[Instruction]
    processor: ClassVar[Any]  # the class of its `SymbolicRun`, made from the chip, the assembly and the world
    word_bytes: ClassVar[int]
    forgets_at_loops: ClassVar[bool] = False

    @property
    @abstractmethod
    def addresses(self) -> range: ...

    @property
    @abstractmethod
    def scratch_registers(self) -> dict[Any, str]: ...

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

    def has_accumulator(self, storage: Storage) -> bool:
        return False

    def file_of(self, symbol: str) -> str:
        return self.assembly.routines[symbol].file

    def callees(self, symbol: str) -> set[str]:
        """Without the yield hook, which is the firmware's."""
        controls = map(self.processor.control, self.assembly.routines[symbol].code)
        return {callee for flow, callee in controls if flow == "call" and callee in self.assembly.routines}

    def call(self, world: World, symbol: str, function: Function, arguments: Sequence[Value]) -> Value:
        result: Value = self.processor(self.chip, self.assembly, world).call(symbol, function, arguments)
        return result
