"""Executes instructions from their table, on integers or on the prover's terms. Memory and calls are left open."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.isa import SP, Word, Words
from fieldgen.machine.load_store import WORD_BYTES, Address, Instruction, Operation, Register, Shifted

Cell = Register | tuple[Register, int]  # a core register, or a word of a d or a wr

_LIST_LOADS = (isa.LDM, isa.POP, isa.VLDM, isa.VPOP)


@cache
def cells_of(register: Register) -> tuple[Cell, ...]:
    if register.bank == "r":
        return (register,)
    return tuple((part, half) for part in isa.parts_of(register) for half in (0, 1))


class Core(ABC):
    cells: dict[Cell, Word]
    carry: Word
    result: Word  # that set the flags

    @abstractmethod
    def _load(self, address: Word, size: int, alignment: int) -> Word: ...

    @abstractmethod
    def _store(self, address: Word, size: int, alignment: int, value: Word) -> None: ...

    @abstractmethod
    def _address_of(self, symbol: str) -> Word: ...

    def _set(self, register: Register, value: Word) -> None:
        """Of a core register."""
        self.cells[register] = value

    def _evaluate(self, operation: Operation, inputs: list[Any]) -> Any:
        assert operation.compute
        return operation.compute(*inputs)

    def execute(self, step: Instruction) -> None:
        """Anything but a branch, a call or BX. A POP leaves the address to return to in pc's cell."""
        operation, operands = step
        if operation.compute:
            self._compute(operation, operands)
        elif operation is isa.ADDRESS_OF:
            self._set(operands[0], self._address_of(operands[1]))
        elif operation.form[-1] == "{":
            self._transfer_list(operation, operands[0] if len(operands) > 1 else SP, operands[-1])
        else:
            self._transfer(operation, *operands)

    def _read(self, operand: Register | Shifted | int) -> Word | Words:
        if isinstance(operand, int):
            return operand
        if isinstance(operand, Shifted):
            return isa.shift(self.cells[operand.register], operand.kind, operand.amount)
        return self.cells[operand] if operand.bank == "r" else tuple(self.cells[cell] for cell in cells_of(operand))

    def _compute(self, operation: Operation, operands: tuple[Any, ...]) -> None:
        pairs = list(zip(operation.form, operands, strict=True))
        inputs = [self._read(operand) for kind, operand in pairs if kind not in "wW"]
        targets = [operand for kind, operand in pairs if kind in "wmWM"]
        results = self._evaluate(operation, [*inputs, self.carry] if operation.reads_carry else inputs)
        if operation.sets_flags:
            self.result, self.carry = results
            results = self.result
        for target, result in zip(targets, results if len(targets) > 1 else [results], strict=True):
            if target.bank == "r":
                self._set(target, result)
            else:
                self.cells.update(zip(cells_of(target), result * 2, strict=False))

    def _transfer(self, operation: Operation, register: Register, address: Address) -> None:
        base, offset = self.cells[address.base], self._read(address.offset)
        size = 1 if operation in (isa.LDRB, isa.STRB) else WORD_BYTES
        alignment = 8 if operation.needs == "wmmx" else size
        self._move([register], base if address.advances else base + offset, operation in isa.LOADS, size, alignment)
        if address.advances:
            self._set(address.base, base + offset)

    def _transfer_list(self, operation: Operation, base: Register, registers: tuple[Register, ...]) -> None:
        length = WORD_BYTES * sum(len(cells_of(register)) for register in registers)
        if is_push := operation in (isa.PUSH, isa.VPUSH):
            self._set(SP, self.cells[SP] - length)
        start = self.cells[base]
        self._move(list(registers), start, operation in _LIST_LOADS, WORD_BYTES, WORD_BYTES)
        if not is_push:
            self._set(base, start + length)

    def _move(self, registers: list[Register], address: Word, is_load: bool, size: int, alignment: int) -> None:
        for index, cell in enumerate(cell for register in registers for cell in cells_of(register)):
            place = (address + WORD_BYTES * index, size, WORD_BYTES) if index else (address, size, alignment)
            if is_load:
                self.cells[cell] = self._load(*place)
            else:
                self._store(*place, self.cells[cell] & 0xFF if size == 1 else self.cells[cell])
