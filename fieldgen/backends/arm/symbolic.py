"""Runs parsed routines on symbolic values, straight from the instruction table."""

from collections.abc import Sequence
from typing import Any

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.chip import SLOWEST_FACTOR, Chip
from fieldgen.backends.arm.core import Core, cells_of
from fieldgen.backends.arm.isa import LR, PC, SP
from fieldgen.backends.arm.printing import register_name
from fieldgen.backends.shared.reading import Assembly
from fieldgen.backends.shared.walker import Walker
from fieldgen.interface.functions import hook_function
from fieldgen.machine.load_store import LABEL, ONES, WORD_BITS, WORD_BYTES, Instruction, Operation, Register, Shifted
from fieldgen.machine.terms import Sum, Term, Value, bounds
from fieldgen.proof.execution import StackTooShallow, Summary, World
from fieldgen.proof.memory import Region
from fieldgen.proof.verdicts import Leak, NotProved, Refuted

_ON_ADDRESSES = {isa.ADD: 1, isa.SUB: -1}


class Processor(Walker[Instruction], Core):
    """One run. The frame is aligned as the AAPCS promises, and what lies below SP is no part of it."""

    def __init__(self, chip: Chip, assembly: Assembly[Instruction], world: World) -> None:
        super().__init__(assembly, world)
        self._chip, self._memory, self._constants = chip, world.memory, dict[str, Region]()
        self._has_tables = world.tables and chip.allows_cache_leaks
        self._products: dict[tuple[Value, ...], Value] = {}  # by their halves, which hide that their columns are short
        room = range(-world.stack_bytes, 0)
        self._frame = self._memory.add("the frame", room, WORD_BYTES, writable=True, secret_index=self._has_tables)
        self._frame.extent = range(0)
        scratch, preserved = abi.vector_registers(chip)
        self._scratch = [cell for register in (*abi.SCRATCH, *scratch) for cell in cells_of(register)]
        self._preserved = [*abi.PRESERVED, *preserved]
        self.cells = {cell: self._unknown() for register in self._preserved for cell in cells_of(register)}
        self.cells[SP] = self._frame.address
        self._spoil_scratch()

    def call(self, symbol: str, arguments: Sequence[Value]) -> Value:
        self.cells |= dict(zip(abi.ARGUMENTS, arguments, strict=False))
        saved = dict(self.cells)
        self._run(symbol)
        changed = [r for r in self._preserved if any(self.cells[cell] is not saved[cell] for cell in cells_of(r))]
        if changed:
            raise NotProved(f"it is not shown to restore {', '.join(map(register_name, changed))}")
        result: Value = self._as_word(self.cells[abi.RESULT])
        return result

    def _is_label(self, instruction: Instruction) -> bool:
        return instruction.operation is LABEL

    def _enter(self, symbol: str) -> None:
        with self._inside(symbol) as listing:
            caller = self.cells[LR] = self._unknown()
            depth, code, index = self._frame.extent, listing.code, 0
            labels = {step.operands[0]: at for at, step in enumerate(code) if self._is_label(step)}
            while index < len(code):
                self._arrive(listing, index)
                operation, operands = step = code[index]
                following = labels[operands[0]] if self._step(step) else index + 1
                if operation is isa.BX or (operation is isa.POP and PC in operands[0]):
                    target = self.cells[operands[0] if operation is isa.BX else PC]
                    if target is not caller or self._frame.extent != depth:
                        raise NotProved("it is not shown to return to its caller")
                    return
                if following < index:
                    self.carry = self.carry if isinstance(self.carry, int) else self._memory.unknown(1)
                    self._world.at_loop(self.cells)
                index = following
            raise NotProved(f"{symbol} runs off its end")

    def _step(self, step: Instruction) -> bool:
        """Returns whether it jumps."""
        operation, operands = step
        if operation is LABEL:
            return False
        self._count_instruction()
        if operation in isa.CONDITIONS:
            return self._decide(isa.CONDITIONS[operation](self.carry, self.result))
        if operation is isa.BL:
            self._call(operands[0])
        elif operation is not isa.BX:
            self.execute(step)
        return False

    def _evaluate(self, operation: Operation, inputs: list[Any]) -> Any:
        if operation in _ON_ADDRESSES and self._is_address(inputs[0]):
            total = inputs[0] + inputs[1] * _ON_ADDRESSES[operation]  # any access checks that it has not wrapped
            return total if self._is_address(total) else total & ONES
        if operation is not isa.MOV:
            inputs = [*map(self._as_word, inputs)]
        if operation in isa.PRODUCTS:
            self._check_factor(operation, inputs[-1])
            self._world.factors += inputs[-2:]
        if operation in (isa.WSLLD, isa.WSRLD) and not isinstance(inputs[1][0], int):
            raise NotProved("the distance of a shift is not shown to be fixed")
        if operation is isa.UMLAL and (whole := self._products.get(tuple(inputs[:2]))) is not None:
            inputs = [whole, 0, *inputs[2:]]
        results = super()._evaluate(operation, inputs)
        if operation is isa.UMULL:
            self._products[results] = inputs[0] * inputs[1]
        self._note_origin(results[0] if isinstance(results, tuple) else results)
        return results

    def _check_factor(self, operation: Operation, second: Value) -> None:
        """MUL also finishes early on a small negative number."""
        low, high = bounds(second)
        is_slowest = low >= SLOWEST_FACTOR and (operation is not isa.MUL or high <= ONES - SLOWEST_FACTOR)
        if self._chip.finishes_early and low != high and not is_slowest:
            is_long = second + (1 << WORD_BITS) - SLOWEST_FACTOR >> WORD_BITS
            raise Leak("the multiplier may finish early on secret data", is_long)
        if self._chip.finishes_early:
            self._world.quick_factors.append(SLOWEST_FACTOR if is_slowest else low)

    def _is_address(self, value: object) -> bool:
        """Such a value is kept as a plain sum, and stands for that modulo 2^32."""
        parts = value.operands if isinstance(value, Sum) else [value] * isinstance(value, Term)
        return any(part in self._memory.regions for part in parts)

    def _as_word(self, value: Any) -> Any:
        if isinstance(value, tuple):  # a vector, which may have been loaded from where an address was spilled
            return tuple(map(self._as_word, value))
        return value & ONES if self._is_address(value) else value

    def _read(self, operand: Register | Shifted | int) -> Any:
        if isinstance(operand, Shifted):
            return isa.shift(self._as_word(self.cells[operand.register]), operand.kind, operand.amount)
        return super()._read(operand)

    def _set(self, register: Register, value: Value) -> None:
        if register == SP:
            self._move_stack(value - self._frame.address)
        self.cells[register] = value

    def _move_stack(self, start: Value) -> None:
        if not isinstance(start, int) or start > 0 or start % WORD_BYTES:
            raise NotProved("the stack pointer is not shown to move by fixed whole words, within the frame")
        if -start > self._world.stack_bytes:
            raise StackTooShallow(-start)
        for offset in range(self._frame.extent.start, start, WORD_BYTES):  # an interrupt may overwrite them
            self._frame.cells.pop(offset, None)
        self._frame.extent = range(start, 0)

    def _load(self, address: Value, size: int, alignment: int) -> Value:
        self._check_alignment(address, alignment)
        return self._memory.read(address, size)

    def _store(self, address: Value, size: int, alignment: int, value: Value) -> None:
        self._check_alignment(address, alignment)
        is_spill = self._memory.locate(address)[0] is self._frame
        self._memory.write(address, size, value if is_spill else self._as_word(value))

    def _check_alignment(self, address: Value, alignment: int) -> None:
        """Memory knows about words. Only the frame is aligned to more."""
        if alignment > WORD_BYTES:
            region, offset = self._memory.locate(address)
            parts = [offset.constant, *(factor for _, factor in offset.parts)] if isinstance(offset, Sum) else [offset]
            if region is not self._frame or not all(isinstance(n, int) and n % alignment == 0 for n in parts):
                raise Refuted(f"{region.name} is accessed at an address that may not be a multiple of {alignment}")

    def _address_of(self, symbol: str) -> Value:
        if symbol not in self._constants:
            table = self._assembly.constants[symbol]
            extent = range(WORD_BYTES * len(table))
            region = self._memory.add(symbol, extent, WORD_BYTES, writable=False, secret_index=self._has_tables)
            region.cells = dict(zip(extent[::WORD_BYTES], table, strict=True))
            self._constants[symbol] = region
        return self._constants[symbol].address

    def _call(self, symbol: str) -> None:
        if self._frame.extent.start % abi.STACK_ALIGNMENT:
            raise Refuted(f"SP is no multiple of {abi.STACK_ALIGNMENT} at a call")
        self.cells[isa.R[12]] = self._unknown()  # the linker's veneer may use it
        if symbol not in self._assembly.routines:
            self._summarise(Summary(hook_function(symbol), lambda: None))
        elif summary := self._world.summaries(symbol):
            self._summarise(summary)
        else:
            self._enter(symbol)

    def _summarise(self, summary: Summary) -> None:
        passed = zip(summary.function.parameters.values(), (self.cells[r] for r in abi.ARGUMENTS), strict=False)
        result = summary.apply(*(value if kind.is_pointer else self._as_word(value) for kind, value in passed))
        self._spoil_scratch()
        if result is not None:
            self.cells[abi.RESULT] = result

    def _spoil_scratch(self) -> None:
        self.cells |= {cell: self._unknown() for cell in self._scratch}
        self.carry, self.result = self._memory.unknown(1), self._unknown()

    def _unknown(self) -> Value:
        return self._memory.unknown(WORD_BITS)
