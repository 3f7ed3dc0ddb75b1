"""Runs parsed MSP430 routines on terms, with a clock, since the multiplier and the masking of interrupts need one."""

from collections.abc import Callable, Container, Sequence
from itertools import pairwise
from typing import Any

from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.abi import FROM_STACK
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.core import CARRY, CLOCK_BITS, CLOCKS, ENABLE, NEGATIVE, OVERFLOW, ZERO, Core
from fieldgen.backends.msp430.isa import SP, SR, WORD_BITS, WORD_MASK, Instruction, Memory, Mode, Register
from fieldgen.backends.msp430.kernels.word_products import HIGH, LOW
from fieldgen.backends.msp430.timing import cycles
from fieldgen.backends.shared.reading import Assembly
from fieldgen.backends.shared.symbolic import SymbolicRun
from fieldgen.interface.certificates import RESULT
from fieldgen.interface.functions import Function, Kind
from fieldgen.machine.core import Words
from fieldgen.machine.terms import Value, bounds, field, joined, split
from fieldgen.proof.execution import Summary, World
from fieldgen.proof.frame import Frame
from fieldgen.proof.verdicts import NotProved, Refuted

LOWEST_ADDRESS = 0x200  # above the peripherals
_STATUS_FIELDS = (*range(CLOCKS + 1), OVERFLOW, OVERFLOW + 1, WORD_BITS)  # where each starts
_MODE_BITS = WORD_MASK ^ sum(1 << bit for bit in (CARRY, ZERO, NEGATIVE, OVERFLOW, ENABLE))
_BY_NAME = {register.name: register for register in isa.REGISTERS[4:]}
_LOWERS_STACK = {isa.SUB: 1, isa.SUBA: 1, isa.ADD: -1, isa.ADDA: -1}


class Processor(SymbolicRun[Instruction], Core):
    """One run."""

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
        self._set_up(chip)
        status = world.memory.unknown(WORD_BITS) if callers_status is None else callers_status
        self.interrupts, self.clocks = field(status, ENABLE, 1), field(status, CLOCKS, CLOCK_BITS)
        super().__init__(assembly, world, indexes_constants=chip.indexes_constants, yields=bool(chip.yield_hook))
        self._word_products, self._sets_modes = word_products, sets_modes
        self._stored_addresses: dict[Words, Value] = {}  # by their two words
        self._since_masking = 0  # the instructions that have begun since DINT, except for returns
        # Whether MPY32CTL0 has the caller's mode bits, and the words that were read from it while it had.
        self._has_callers_modes, self._saved_modes = True, set[Value]()

    # The calling convention

    def _open_frame(self, function: Function) -> None:
        abi, world = self.chip.abi, self._world
        passed = abi.pointer_bytes if FROM_STACK in abi.word_registers(function.parameters.values()) else 0
        self._frame = Frame(world, 2, secret_index=world.tables, argument_bytes=passed, slack=LOWEST_ADDRESS)
        self.registers[SP] = self._frame.region.address

    def _pass(self, value: Value, kind: Kind, registers: Sequence[Register]) -> None:
        words = [value] if kind.is_pointer else map(self._with_any_top, split(value, len(registers), WORD_BITS))
        for register, word in zip(registers, words, strict=True):
            if register is FROM_STACK:
                self._write(self.registers[SP], self.chip.abi.pointer_bytes, word, self.cycles)
            else:
                self.registers[register] = word

    def _named(self, name: str) -> tuple[Register | None, Value | None]:
        register = _BY_NAME.get(name)
        return register, self.result if name == RESULT else self.registers.get(register)

    def _put_number(self, value: Value, registers: Sequence[Register]) -> None:
        self.registers[registers[0]] = self._with_any_top(value)

    def _number_in(self, registers: Sequence[Register]) -> Value:
        return joined(map(self._get, registers), WORD_BITS)

    def _check_return(self, symbol: str, function: Function) -> None:
        if not self._has_callers_modes and not self._may_leave_modes(symbol, function):
            raise Refuted("it does not restore the caller's mode bits of MPY32CTL0")
        self._leave_multiplier()

    def _stand_in(self, callee: str) -> bool:
        if callee not in self._word_products:
            return super()._stand_in(callee)
        self._world.reached.add(callee)
        self._world.factors += (factors := [self._get(HIGH), self._get(LOW)])
        self.registers[LOW], self.registers[HIGH] = split(factors[0] * factors[1], 2, WORD_BITS)
        self._forget(())
        return True

    def _summarise(self, callee: str, summary: Summary) -> None:
        self._leave_multiplier()
        super()._summarise(callee, summary)
        if self._may_leave_modes(callee, summary.function):
            self._has_callers_modes = False

    def _may_leave_modes(self, symbol: str, function: Function) -> bool:
        """A bare routine that sets the mode bits leaves it to its caller to restore them."""
        return function.is_bare and self._sets_modes(symbol)

    # Instructions

    def _begin(self, instruction: Instruction) -> None:
        self.started, self.cycles = self.cycles, self.cycles + cycles(instruction, self.chip.core)
        if instruction.destination is isa.PC:
            return
        self._since_masking += 1
        if _is_doubtful(instruction):
            raise NotProved("fieldgen has no settled meaning for these operands")

    def _adjust(self, instruction: Instruction, source: Value, size: int) -> None:
        operation, destination = instruction.operation, instruction.destination
        if destination is SR and operation is isa.BIS:
            self._set_status(_merged(self._get(SR), source))
            return
        if destination is SP and isinstance(source, int) and operation in _LOWERS_STACK:
            signed = source - 2 * (source & 1 << operation.bits - 1)
            self._frame.reserve(signed * _LOWERS_STACK[operation] - self._stack_top)
        super()._adjust(instruction, source, size)

    def _compute(self, instruction: Instruction, source: Value, size: int) -> None:
        self._note_origin(super()._compute(instruction, source, size))

    def _push(self, value: Value, size: int) -> None:
        self._frame.reserve(size - self._stack_top)  # only with that room is SP seen not to wrap
        super()._push(value, size)

    def _far_indexed(self, base: Value, offset: int) -> Any:
        """No object lies across 64 KiB, so an index from inside one does not wrap there."""
        if isinstance(base, int):
            return super()._far_indexed(base, offset)
        region, inside = self._memory.locate(base)
        if bounds(inside)[0] < region.extent.start:
            raise NotProved(f"{region.name} is indexed from below, which fails if it starts at 64 KiB")
        return base + offset & self._address_mask

    def _to_words(self, address: Value) -> Words:
        self._stored_addresses[words := super()._to_words(address)] = address
        return words

    def _from_words(self, low: Value, high: Value) -> Any:
        known = self._stored_addresses.get((low, high))
        return super()._from_words(low, high) if known is None else known

    # Interrupts and the multiplier

    def _set_status(self, value: Value) -> None:
        interrupts, clocks = field(value, ENABLE, 1), self.clocks
        if interrupts != 0 and self._callers_interrupts not in (1, interrupts):
            raise NotProved("it may enable interrupts that its caller has masked")
        if value & _MODE_BITS != clocks << CLOCKS:
            raise NotProved("the status register's clock or reserved bits may be changed")
        if interrupts != 0:
            self._leave_multiplier()
        elif self.interrupts != 0:
            self._since_masking = 0
        super()._set_status(value)
        self.clocks = clocks  # the same bits, as the plainer term

    def _is_exposed(self) -> bool:
        """DINT protects only from the second instruction after it."""
        return self.chip.masks_interrupts and (self.interrupts != 0 or self._since_masking < 2)

    def _port(self, address: int, size: int) -> isa.Word:
        if (port := super()._port(address, size)) is not multiplier.CONTROL:
            self._world.ports.append(port)
        return port

    def _write_port(self, port: isa.Word, value: Value, cycle: int) -> None:
        super()._write_port(port, value, cycle)
        if port is not multiplier.CONTROL:
            self._world.factors.append(value)

    def _read_control(self) -> Value:
        control = self.unknown(WORD_BITS)  # whose other bits follow the products
        if self._has_callers_modes:
            self._saved_modes.add(control)
        return control

    def _write_control(self, value: Value) -> None:
        self._has_callers_modes = value in self._saved_modes

    def _leave_multiplier(self) -> None:
        """The code that runs next expects it to be idle, and may leave anything in it."""
        if not self._multiplier.is_idle(self.cycles):
            raise Refuted("the multiplier is left busy")
        self._multiplier.reset()


def _merged(status: Value, more: Value) -> Value:
    """Their OR, taken field by field, so that each stays as plain a term as it was."""
    fields = ((start, stop - start) for start, stop in pairwise(_STATUS_FIELDS))
    return sum((field(status, start, width) | field(more, start, width)) << start for start, width in fields)


def _is_doubtful(instruction: Instruction) -> bool:
    """Whether it has a form on which the family guides are silent, or the cores differ."""
    source, destination = instruction.source, instruction.destination
    moved = source.base if isinstance(source, Memory) and source.mode is Mode.INCREMENT else None
    if moved is not None and moved is (destination.base if isinstance(destination, Memory) else destination):
        return moved is SP or moved is not destination or instruction.operation is not isa.MOV
    return destination is SR and instruction.operation.writes_flags
