"""Runs routines straight from the instruction tables, so that `emit` can check them with no toolchain."""

import struct
from collections.abc import Callable, Sequence
from functools import partial

from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.fields.code import FieldCode
from fieldgen.backends.msp430.isa import WORD_MASK, Format, Immediate, Instruction, Memory, Mode, Register, Symbol
from fieldgen.backends.msp430.run.cpu import Run, memory_map
from fieldgen.backends.msp430.run.multiplier_model import MultiplierModel
from fieldgen.backends.msp430.timing import SOURCE_CYCLES, cycles
from fieldgen.codegen.field_code import Cost
from fieldgen.support.errors import MachineFault

_SP, _SR, _ZERO = 1, 2, 3
_RETURN = -1

Load = Callable[[], int]
Store = Callable[[int], None]
# Returns the index of the next instruction, if that is not the following one.
Step = Callable[[], int | None]


class Interpreter:
    """A `Cpu`. Routines have no addresses here: a call runs its callee by name."""

    def __init__(self, field: FieldCode) -> None:
        self._field, self._abi = field, field.chip.abi
        self.chip, self.memory_map = field.chip, memory_map(field.chip)
        self._address_mask = (1 << self._abi.register_bits) - 1
        self._memory = bytearray(self._address_mask + 1)
        self._words = memoryview(self._memory).cast("H")  # assumes a little-endian host
        self._registers = [0] * 16
        self._multiplier = MultiplierModel(field.chip)
        self._ports = multiplier.ports_by_address(field.chip)
        self.modes = self._carry = self._result = self._now = self._executed = self._lowest_sp = self._path = 0
        self._translated: dict[str, list[tuple[Step, int]]] = {}
        self._addresses = {}
        address = self.memory_map.code.start
        for name, words in field.constants.items():
            self._addresses[name] = address
            self.write(address, struct.pack(f"<{len(words)}H", *words))
            address += 2 * len(words)
        self.costs: dict[str, Cost] = {}  # of each routine's latest run
        self.longest_masked = 0  # over all runs
        self._masked_since: int | None = None
        # Routines that a call replaces by their effect on memory, given the argument registers.
        self.stand_ins: dict[str, Callable[[Sequence[int]], None]] = {}

    def read(self, address: int, length: int) -> bytes:
        return bytes(self._memory[address : address + length])

    def write(self, address: int, data: bytes) -> None:
        self._memory[address : address + len(data)] = data

    def run(self, symbol: str, registers: Sequence[int], buffers: Sequence[range] | None = None) -> Run:
        self._registers[:] = (value & self._address_mask for value in registers)
        self._multiplier.reset()
        self._carry = registers[_SR] & isa.CARRY_FLAG
        self._now = self._executed = self._path = 0
        self._lowest_sp = registers[_SP]
        self._run(symbol)
        return Run(tuple(self._registers), self._now, self._executed, self._lowest_sp, self._path)

    def _run(self, name: str) -> None:
        if name not in self._translated:
            code = self._field.routines[name].code
            labels = {i.source: index for index, i in enumerate(code) if i.operation is isa.LABEL}
            core = self._field.chip.core
            self._translated[name] = [(self._translate(i, labels), cycles(i, core)) for i in code]
        steps, started, index = self._translated[name], self._now, 0
        callers_lowest, top = self._lowest_sp, self._registers[_SP] + self._abi.pointer_bytes
        self._lowest_sp = self._registers[_SP]
        while index != _RETURN:
            first = index
            for index in range(first, len(steps)):
                step, duration = steps[index]
                self._now += duration
                if (target := step()) is not None:
                    break
            self._executed += index - first + 1
            self._path = hash((self._path, target))
            assert target is not None
            index = target
        self.costs[name] = Cost(self._now - started, top - self._lowest_sp)
        self._lowest_sp = min(self._lowest_sp, callers_lowest)

    def _translate(self, instruction: Instruction, labels: dict[isa.Operand | None, int]) -> Step:
        operation, source, destination = instruction.operation, instruction.source, instruction.destination
        if destination is isa.PC:
            return self._return
        if operation.compute:
            step = self._arithmetic(instruction, operation.compute)
            return partial(self._change_masking, instruction, step) if destination is isa.SR else step
        if operation.format is Format.JUMP:
            target = labels[source]
            taken = isa.CONDITIONS[operation]
            return lambda: target if taken(self._carry, self._result) else None
        if operation in isa.CALLS and isinstance(source, Symbol):
            return lambda: self._call(source.name)
        if operation is isa.PUSH:
            pushed = self._loader(instruction, source)
            return lambda: self._push(pushed())
        if isinstance(source, Immediate) and isinstance(destination, Register) and destination.number:
            numbers = range(destination.number, destination.number - source.value, -1)
            move = self._push_all if operation in isa.PUSHES_OF_MANY else self._pop_all
            return partial(move, numbers, _words_in(operation))
        return lambda: None

    def _change_masking(self, instruction: Instruction, step: Step) -> None:
        """Counts as if the caller had interrupts enabled."""
        step()
        if instruction.operation is isa.BIC:
            self._masked_since = self._now - cycles(instruction, self.chip.core)
            self._multiplier.reset()  # until now, a handler was free to use it
        elif self._masked_since is not None:
            self.longest_masked = max(self.longest_masked, self._now - self._masked_since)
            self._masked_since = None
            if self.chip.max_masked and self.longest_masked > self.chip.max_masked:
                raise MachineFault(f"interrupts are masked for {self.longest_masked} cycles")

    def _arithmetic(self, instruction: Instruction, compute: isa.Compute) -> Step:
        operation = instruction.operation
        source, store = self._loader(instruction, instruction.source), self._storer(instruction)
        if instruction.byte:
            compute = partial(isa.on_bytes, compute)
        elif operation in (isa.MOV, isa.MOVA):
            return lambda: store(source())
        elif (
            not self._abi.is_large
            and operation.writes_flags
            and operation.writes_destination
            and (number := _variable(instruction))
        ):
            return self._on_register(compute, source, number)
        destination = self._loader(instruction, instruction.destination if operation.reads_destination else None)

        def step() -> None:
            carry, result = divmod(compute(source(), destination(), self._carry), 1 << operation.bits)
            if operation.writes_flags:
                self._carry, self._result = carry, int(result != 0)
            if operation.writes_destination:
                store(result)

        return step

    def _on_register(self, compute: isa.Compute, source: Load, number: int) -> Step:
        """The commonest case, with fewer calls."""
        registers = self._registers

        def step() -> None:
            result = compute(source(), registers[number], self._carry)
            self._carry = result >> 16
            self._result = registers[number] = result & WORD_MASK

        return step

    def _loader(self, instruction: Instruction, operand: isa.Operand | None) -> Load:
        match operand:
            case Register(number=int(number)) if instruction.operation.bits < self._abi.register_bits:
                return lambda: self._registers[number] & WORD_MASK
            case Register(number=int(number)):
                return partial(self._registers.__getitem__, number)
            case Immediate(value):
                return lambda: value
            case Symbol(name):
                return lambda: self._addresses[name]
            case Memory():
                return self._memory_loader(instruction, operand)
        return lambda: 0

    def _memory_loader(self, instruction: Instruction, operand: Memory) -> Load:
        registers, words, base, offset = self._registers, self._words, _base(operand), operand.offset
        if operand.table:
            offset = self._addresses[operand.table.name]
        is_address, mask, ram = _words_in(instruction.operation) > 1, self._address_mask, self.memory_map.operands.start
        stride = (1 if instruction.byte else 2) * (operand.mode is Mode.INCREMENT)
        early = cycles(instruction, self._field.chip.core) - SOURCE_CYCLES[operand.mode]

        def load() -> int:
            address = registers[base] + offset & mask
            registers[base] += stride
            if instruction.byte:
                return self._memory[address]
            if address < ram or address & 1:
                port = self._port(address)
                return self.modes if port is multiplier.CONTROL else self._multiplier.read(port, self._now - early)
            return words[address >> 1] | words[(address >> 1) + 1] << 16 if is_address else words[address >> 1]

        return load

    def _storer(self, instruction: Instruction) -> Store:
        registers, words, destination = self._registers, self._words, instruction.destination
        if destination is isa.SP:
            return self._set_sp
        if isinstance(destination, Register):
            return partial(registers.__setitem__, destination.number or 0)
        assert isinstance(destination, Memory)
        base, offset = _base(destination), destination.offset
        is_address, mask, memory = _words_in(instruction.operation) > 1, self._address_mask, self.memory_map

        def store(value: int) -> None:
            address = registers[base] + offset & mask
            if instruction.byte:
                self._memory[address] = value & 0xFF
            elif address < memory.operands.start or address & 1:
                self._multiplier.write(port := self._port(address), value, self._now)
                if port is multiplier.CONTROL:
                    self.modes = value & multiplier.MODE_BITS
            elif memory.stack.start <= address < registers[_SP]:
                raise MachineFault("a word is stored below the stack pointer")
            elif is_address:
                words[(address >> 1) + 1], words[address >> 1] = divmod(value, 1 << 16)
            else:
                words[address >> 1] = value

        return store

    def _port(self, address: int) -> isa.Word:
        if address not in self._ports:
            raise MachineFault(f"the word at {address:#x} is unaligned, or neither RAM nor the multiplier")
        is_exposed = self.chip.masks_interrupts and self._masked_since is None
        if is_exposed and self._ports[address] is not multiplier.CONTROL:
            raise MachineFault("the multiplier is used while interrupts are enabled")
        return self._ports[address]

    def _set_sp(self, value: int) -> None:
        self._registers[_SP] = value
        self._lowest_sp = min(self._lowest_sp, value)

    def _call(self, name: str) -> None:
        if name in self.stand_ins:
            self.stand_ins[name]([self._registers[register.number or 0] for register in self._abi.arguments])
            self._now += self.costs[name].cycles
            self._lowest_sp = min(self._lowest_sp, self._registers[_SP] - self.costs[name].stack)
            for register in self._abi.scratch:
                self._registers[register.number or 0] = self._address_mask
        else:
            self._set_sp(self._registers[_SP] - self._abi.pointer_bytes)
            self._run(name)

    def _return(self) -> int:
        self._registers[_SP] += self._abi.pointer_bytes
        return _RETURN

    def _push(self, value: int) -> None:
        self._set_sp(self._registers[_SP] - 2)
        self._words[self._registers[_SP] >> 1] = value

    def _push_all(self, numbers: range, words: int) -> None:
        for number in numbers:
            for word in divmod(self._registers[number], 1 << 16)[-words:]:
                self._push(word)

    def _pop_all(self, numbers: range, words: int) -> None:
        for number in reversed(numbers):
            self._registers[number] = int.from_bytes(self.read(self._registers[_SP], 2 * words), "little")
            self._registers[_SP] += 2 * words


def _words_in(operation: isa.Operation) -> int:
    """That one of its values takes in memory."""
    return -(-operation.bits // isa.WORD_BITS)


def _variable(instruction: Instruction) -> int | None:
    """The number of the destination, if that is a general register."""
    destination = instruction.destination
    return destination.number if isinstance(destination, Register) and destination is not isa.SP else None


def _base(operand: Memory) -> int:
    """An absolute address is an offset from r3, which only ever receives the zero of a NOP."""
    return _ZERO if operand.mode is Mode.ABSOLUTE else operand.base.number or 0
