"""Runs parsed routines on symbolic values, straight from the instruction and timing tables."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, cast

from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import (
    SP,
    SR,
    WORD_BITS,
    WORD_MASK,
    Format,
    Immediate,
    Instruction,
    Memory,
    Mode,
    Operand,
    Register,
    Symbol,
)
from fieldgen.backends.msp430.kernels.shift_add import HIGH, LOW
from fieldgen.backends.msp430.run.multiplier_model import MultiplierModel
from fieldgen.backends.msp430.timing import SOURCE_CYCLES, cycles
from fieldgen.backends.shared.reading import Assembly
from fieldgen.backends.shared.walker import Walker
from fieldgen.interface.functions import Function, hook_function
from fieldgen.machine.terms import Value, bounds, field, joined
from fieldgen.proof.execution import StackTooShallow, Summary, World
from fieldgen.proof.verdicts import NotProved, Refuted
from fieldgen.support.errors import MachineFault

LOWEST_ADDRESS = 0x200  # above the peripherals
_FLAG_BITS = _CARRY, _ZERO, _NEGATIVE, _OVERFLOW = 0, 1, 2, 8
_ENABLE_BIT = 3
_CLOCK_BIT, _CLOCK_BITS = 5, 3  # OSCOFF, SCG0 and SCG1, which a running caller may have set
_STATUS_FIELDS = (*range(_CLOCK_BIT + 1), _OVERFLOW, _OVERFLOW + 1, WORD_BITS)  # where each starts
_LOWERS_STACK = {isa.SUB: 1, isa.SUBA: 1, isa.ADD: -1, isa.ADDA: -1}
_MODE_BITS = WORD_MASK ^ sum(1 << bit for bit in (*_FLAG_BITS, _ENABLE_BIT))

# The tables are typed for ints, and terms take the same operators.
_Semantics = Callable[..., Value]


class Processor(Walker[Instruction]):
    """One run. Of the flags it follows C and Z, since no instruction of the tables reads N or V."""

    def __init__(
        self,
        chip: Chip,
        assembly: Assembly[Instruction],
        world: World,
        callers_status: int | None = None,
        word_products: Container[str] = (),
        sets_modes: Callable[[str], bool] = lambda symbol: False,
    ) -> None:
        """`word_products` are routines that have been shown to multiply two registers, and to keep the others."""
        super().__init__(assembly, world)
        self._chip, self._memory = chip, world.memory
        self._abi, self._word_products = chip.abi, word_products
        self._sets_modes = sets_modes
        self._addresses: dict[tuple[Value, Value], Value] = {}  # those that have been stored, by their two words
        self._multiplier, self._ports = MultiplierModel(chip), multiplier.ports_by_address(chip)
        self._constants: dict[str, Value] = {}
        self.registers = {register: self._unknown() for register in isa.REGISTERS[4:]}
        self.carry, self._result = world.memory.unknown(1), world.memory.unknown(WORD_BITS)
        status = world.memory.unknown(WORD_BITS) if callers_status is None else callers_status
        self._interrupts = self._callers_interrupts = field(status, _ENABLE_BIT, 1)
        self._clocks = field(status, _CLOCK_BIT, _CLOCK_BITS)
        self._masked_since = self.cycles = 0
        # Whether MPY32CTL0 has the caller's mode bits, and the words that were read from it while it had.
        self._has_callers_modes, self._saved_modes = True, set[Value]()

    def call(
        self, symbol: str, function: Function, arguments: Sequence[Value], keeping: Container[Register] | None = None
    ) -> Value:
        """It must restore the registers in `keeping`, or else those that the convention says."""
        abi, kinds = self._abi, function.parameters.values()
        on_stack = abi.pointer_bytes * (FROM_STACK in abi.word_registers(kinds))
        extent = range(-self._world.stack_bytes, on_stack)
        self._stack = self._memory.add("the frame", extent, 2, writable=True, secret_index=self._world.tables)
        self._stack.extent = range(on_stack)
        self.registers[SP] = self._stack.address
        for value, kind, parts in zip(arguments, kinds, abi.argument_registers(kinds), strict=True):
            for index, register in enumerate(parts):
                passed = value if kind.is_pointer else self._with_any_top(field(value, index * WORD_BITS, WORD_BITS))
                if register is FROM_STACK:
                    self._write(self._stack.address, on_stack, passed)
                else:
                    self.registers[register] = passed

        keeping = (() if function.is_bare else abi.preserved) if keeping is None else keeping
        kept = [register for register in abi.registers if register in keeping]
        saved = dict(self.registers)
        self._run(symbol)
        if changed := [f"r{r.number}" for r in kept if self.registers[r] is not saved[r]]:
            raise NotProved(f"it is not shown to restore {', '.join(changed)}")
        if self._interrupts != self._callers_interrupts:
            raise Refuted("it does not restore the caller's interrupt state")
        if not self._has_callers_modes and not self._may_leave_modes(symbol, function):
            raise Refuted("it does not restore the caller's mode bits of MPY32CTL0")
        self._leave_multiplier()
        return self._get(abi.result)

    def _is_label(self, instruction: Instruction) -> bool:
        return instruction.operation is isa.LABEL

    def _enter(self, symbol: str) -> None:
        with self._inside(symbol) as listing:
            self._push(return_address := self._unknown(), self._abi.pointer_bytes)
            frame, code, index = self.registers[SP], listing.code, 0
            labels = {i.source: at for at, i in enumerate(code) if i.operation is isa.LABEL}
            while index < len(code) and code[index].destination is not isa.PC:
                self._arrive(listing, index)
                following = labels[code[index].source] if self._step(code[index]) else index + 1
                if following < index:
                    self._world.at_loop(self.registers)
                index = following
            if index == len(code):
                raise NotProved(f"{symbol} runs off its end")
            self._arrive(listing, index)
            self.cycles += cycles(code[index], self._chip.core)
            if self.registers[SP] is not frame or self._pop(self._abi.pointer_bytes) is not return_address:
                raise NotProved("it is not shown to return to its caller")

    def _step(self, instruction: Instruction) -> bool:
        """Returns whether it jumps."""
        operation, source, destination = instruction.operation, instruction.source, instruction.destination
        if operation is isa.LABEL:
            return False
        self._count_instruction()
        started = self.cycles
        self.cycles += cycles(instruction, self._chip.core)
        if operation.compute:
            self._compute(instruction, operation.compute, started)
        elif operation.format is Format.JUMP:
            return self._decide(cast(_Semantics, isa.CONDITIONS[operation])(self.carry, self._result))
        elif isinstance(source, Symbol) and source.name not in self._assembly.routines:
            self._summarise(Summary(hook_function(source.name), lambda: None))
        elif isinstance(source, Symbol) and source.name in self._word_products:
            self._multiply_words(source.name)
        elif isinstance(source, Symbol):
            summary = self._world.summaries(source.name)
            self._summarise(summary) if summary else self._enter(source.name)
            if summary and self._may_leave_modes(source.name, summary.function):
                self._has_callers_modes = False
        elif isinstance(source, Memory):
            self._push(self._fetch(source, 2, started), 2)
        elif isinstance(source, Register):
            self._push(self._get(source), 2)
        else:
            assert isinstance(source, Immediate) and isinstance(destination, Register) and destination.number
            highest_first = isa.REGISTERS[destination.number : destination.number - source.value : -1]
            size, pushes = _size(instruction), operation in isa.PUSHES_OF_MANY
            for register in highest_first if pushes else reversed(highest_first):
                if pushes:
                    self._push(self._get(register, size), size)
                else:
                    self.registers[register] = self._pop(size)
        return False

    def _compute(self, instruction: Instruction, compute: isa.Compute, started: int) -> None:
        operation, source, destination = instruction.operation, instruction.source, instruction.destination
        size, bits = _size(instruction), operation.bits
        if destination is isa.CG:
            return
        if _is_doubtful(instruction):
            raise NotProved("fieldgen has no settled meaning for these operands")
        first = self._fetch(source, size, started)
        if operation in (isa.MOV, isa.MOVA) and size > 1:
            self._store(destination, size, first)
            return
        if operation is isa.BIS and destination is SR:
            self._set(SR, _merged(self._get(SR), first))
            return
        if destination is SP and isinstance(first, int) and operation in _LOWERS_STACK:
            self._reserve((first - 2 * (first & 1 << bits - 1)) * _LOWERS_STACK[operation])
        second = self._fetch(destination, size, None) if operation.reads_destination else 0
        semantics = cast(_Semantics, partial(isa.on_bytes, compute) if instruction.byte else compute)
        outcome = semantics(first, second, self.carry)
        result = field(outcome, 0, bits)
        self._note_origin(result)
        if operation.writes_flags:
            self.carry = field(outcome, bits)
            self._result = result if bits == WORD_BITS else cast(_Semantics, isa.as_tested)(result)
        if operation is isa.SXT and isinstance(destination, Register):  # which fills all 20 bits
            result = self._with_any_top(result)
        if operation.writes_destination:
            self._store(destination, size, result)

    def _fetch(self, operand: Operand | None, size: int, started: int | None) -> Value:
        """`started` is the instruction's first cycle, if the operand is its source."""
        match operand:
            case Register():
                return self._get(operand, size)
            case Immediate(number):
                return number
            case Symbol(name):
                return self._constant(name)
            case Memory(mode, base):
                address = self._address(operand)
                if port := self._port(address, size):
                    if started is None:
                        raise NotProved(f"{port.name} is both read and written")
                    value = self._read_port(port, started + SOURCE_CYCLES[mode])
                else:
                    value = self._read(address, size)
                if mode is Mode.INCREMENT:
                    self._set(base, field(address + size, 0, self._abi.register_bits))
                return value
        return 0

    def _store(self, operand: Operand | None, size: int, value: Value) -> None:
        if isinstance(operand, Register):
            self._set(operand, value)
            return
        assert isinstance(operand, Memory)
        address = self._address(operand)
        if port := self._port(address, size):
            self._write_port(port, value)
        else:
            self._write(address, size, value)

    def _read_port(self, port: isa.Word, cycle: int) -> Value:
        if port is not multiplier.CONTROL:
            return cast(Value, self._guarded(self._multiplier.read, port, cycle))
        if not self._multiplier.is_idle(cycle):
            raise Refuted(f"{port.name} is read before it is ready")
        control = self._memory.unknown(WORD_BITS)  # whose other bits follow the products
        if self._has_callers_modes:
            self._saved_modes.add(control)
        return control

    def _write_port(self, port: isa.Word, value: Value) -> None:
        self._guarded(self._multiplier.write, port, value, self.cycles)
        if port is not multiplier.CONTROL:
            self._world.factors.append(value)
            return
        self._has_callers_modes = value in self._saved_modes
        if self._is_exposed():  # to a handler, which may set the mode bits again
            self._multiplier.reset()

    def _may_leave_modes(self, symbol: str, function: Function) -> bool:
        """A bare routine that sets the mode bits leaves it to its caller to restore them."""
        return function.is_bare and self._sets_modes(symbol)

    def _read(self, address: Value, size: int) -> Value:
        if size <= 2:
            return self._memory.read(address, size)
        low, high = self._memory.read_all(address, 2, 2)
        known = self._addresses.get((low, high))
        return low + (field(high, 0, isa.ADDRESS_BITS - WORD_BITS) << WORD_BITS) if known is None else known

    def _write(self, address: Value, size: int, value: Value) -> None:
        if size <= 2:
            self._memory.write(address, size, value)
        else:
            self._addresses[words := (field(value, 0, WORD_BITS), field(value, WORD_BITS))] = value
            self._memory.write_all(address, words, 2)

    def _address(self, operand: Memory) -> Value:
        base = 0 if operand.mode is Mode.ABSOLUTE else self.registers[operand.base]
        offset = self._constant(operand.table.name) if operand.table else operand.offset
        if offset == 0:
            return base
        if self._abi.is_large and isinstance(base, int):
            return field(base + offset, 0, WORD_BITS if base <= WORD_MASK else isa.ADDRESS_BITS)
        if self._abi.is_large:  # from a base below 64 KiB an index never leaves them, and no object lies across there
            region, inside = self._memory.locate(base)
            if bounds(inside)[0] < region.extent.start:
                raise NotProved(f"{region.name} is indexed from below, which fails if it starts at 64 KiB")
        return field(base + offset, 0, self._abi.register_bits)

    def _constant(self, name: str) -> Value:
        if name not in self._constants:
            words = self._assembly.constants[name]
            secret_index = self._world.tables and self._chip.indexes_constants
            region = self._memory.add(name, range(2 * len(words)), 2, writable=False, secret_index=secret_index)
            region.cells = {2 * index: word for index, word in enumerate(words)}
            self._constants[name] = region.address
        return self._constants[name]

    def _port(self, address: Value, size: int) -> isa.Word | None:
        if not isinstance(address, int) or (port := self._ports.get(address)) is None:
            return None
        if size == 1:
            raise NotProved(f"{port.name} is accessed as a byte")
        if port is multiplier.CONTROL:
            return port
        if self._is_exposed():
            raise Refuted(f"{port.name} is used while an interrupt can come")
        self._world.ports.append(port)
        return port

    def _is_exposed(self) -> bool:
        """DINT protects only from the second instruction after it."""
        return self._chip.masks_interrupts and (self._interrupts != 0 or self._executed < self._masked_since + 2)

    @staticmethod
    def _guarded(access: Callable[..., Any], *arguments: object) -> Any:
        try:
            return access(*arguments)
        except MachineFault as fault:
            raise Refuted(str(fault)) from None

    def _leave_multiplier(self) -> None:
        """To code that expects it idle, and may leave anything in it."""
        if not self._multiplier.is_idle(self.cycles):
            raise Refuted("the multiplier is left busy")
        self._multiplier.reset()

    def _get(self, register: Register, size: int = 2) -> Value:
        if register is not SR:
            whole = self.registers[register]
            return field(whole, 0, WORD_BITS) if self._abi.is_large and size <= 2 else whole
        zero = cast(_Semantics, isa.CONDITIONS[isa.JEQ])(self.carry, self._result)
        bits = {_CARRY: self.carry, _ZERO: zero, _ENABLE_BIT: self._interrupts, _CLOCK_BIT: self._clocks}
        bits |= {bit: self._memory.unknown(1) for bit in (_NEGATIVE, _OVERFLOW)}
        return sum(value << bit for bit, value in bits.items())

    def _set(self, register: Register, value: Value) -> None:
        if register is SP:
            self._move_stack(value)
        elif register is SR:
            interrupts = field(value, _ENABLE_BIT, 1)
            if interrupts != 0 and self._callers_interrupts not in (1, interrupts):
                raise NotProved("it may enable interrupts that its caller has masked")
            if value & _MODE_BITS != self._clocks << _CLOCK_BIT:
                raise NotProved("the status register's clock or reserved bits may be changed")
            if interrupts != 0:
                self._leave_multiplier()
            elif self._interrupts != 0:
                self._masked_since = self._executed
            self.carry, self._result, self._interrupts = field(value, _CARRY, 1), 1 - field(value, _ZERO, 1), interrupts
        else:
            self.registers[register] = value

    def _move_stack(self, pointer: Value) -> None:
        stack, offset = self._stack, pointer - self._stack.address
        if not isinstance(offset, int):
            raise NotProved("the stack pointer is not shown to move by a fixed amount")
        if offset % 2 or offset > stack.extent.stop:
            raise Refuted("the stack pointer is odd, or above the frame")
        for stale in range(offset, stack.extent.start, 2):  # an interrupt may have overwritten what lay below
            stack.cells.pop(stale, None)
        stack.extent, self.registers[SP] = range(offset, stack.extent.stop), pointer

    def _reserve(self, size: int) -> None:
        """Before SP falls by that much. It cannot wrap until it passes the lowest address by that address again."""
        depth = size - self._stack.extent.start
        if depth > self._world.stack_bytes + LOWEST_ADDRESS:
            raise StackTooShallow(depth)

    def _push(self, value: Value, size: int) -> None:
        self._reserve(size)
        self._move_stack(field(self.registers[SP] - size, 0, self._abi.register_bits))
        self._write(self.registers[SP], size, value)

    def _pop(self, size: int) -> Value:
        value = self._read(self.registers[SP], size)
        self._move_stack(self.registers[SP] + size)
        return value

    def _summarise(self, summary: Summary) -> None:
        if self._chip.yield_hook and self._interrupts != self._callers_interrupts:
            raise summary.out_of_state()
        self._leave_multiplier()
        kinds = summary.function.parameters.values()
        arguments = (
            self.registers[parts[0]] if kind.is_pointer else joined(map(self._get, parts), WORD_BITS)
            for kind, parts in zip(kinds, self._abi.argument_registers(kinds), strict=True)
        )
        result = summary.apply(*arguments)
        changed = self._abi.registers if summary.function.is_bare else self._abi.scratch
        self.registers |= {register: self._unknown() for register in changed}
        self._spoil_flags()
        if result is not None:
            self.registers[self._abi.result] = self._with_any_top(result)

    def _multiply_words(self, symbol: str) -> None:
        self._world.reached.add(symbol)
        self._world.factors += (factors := [self._get(HIGH), self._get(LOW)])
        product = factors[0] * factors[1]
        self.registers |= {LOW: field(product, 0, WORD_BITS), HIGH: field(product, WORD_BITS)}
        self._spoil_flags()

    def _spoil_flags(self) -> None:
        self.carry, self._result = self._memory.unknown(1), self._memory.unknown(WORD_BITS)

    def _with_any_top(self, word: Value) -> Value:
        """In a register, whose bits above a word's nobody promises."""
        spare_bits = self._abi.register_bits - WORD_BITS
        return word + (self._memory.unknown(spare_bits) << WORD_BITS) if spare_bits else word

    def _unknown(self) -> Value:
        return self._memory.unknown(self._abi.register_bits)


def _merged(status: Value, more: Value) -> Value:
    """Their OR, taken field by field, so that each stays as plain a term as it was."""
    fields = ((start, stop - start) for start, stop in pairwise(_STATUS_FIELDS))
    return sum((field(status, start, width) | field(more, start, width)) << start for start, width in fields)


def _size(instruction: Instruction) -> int:
    """Of its operands in memory."""
    return 1 if instruction.byte else 2 if instruction.operation.bits == WORD_BITS else 4


def _is_doubtful(instruction: Instruction) -> bool:
    """Forms on which the family guides are silent, or the cores differ."""
    source, destination = instruction.source, instruction.destination
    moved = source.base if isinstance(source, Memory) and source.mode is Mode.INCREMENT else None
    if moved is not None and moved is (destination.base if isinstance(destination, Memory) else destination):
        return moved is SP or moved is not destination or instruction.operation is not isa.MOV
    return destination is SR and instruction.operation.writes_flags
