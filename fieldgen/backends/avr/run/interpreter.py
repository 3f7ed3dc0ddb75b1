"""Runs routines with no toolchain, for the self-check. Each stretch without a branch becomes one Python function."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.fields.recipes import FieldCode
from fieldgen.backends.avr.isa import AddressByte, Indirect, Instruction, Mode
from fieldgen.backends.avr.run.cpu import CARRY, INTERRUPTS, STACK, Registers, Run
from fieldgen.codegen.field_code import Cost
from fieldgen.support.errors import MachineFault

# The state is one list: the registers, and after them these.
_CARRY, _RESULT, _TRANSFER, _INTERRUPTS, _SP, _LOWEST_SP, _RAMPZ = (f"r[{index}]" for index in range(32, 39))
_PORTS = {
    isa.SREG: f"{_CARRY} | {_INTERRUPTS}",
    isa.SPL: f"{_SP} & 255",
    isa.SPH: f"{_SP} >> 8",
    isa.RAMPZ: _RAMPZ,
}
_ENDS_A_BLOCK = (*isa.CONDITIONS, isa.CALL, isa.RET)


class _Source(str):
    """Python text that takes operators, so that the instruction table writes its own formulas."""

    def _operator(symbol: str, *, is_reflected: bool = False) -> Any:
        return lambda x, y: _Source(f"({y} {symbol} {x})" if is_reflected else f"({x} {symbol} {y})")

    __add__, __sub__, __and__, __or__, __xor__, __lshift__, __rshift__ = map(
        _operator, ("+", "-", "&", "|", "^", "<<", ">>")
    )
    __rsub__ = _operator("-", is_reflected=True)


@dataclass(frozen=True)
class _Block:
    run: Callable[[list[int], bytearray, bytearray], None]
    cycles: int
    instructions: int
    last: Instruction | None  # None if it runs into a label
    following: int


class Interpreter:
    """A `Cpu`. It counts what each routine cost when it last ran."""

    def __init__(self, field: FieldCode) -> None:
        self.chip, self._routines = field.chip, field.routines
        self.costs: dict[str, Cost] = {}
        self.stand_ins: dict[str, Callable[[Sequence[int]], None]] = {}  # each costs what its routine last did
        self._ram, self._addresses = bytearray(STACK.stop), {}
        self._flash = bytearray(self.chip.has_far_flash << 16)  # so that constants lie above 64 KiB, where they can
        for name, values in field.constants.items():
            self._flash += bytes(-len(self._flash) % 256)
            self._addresses[name] = len(self._flash)
            self._flash += bytes(values)
        self._blocks: dict[tuple[str, int], _Block] = {}
        self._labels = {
            i.first: at for r in field.routines.values() for at, i in enumerate(r.code) if i.operation is isa.LABEL
        }

    def read(self, address: int, length: int) -> bytes:
        return bytes(self._ram[address : address + length])

    def write(self, address: int, data: bytes) -> None:
        self._ram[address : address + len(data)] = data

    def run(self, symbol: str, registers: Registers, buffers: Sequence[range] | None = None) -> Run:
        status, stack_pointer = registers.status, registers.stack_pointer
        state = [
            *registers.general,
            status & CARRY,
            1,
            0,
            status & INTERRUPTS,
            stack_pointer,
            stack_pointer,
            registers.rampz,
        ]
        self._cycles = self._instructions = self._path = 0
        try:
            self._enter(symbol, state)
        except IndexError:
            raise MachineFault("an address lies outside the memory") from None
        *general, carry, _, _, interrupts, stack_pointer, lowest, rampz = state
        after = Registers(bytes(general), carry | interrupts, stack_pointer, rampz)
        return Run(after, self._cycles, self._instructions, lowest, self._path)

    def _enter(self, name: str, state: list[int]) -> None:
        """Its return address is on the stack."""
        started, top, callers_lowest = self._cycles, state[-3] + self.chip.return_bytes, state[-2]
        state[-2], index = state[-3], 0
        while True:
            block = self._blocks.get((name, index)) or self._blocks.setdefault(
                (name, index), self._compile(name, index)
            )
            block.run(state, self._ram, self._flash)
            self._cycles += block.cycles
            self._instructions += block.instructions
            index = block.following
            if block.last is None:
                continue
            operation, target, _ = block.last
            if operation is isa.RET:
                break
            if operation is isa.CALL:
                self._call(target, state)
            elif isa.CONDITIONS[operation](state[32], state[33]):
                index, self._cycles = self._labels[target], self._cycles + 1
                self._path = hash((self._path, self._instructions))
        self.costs[name] = Cost(self._cycles - started, top - state[-2])
        state[-3], state[-2] = state[-3] + self.chip.return_bytes, min(state[-2], callers_lowest)

    def _call(self, name: str, state: list[int]) -> None:
        if name not in self.stand_ins:
            state[-3] -= self.chip.return_bytes
            self._enter(name, state)
            return
        self.stand_ins[name]([state[pair] | state[pair + 1] << 8 for pair in abi.ARGUMENTS])
        self._cycles += self.costs[name].cycles
        state[-2] = min(state[-2], state[-3] - self.costs[name].stack)
        for register in abi.SCRATCH:
            state[register] = 0xA5

    def _compile(self, name: str, start: int) -> _Block:
        code = self._routines[name].code
        stop = next(
            index + (code[index].operation is not isa.LABEL)
            for index in range(start, len(code))
            if code[index].operation in _ENDS_A_BLOCK or (index > start and code[index].operation is isa.LABEL)
        )
        block = [instruction for instruction in code[start:stop] if instruction.operation.encoding]
        lines, live = list[str](), {"C", "Z"}
        for index in reversed(range(len(block))):
            operation = block[index].operation
            is_halfway = any(i[:2] == (isa.OUT, isa.SPL) for i in block[index + 1 : index + 3])
            lines += reversed(list(self._statements(block[index], live, is_halfway)))
            live = live - set(operation.writes) | set("C" if operation is isa.IN else operation.reads)
        names: dict[str, Any] = {}
        exec("\n    ".join(["def run(r, ram, flash):", *reversed(lines), "pass"]), names)
        cycles = sum(isa.cycles(instruction, self.chip.return_bytes) for instruction in block)
        return _Block(
            names["run"],
            cycles,
            len(block),
            block[-1] if block and block[-1].operation in _ENDS_A_BLOCK else None,
            stop,
        )

    def _statements(self, instruction: Instruction, live: set[str], is_halfway: bool) -> Iterator[str]:
        """It leaves out the flags that are not `live`."""
        operation, first, second = instruction
        d, s = _Source(f"r[{first}]"), _Source(f"r[{second}]")
        if operation.compute:
            if isinstance(second, AddressByte):
                second = self._addresses[second.symbol] >> 8 * second.part & 0xFF
            result, carry = operation.compute(d, second if "K" in operation.form else s, _Source(_CARRY))
            zero = f"{result} | {_RESULT}" if "Z" in operation.reads else result
            values = {"d": (d, result), "C": (_CARRY, carry), "Z": (_RESULT, zero)}
            if kept := [values[what] for what in operation.writes if what == "d" or what in live]:
                yield " = ".join(", ".join(map(str, side)) for side in zip(*kept, strict=True))
        elif operation is isa.MUL:
            yield f"r[1], r[0] = divmod({d} * {s}, 256)"
            yield from [f"{_CARRY}, {_RESULT} = r[1] >> 7, r[0] | r[1]"] * bool(live & {"C", "Z"})
        elif operation is isa.MOVW:
            yield f"{d}, r[{first + 1}] = {s}, r[{second + 1}]"
        elif operation in (isa.ADIW, isa.SBIW):
            yield f"t = {_pair(first)} {'+' if operation is isa.ADIW else '-'} {second}"
            yield f"{d}, r[{first + 1}], {_CARRY}, {_RESULT} = t & 255, t >> 8 & 255, t >> 16 & 1, t & 65535"
        elif operation in (isa.LD, isa.ST, isa.LPM, isa.ELPM):
            yield from _access(instruction)
        elif operation is isa.PUSH:
            yield f"ram[{_SP}] = {d}; {_SP} -= 1; {_LOWEST_SP} = min({_LOWEST_SP}, {_SP})"
        elif operation is isa.POP:
            yield f"{_SP} += 1; {d} = ram[{_SP}]"
        elif operation is isa.BST:
            yield f"{_TRANSFER} = {d} >> {second} & 1"
        elif operation is isa.BLD:
            yield f"{d} = {isa.with_bit(d, second, _Source(_TRANSFER))}"
        elif operation is isa.IN:
            yield f"{d} = {_PORTS[second]}"
        elif operation is isa.CLI:
            yield f"{_INTERRUPTS} = 0"
        elif operation is isa.OUT:
            yield {
                isa.SREG: f"{_CARRY}, {_INTERRUPTS} = {s} & {CARRY}, {s} & {INTERRUPTS}",
                isa.SPL: f"{_SP} = {_SP} & 0xFF00 | {s}",
                isa.SPH: f"{_SP} = {_SP} & 255 | {s} << 8",
                isa.RAMPZ: f"{_RAMPZ} = {s}",
            }[first]
            yield from [f"{_LOWEST_SP} = min({_LOWEST_SP}, {_SP})"] * (first in (isa.SPL, isa.SPH) and not is_halfway)


def _pair(pair: int) -> str:
    return f"(r[{pair}] | r[{pair + 1}] << 8)"


def _access(instruction: Instruction) -> Iterator[str]:
    operation, first, second = instruction
    operand: Indirect = first if operation is isa.ST else second
    pointer, displacement, mode = operand
    address = f"{_pair(pointer)} + {displacement - (mode is Mode.DECREMENT)}"
    if mode is not Mode.PLAIN:
        yield f"t = {address}; r[{pointer + 1}], r[{pointer}] = divmod(t + {int(mode is Mode.INCREMENT)}, 256)"
        address = "t"
    cell = {isa.LPM: f"flash[{address}]", isa.ELPM: f"flash[{address} + ({_RAMPZ} << 16)]"}.get(
        operation, f"ram[{address}]"
    )
    yield f"{cell} = r[{second}]" if operation is isa.ST else f"r[{first}] = {cell}"
