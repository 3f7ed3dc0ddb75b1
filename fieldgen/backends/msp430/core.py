"""What the MSP430's instructions do, on integers or on terms. `isa.py` has the arithmetic on words."""

from abc import abstractmethod
from functools import cache
from typing import Any

from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import (
    ADDRESS_BITS,
    SP,
    SR,
    WORD_BITS,
    WORD_MASK,
    Immediate,
    Instruction,
    Memory,
    Mode,
    Operand,
    Register,
    Symbol,
)
from fieldgen.backends.msp430.multiplier_model import MultiplierModel
from fieldgen.backends.msp430.timing import SOURCE_CYCLES
from fieldgen.machine import core
from fieldgen.machine.core import Control, Convention, Word, Words, effect
from fieldgen.machine.terms import field
from fieldgen.support.errors import MachineFault

# The bits of the status register.
CARRY, ZERO, NEGATIVE, ENABLE, OVERFLOW = 0, 1, 2, 3, 8
CLOCKS, CLOCK_BITS = 5, 3  # OSCOFF, SCG0 and SCG1, which a running caller may have set

_ABSOLUTE, _INCREMENT = Mode.ABSOLUTE, Mode.INCREMENT  # since Python is slow to look up an enum's member


@cache
def convention_of(abi: Abi) -> Convention:
    return Convention(
        word_bits=WORD_BITS,
        register_bits=abi.register_bits,
        arguments=abi.argument_registers,
        result=[abi.result],
        scratch=abi.scratch,
        preserved={register: register.name for register in abi.preserved},
        has_bare_routines=True,
    )


class Core(core.Core[Instruction]):
    """Of the flags it follows C and Z, since no instruction of the table reads N or V.

    The multiplier's registers lie in memory, and may be touched only at the right cycles. A run must keep the clock.
    """

    FLAGS = (("carry", 1), ("result", WORD_BITS))
    STATE = ("interrupts", "clocks")

    carry: Word
    result: Word  # zero just if Z is set
    clocks: Word

    def _set_up(self, chip: Chip) -> None:
        """Sets the core up for a chip. A run calls this before anything else."""
        self.chip, self.convention = chip, convention_of(chip.abi)
        self._is_large, self._address_mask = chip.abi.is_large, (1 << chip.abi.register_bits) - 1
        self._multiplier, self._ports = MultiplierModel(chip), multiplier.ports_by_address(chip)

    @abstractmethod
    def _is_exposed(self) -> bool:
        """Whether an interrupt can come, although the code is meant to keep handlers from the multiplier."""

    @abstractmethod
    def _read_control(self) -> Word:
        """Gives MPY32CTL0, whose mode bits outlast a call."""

    @abstractmethod
    def _write_control(self, value: Word) -> None: ...

    @staticmethod
    def control(instruction: Instruction) -> Control:
        operation, source = instruction.operation, instruction.source
        if operation.compute:
            return "return" if instruction.destination is isa.PC else "plain", None
        if operation in isa.CONDITIONS:
            return "branch", source
        if operation in isa.CALLS and isinstance(source, Symbol):
            return "call", source.name
        return ("label", source) if operation is isa.LABEL else ("plain", None)

    def condition(self, branch: Instruction) -> Word:
        return isa.CONDITIONS[branch.operation](self.carry, self.result)

    def link(self, return_address: Words) -> None:
        self._push(return_address[0], self.chip.abi.pointer_bytes)

    def unlink(self, instruction: Instruction) -> Words:
        return (self._pop(self.chip.abi.pointer_bytes),)

    def execute(self, instruction: Instruction) -> None:
        operation, source, destination = instruction.operation, instruction.source, instruction.destination
        size = 1 if instruction.byte else 2 if operation.bits == WORD_BITS else 4  # of its operands in memory
        if operation.compute is None:
            self._transfer_with_stack(instruction, size)
        elif destination is isa.CG:  # a NOP
            pass
        elif size > 1 and (operation is isa.MOV or operation is isa.MOVA):
            self._put(destination, size, self._fetch(source, size))
        elif destination is SR or destination is SP:
            self._adjust(instruction, self._fetch(source, size), size)
        else:
            self._compute(instruction, self._fetch(source, size), size)

    def _adjust(self, instruction: Instruction, source: Word, size: int) -> None:
        """Arithmetic on SR or SP is like any other, but a run has more to check there."""
        self._compute(instruction, source, size)

    def _compute(self, instruction: Instruction, source: Word, size: int) -> Word:
        """Returns the result too."""
        operation, destination = instruction.operation, instruction.destination
        assert operation.compute
        old = self._fetch(destination, size, is_source=False) if operation.reads_destination else 0
        if instruction.byte:
            outcome = isa.on_bytes(operation.compute, source, old, self.carry)
        else:
            outcome = operation.compute(source, old, self.carry)
        result = outcome & (1 << operation.bits) - 1
        if operation.writes_flags:
            self.carry = outcome >> operation.bits
            self.result = result if operation.bits == WORD_BITS else isa.as_tested(result)
        if operation is isa.SXT and isinstance(destination, Register):  # which fills all 20 bits
            result = self._with_any_top(result)
        if operation.writes_destination:
            self._put(destination, size, result)
        return result

    def _with_any_top(self, word: Word) -> Word:
        """The word as a register of 20 bits may hold it, with anything in the top four."""
        return word + (self.unknown(ADDRESS_BITS - WORD_BITS) << WORD_BITS) if self._is_large else word

    # Operands

    def _fetch(self, operand: Operand | None, size: int, *, is_source: bool = True) -> Word:
        if type(operand) is Register:
            return self._get(operand, size) if self._is_large or operand is SR else self.registers[operand]
        if type(operand) is Memory:
            address = self._address(operand)
            value = self._read(address, size, self.started + SOURCE_CYCLES[operand.mode] if is_source else None)
            if operand.mode is _INCREMENT:
                self._put(operand.base, size, address + size & self._address_mask)
            return value
        if type(operand) is Immediate:
            return operand.value
        return self.address_of(operand.name) if type(operand) is Symbol else 0

    def _put(self, operand: Operand | None, size: int, value: Word) -> None:
        if type(operand) is Memory:
            self._write(self._address(operand), size, value, self.cycles)
        elif operand is SR:
            self._set_status(value)
        else:
            if operand is SP:
                self.move_stack(value)
            self.registers[operand] = value

    def _address(self, operand: Memory) -> Word:
        if operand.mode is _ABSOLUTE:
            return operand.offset
        base = self.registers[operand.base]
        offset = self.address_of(operand.table.name) if operand.table else operand.offset
        if offset == 0:
            return base
        return self._far_indexed(base, offset) if self._is_large else base + offset & WORD_MASK

    @effect
    def _far_indexed(self, base: Word, offset: int) -> Word:
        """On the MSP430X, an indexed address stays below 64 KiB if its base is."""
        return field(base + offset, 0, WORD_BITS if base <= WORD_MASK else ADDRESS_BITS)

    # Registers

    def _get(self, register: Register, size: int = 2) -> Word:
        if register is not SR:
            return self.registers[register] & WORD_MASK if self._is_large and size <= 2 else self.registers[register]
        zero = isa.CONDITIONS[isa.JEQ](self.carry, self.result)
        bits: dict[int, Any] = {CARRY: self.carry, ZERO: zero, ENABLE: self.interrupts, CLOCKS: self.clocks}
        bits |= {NEGATIVE: self.unknown(1), OVERFLOW: self.unknown(1)}
        return sum(value << bit for bit, value in bits.items())

    def _set_status(self, value: Word) -> None:
        self.carry, self.result = field(value, CARRY, 1), 1 - field(value, ZERO, 1)
        self.interrupts, self.clocks = field(value, ENABLE, 1), field(value, CLOCKS, CLOCK_BITS)

    # The stack

    def _transfer_with_stack(self, instruction: Instruction, size: int) -> None:
        source, highest = instruction.source, instruction.destination
        if instruction.operation is isa.PUSH:
            self._push(self._fetch(source, size), size)
            return
        assert isinstance(source, Immediate) and isinstance(highest, Register) and highest.number
        highest_first = isa.REGISTERS[highest.number : highest.number - source.value : -1]
        if instruction.operation in isa.PUSHES_OF_MANY:
            for register in highest_first:
                self._push(self._get(register, size), size)
        else:
            for register in reversed(highest_first):
                self.registers[register] = self._pop(size)

    def _push(self, value: Word, size: int) -> None:
        self._put(SP, size, self.registers[SP] - size & self._address_mask)
        self._write(self.registers[SP], size, value, self.cycles)

    def _pop(self, size: int) -> Word:
        value = self._read(self.registers[SP], size, None)
        self._put(SP, size, self.registers[SP] + size)
        return value

    # Memory, and the multiplier's registers in it

    @effect
    def _read(self, address: Word, size: int, cycle: int | None) -> Word:
        """The `cycle` is None for a destination, which must not be one of the multiplier's registers."""
        if address not in self._ports:
            if size <= 2:
                return self.load(address, size)
            return self._from_words(self.load(address, 2), self.load(address + 2, 2))
        port = self._port(address, size)
        if cycle is None:
            raise self.failure(f"{port.name} is both read and written")
        if port is not multiplier.CONTROL:
            return self._multiplier.read(port, cycle)
        if not self._multiplier.is_idle(cycle):
            raise MachineFault(f"{port.name} is read before it is ready")
        return self._read_control()

    @effect
    def _write(self, address: Word, size: int, value: Word, cycle: int) -> None:
        if address in self._ports:
            self._write_port(self._port(address, size), value, cycle)
        elif size <= 2:
            self.store(address, size, value)
        else:
            low, high = self._to_words(value)
            self.store(address, 2, low)
            self.store(address + 2, 2, high)

    def _to_words(self, address: Word) -> Words:
        return field(address, 0, WORD_BITS), field(address, WORD_BITS)

    def _from_words(self, low: Word, high: Word) -> Word:
        return low + (field(high, 0, ADDRESS_BITS - WORD_BITS) << WORD_BITS)

    def _write_port(self, port: isa.Word, value: Word, cycle: int) -> None:
        self._multiplier.write(port, value, cycle)
        if port is multiplier.CONTROL:
            self._write_control(value)
            if self._is_exposed():  # to a handler, which may set the mode bits again
                self._multiplier.reset()

    def _port(self, address: int, size: int) -> isa.Word:
        port = self._ports[address]
        if size == 1:
            raise self.failure(f"{port.name} is accessed as a byte")
        if port is not multiplier.CONTROL and self._is_exposed():
            cause = "interrupts are enabled, or were until the last instruction"
            raise MachineFault(f"{port.name} is used while an interrupt can come: {cause}")
        return port
