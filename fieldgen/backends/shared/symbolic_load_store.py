"""The symbolic run of a 32-bit load-store core, on which one register holds a whole address."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from fieldgen.backends.shared.symbolic import SymbolicRun
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import ONES, WORD_BYTES, Instruction, Operation
from fieldgen.machine.load_store_core import LoadStoreCore
from fieldgen.machine.terms import Sum, Value
from fieldgen.proof.frame import Frame


class LoadStoreRun(SymbolicRun[Instruction], LoadStoreCore):
    """An address is kept as a plain sum, which stands for that sum modulo 2^32. An access checks that it has not
    wrapped, and any other use cuts it to a word first.
    """

    moves: ClassVar[Sequence[Operation]]  # those that copy a register
    offsets: ClassVar[Mapping[Operation, int]]  # those that add to their first input or subtract, by their signs

    def store(self, address: Value, size: int, value: Value) -> None:
        is_spill = self._memory.locate(address)[0] is self._frame.region
        super().store(address, size, value if is_spill else self._as_word(value))

    def _open_frame(self, function: Function) -> None:
        self._frame = Frame(self._world, WORD_BYTES, secret_index=self._indexes_constants)
        self.registers[self.stack_register] = self._frame.region.address

    def _put_number(self, value: Value, registers: Sequence[Any]) -> None:
        self.registers[registers[0]] = value

    def _number_in(self, registers: Sequence[Any]) -> Value:
        number: Value = self._as_word(self.registers[registers[0]])
        return number

    def _evaluate(self, operation: Operation, inputs: list[Any]) -> Any:
        if operation in self.offsets and self._is_address(inputs[0]):
            total = inputs[0] + inputs[1] * self.offsets[operation]
            return total if self._is_address(total) else total & ONES
        if operation not in self.moves:
            inputs = [*map(self._as_word, inputs)]
        results = self._evaluate_words(operation, inputs)
        self._note_origin(results[0] if isinstance(results, tuple) else results)
        return results

    def _evaluate_words(self, operation: Operation, inputs: list[Any]) -> Any:
        """Here a back end checks the operations whose time depends on their operands."""
        return super()._evaluate(operation, inputs)

    def _is_address(self, value: object) -> bool:
        regions = self._memory.regions
        return not regions.keys().isdisjoint(value.operands) if isinstance(value, Sum) else value in regions

    def _as_word(self, value: Any) -> Any:
        if isinstance(value, tuple):  # a vector, which may have been loaded from where an address was spilled
            return tuple(map(self._as_word, value))
        return value & ONES if self._is_address(value) else value
