"""Runs parsed routines on symbolic values, straight from the instruction table."""

from collections.abc import Sequence
from typing import NamedTuple

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.addresses import Addresses, rejoined
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.frame import Frame, check_direct, page
from fieldgen.backends.avr.isa import AddressByte, Indirect, Instruction, Mode, Operation
from fieldgen.backends.avr.parsing import PAGE
from fieldgen.backends.shared.reading import Assembly
from fieldgen.backends.shared.walker import Walker
from fieldgen.interface.functions import Function, Kind, hook_function
from fieldgen.machine.terms import Value, bounds, field, joined, split
from fieldgen.proof.execution import Summary, World
from fieldgen.proof.memory import Region
from fieldgen.proof.verdicts import Leak, NotProved, Refuted

_SIGNS = {
    **dict.fromkeys((isa.ADD, isa.ADC, isa.INC, isa.ADIW), 1),
    **dict.fromkeys((isa.SUB, isa.SBC, isa.SUBI, isa.SBCI, isa.DEC, isa.SBIW), -1),
}
_STACK_HALVES = (isa.SPL, isa.SPH)


class _Status(NamedTuple):
    carry: Value
    result: Value
    transfer: Value
    interrupts: Value


class Processor(Walker[Instruction]):
    """One run."""

    carry: Value
    result: Value  # if it is known to be zero, or known not to be, Z says the same
    transfer: Value
    _rampz: Value

    def __init__(self, chip: Chip, assembly: Assembly[Instruction], world: World) -> None:
        super().__init__(assembly, world)
        self._chip, self._memory, self._addresses, self._frame = chip, world.memory, Addresses(), Frame(world)
        self._constants: dict[str, Region] = {}
        self._statuses: dict[Value, _Status] = {}  # by the byte that reading SREG gave
        self._torn: list[Value] | None = None  # the halves of SP, while they do not belong together
        self.registers = {register: self._memory.unknown(8) for register in range(32)} | {abi.ZERO: 0}
        self._interrupts = self._callers_interrupts = self._memory.unknown(1)
        self._spoil_status()

    def call(self, symbol: str, function: Function, arguments: Sequence[Value]) -> Value:
        kinds = function.parameters.values()
        for value, kind, registers in zip(arguments, kinds, abi.argument_registers(kinds), strict=True):
            if kind is Kind.ROM:  # under a name that no symbol has
                self._constants[f"*{registers[0]}"] = self._memory.locate(value)[0]
            for position, register in enumerate(registers):
                byte = self._addresses.byte(value, position) if kind.is_address else field(value, 8 * position, 8)
                self.registers[register] = byte
        saved = dict(self.registers)
        self._run(symbol)
        kept = () if function.is_bare else abi.PRESERVED
        if changed := [f"r{r}" for r in kept if self.registers[r] is not saved[r]]:
            raise NotProved(f"it is not shown to restore {', '.join(changed)}")
        if self.registers[abi.ZERO] != 0:
            raise NotProved("r1 is not shown to be zero on return")
        if self._interrupts != self._callers_interrupts:
            raise Refuted("it does not restore the caller's interrupt state")
        return joined(self._pair(abi.RESULT), 8)

    def _is_label(self, instruction: Instruction) -> bool:
        return instruction.operation is isa.LABEL

    def _enter(self, symbol: str) -> None:
        with self._inside(symbol) as listing:
            return_address = [self._memory.unknown(8) for _ in range(self._chip.return_bytes)]
            for byte in return_address:
                self._stack().push(byte)
            depth, code, index = self._frame.region.extent, listing.code, 0
            labels = {i.first: at for at, i in enumerate(code) if i.operation is isa.LABEL}
            while index < len(code) and code[index].operation is not isa.RET:
                self._arrive(listing, index)
                following = labels[code[index].first] if self._step(code[index]) else index + 1
                if following < index:
                    self._world.at_loop(self.registers)
                index = following
            if index == len(code):
                raise NotProved(f"{symbol} runs off its end")
            self._arrive(listing, index)
            frame = self._stack()
            if frame.region.extent != depth or any(frame.pop() is not byte for byte in reversed(return_address)):
                raise NotProved("it is not shown to return to its caller")

    def _step(self, instruction: Instruction) -> bool:
        """Returns whether it jumps."""
        operation, first, second = instruction
        if operation is isa.LABEL:
            return False
        self._count_instruction()
        if self._torn and self._interrupts != 0 and instruction[:2] not in ((isa.OUT, half) for half in _STACK_HALVES):
            raise Refuted("an interrupt can come between the two halves of SP")
        if operation.compute:
            self._compute(instruction, operation.compute)
        elif operation in isa.CONDITIONS:
            return self._decide(isa.CONDITIONS[operation](self.carry, self.result))
        elif "M" in operation.form:
            self._access(operation, *((second, first) if operation is isa.ST else (first, second)))
        elif operation is isa.CALL:
            self._call(first)
        elif operation is isa.OUT:
            self._write_port(first, self.registers[second])
        else:
            self._others(instruction)
        return False

    def _compute(self, instruction: Instruction, compute: isa.Compute) -> None:
        operation, first, second = instruction
        registers = self.registers
        if isinstance(second, AddressByte):
            registers[first] = self._addresses.byte(self._constant(second.symbol).address, second.part)
            return
        destination, source = registers.get(first, 0), registers[second] if operation.form == "rr" else second
        result, carry = compute(destination, source, self.carry)
        is_itself = operation.form == "rr" and first == second
        if operation in _SIGNS and not is_itself and (part := self._addresses.parts.get(destination)):
            carry_in, carry_out = self.carry * ("C" in operation.reads), carry * ("C" in operation.writes)
            result = self._addresses.moved(
                part, _SIGNS[operation], 1 if source is None else source, carry_in, carry_out
            )
        elif operation in _SIGNS:
            self._note_origin(result)
        if "d" in operation.writes:
            registers[first] = result
        if "Z" in operation.writes and ("Z" not in operation.reads or bounds(self.result) == (0, 0)):
            self.result = result
        self.carry = carry

    def _others(self, instruction: Instruction) -> None:
        operation, first, second = instruction
        registers = self.registers
        match operation:
            case isa.MUL:
                self._world.factors += (factors := [registers[first], registers[second]])
                self.result = product = factors[0] * factors[1]
                registers[0], registers[1] = split(product, 2, 8)
                self.carry = field(product, 15)
            case isa.MOVW:
                registers[first], registers[first + 1] = self._pair(second)
            case isa.ADIW | isa.SBIW:
                self._add_to_pair(first, second * _SIGNS[operation])
            case isa.BST:
                self.transfer = field(registers[first], second, 1)
            case isa.BLD:
                registers[first] = isa.with_bit(registers[first], second, self.transfer)
            case isa.PUSH:
                self._stack().push(registers[first])
            case isa.POP:
                registers[first] = self._stack().pop()
            case isa.IN:
                registers[first] = self._read_port(second)
            case isa.CLI:
                self._interrupts = 0
            case _:
                raise NotProved(f"fieldgen has no meaning for `{operation.mnemonic}`")

    def _add_to_pair(self, pair: int, amount: int) -> None:
        if (address := self._addresses.whole(self._pair(pair))) is not None:
            self._point(pair, address + amount)
            self.carry, self.result = self._memory.unknown(1), self._memory.unknown(8)
            return
        total = joined(self._pair(pair), 8) + amount % 0x10000
        self.registers[pair], self.registers[pair + 1] = split(total, 2, 8)
        self.result, self.carry = field(total, 0, 16), field(total, 16) if amount >= 0 else 1 - field(total, 16)

    def _access(self, operation: Operation, register: int, place: Indirect) -> None:
        pointer, held = place.pointer, [*self._pair(place.pointer), *[self._rampz] * (operation is isa.ELPM)]
        address = self._addresses.whole(held)
        if address is None:
            address = self._in_page(held, place)
        elif place.mode is not Mode.PLAIN:
            following = address + (1 if place.mode is Mode.INCREMENT else -1)
            self._point(pointer, following)
            self._rampz = self._addresses.byte(following, 2) if len(held) > 2 else self._rampz
            address = address if place.mode is Mode.INCREMENT else following
        address = address + place.displacement if place.displacement else address
        if operation in (isa.LPM, isa.ELPM):
            self.registers[register] = self._read_flash(address, is_far=operation is isa.ELPM)
            return
        region, offset = self._memory.locate(address)
        if region in self._constants.values():
            raise Refuted(f"{region.name} is in flash, but its address is used in RAM")
        if region.pages:
            check_direct(region, *bounds(offset))
        if operation is isa.ST:
            self._memory.write(address, 1, self.registers[register])
        else:
            self.registers[register] = self._read(address)

    def _read(self, address: Value) -> Value:
        region, offset = self._memory.locate(address)
        if isinstance(offset, int) or region.secret_index or not self._world.tables:
            return self._memory.read(address, 1)
        if not all(end in region.extent for end in bounds(rejoined(offset))):
            raise NotProved(f"an index is not shown to stay inside {region.name}")
        region.is_touched = True
        return self._memory.unknown(8)  # from a table that the caller passed

    def _in_page(self, held: Sequence[Value], place: Indirect) -> Value:
        """The pointer's high byte names a page, and its low one is an index."""
        index, high, *bank = held
        part = self._addresses.parts.get(high)
        if part and part.position == 1 and place.mode is Mode.PLAIN:
            region, offset = self._memory.locate(part.address)
            has_pages = region is self._frame.region or len(region.extent) >= PAGE
            if isinstance(offset, int) and has_pages and region not in self._constants.values():
                return page(self._memory, region, offset).address + index
            is_in_bank = all(byte is self._addresses.byte(part.address, 2) for byte in bank)
            if self._assembly.alignments.get(region.name) == PAGE and offset == 0 and is_in_bank:
                return region.address + index
        cause = "is not derived from an operand's, a constant's or the stack's"
        raise Leak(f"an address{', with RAMPZ,' * len(bank)} {cause}", joined(held, 8), is_untraced=True)

    def _read_flash(self, address: Value, *, is_far: bool) -> Value:
        region, _ = self._memory.locate(address)
        if region not in self._constants.values():
            raise Refuted(f"flash is read at an address in {region.name}, which is in RAM")
        if self._chip.has_far_flash and not is_far:
            raise NotProved(f"`lpm` cannot reach {region.name} if it is linked above 64 KiB")
        return self._read(address)

    def _constant(self, name: str) -> Region:
        if name not in self._constants:
            table, flash, tables = self._assembly.constants[name], range(self._chip.flash_bytes), self._world.tables
            region = self._memory.add(name, range(len(table)), 1, writable=False, secret_index=tables, space=flash)
            region.cells = dict(enumerate(table))
            self._constants[name] = region
        return self._constants[name]

    def _read_port(self, port: int) -> Value:
        if port == isa.SREG:
            byte = self._memory.unknown(8)
            self._statuses[byte] = _Status(self.carry, self.result, self.transfer, self._interrupts)
            return byte
        if port == isa.RAMPZ or self._torn:  # a part need not store the bits that its addresses do not have
            return self._memory.unknown(8)
        return self._stack_halves()[_STACK_HALVES.index(port)]

    def _write_port(self, port: int, value: Value) -> None:
        if port == isa.RAMPZ:
            self._rampz = value
        elif port == isa.SREG:
            if value not in self._statuses:
                raise NotProved("SREG is given a value that was not read from it, which may enable interrupts")
            self.carry, self.result, self.transfer, self._interrupts = self._statuses[value]
        else:
            halves = self._stack_halves()
            halves[_STACK_HALVES.index(port)] = value
            self._torn = halves if (pointer := self._addresses.whole(halves)) is None else None
            if pointer is not None:
                self._frame.move_to(pointer)
            elif self._interrupts != 0:  # Only the one instruction after SREG has let them in is safe.
                raise Refuted("an interrupt can come between the two halves of SP")

    def _stack_halves(self) -> list[Value]:
        return self._torn or [self._addresses.byte(self._frame.pointer, half) for half in (0, 1)]

    def _stack(self) -> Frame:
        if self._torn:
            raise NotProved("the stack is used while the halves of SP are not shown to belong together")
        return self._frame

    def _call(self, symbol: str) -> None:
        if symbol not in self._assembly.routines:
            self._summarise(Summary(hook_function(symbol), lambda: None))
        elif summary := self._world.summaries(symbol):
            self._summarise(summary)
        else:
            self._enter(symbol)

    def _summarise(self, summary: Summary) -> None:
        self._stack()
        if self._chip.yield_hook and self._interrupts != self._callers_interrupts:
            raise summary.out_of_state()
        if self.registers[abi.ZERO] != 0:
            raise NotProved(f"r1 is not shown to be zero when {summary.function.name} is called")
        kinds, arguments = summary.function.parameters.values(), []
        for kind, registers in zip(kinds, abi.argument_registers(kinds), strict=True):
            held = [self.registers[register] for register in registers]
            arguments.append(self._operand(held) if kind.is_pointer else joined(held, 8))
        result = summary.apply(*arguments)
        changed = abi.SCRATCH + abi.PRESERVED * summary.function.is_bare
        self.registers |= {register: self._memory.unknown(8) for register in changed}
        self._spoil_status()
        if result is not None:
            self.registers[abi.RESULT], self.registers[abi.RESULT + 1] = split(result, 2, 8)

    def _operand(self, held: Sequence[Value]) -> Value:
        """For a callee, which knows nothing of pages or of flash."""
        if (address := self._addresses.whole(held)) is None:
            raise Leak(
                "an argument is not derived from an operand's address or the stack's", joined(held, 8), is_untraced=True
            )
        if (region := self._memory.locate(address)[0]) in self._constants.values():
            raise Refuted(f"{region.name} is in flash, but is passed as an operand")
        check_direct(region, region.extent.start, region.extent.stop)
        return address

    def _spoil_status(self) -> None:
        unknown = self._memory.unknown
        self.carry, self.result, self.transfer, self._rampz = unknown(1), unknown(8), unknown(1), unknown(8)

    def _pair(self, low: int) -> tuple[Value, Value]:
        return self.registers[low], self.registers[low + 1]

    def _point(self, pair: int, address: Value) -> None:
        self.registers[pair], self.registers[pair + 1] = (self._addresses.byte(address, half) for half in (0, 1))
