"""Runs routines that have not been assembled, for the self-check and for their costs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.core import Core, cells_of
from fieldgen.backends.arm.isa import LR, PC, SP
from fieldgen.backends.arm.timing import NOTHING, cost
from fieldgen.backends.shared.cpu import Run
from fieldgen.backends.shared.run32.cpu import OPERANDS, STACK, Registers
from fieldgen.codegen.routine import Routine
from fieldgen.machine.load_store import LABEL, ONES, WORD_BITS, WORD_BYTES, Instruction, Register
from fieldgen.support.errors import MachineFault

_MOST_INSTRUCTIONS = 50_000_000


@dataclass
class Tally:
    cost: int = 0  # in cycles where the core has any, or else in instructions
    instructions: int = 0
    stack: int = 0


class Interpreter(Core):
    """A `Cpu`. Symbols are the routines' own names, and constants lie between the operands and the stack."""

    def __init__(
        self, chip: Chip, routines: Mapping[str, Routine[Chip]], constants: Mapping[str, Sequence[int]]
    ) -> None:
        self.chip, self._routines = chip, routines
        self.tallies: dict[str, Tally] = {}  # of each routine, as last run
        self.stand_ins: dict[str, Callable[[Sequence[int]], None]] = {}
        self._memory, self._addresses = bytearray(STACK.stop - OPERANDS.start), dict[str, int]()
        self._constants_end, self._path = OPERANDS.stop, 0
        for name, words in constants.items():
            self._addresses[name] = self._constants_end
            self.write(self._constants_end, b"".join(word.to_bytes(WORD_BYTES, "little") for word in words))
            self._constants_end += WORD_BYTES * len(words)

    def read(self, address: int, length: int) -> bytes:
        return bytes(self._memory[address - OPERANDS.start : address - OPERANDS.start + length])

    def write(self, address: int, data: bytes) -> None:
        self._memory[address - OPERANDS.start : address - OPERANDS.start + len(data)] = data

    def run(self, symbol: str, registers: Registers, buffers: Sequence[range] | None = None) -> Run[Registers]:
        self.cells = {
            cell: value >> WORD_BITS * index & ONES
            for register, value in registers.values.items()
            for index, cell in enumerate(cells_of(register))
        }
        self.carry, self.result, self._path = registers.flags >> 1 & 1, ~registers.flags >> 2 & 1, 0
        tally = self._call(symbol)
        after = Registers({register: self._whole(register) for register in registers.values}, self.carry << 1)
        cycles = tally.cost if self.chip.has_cycles else None
        return Run(after, cycles, tally.instructions, registers.values[SP] - tally.stack, self._path)

    def _whole(self, register: Register) -> int:
        return sum(self.cells[cell] << WORD_BITS * index for index, cell in enumerate(cells_of(register)))

    def _call(self, name: str) -> Tally:
        if name in self.stand_ins:
            self.stand_ins[name]([self.cells[register] for register in abi.ARGUMENTS])
            self.cells |= {register: self.cells[register] ^ 0x5A5A_5A5B for register in abi.SCRATCH}
            return self.tallies[name]
        code, tally, top, caller = self._routines[name].code, Tally(), self.cells[SP], self.cells[LR]
        labels = {step.operands[0]: index for index, step in enumerate(code) if step.operation is LABEL}
        index, previous, costs = 0, NOTHING, dict[tuple[int, int], int]()
        while tally.instructions < _MOST_INSTRUCTIONS:
            operation, operands = step = code[index]
            index += 1
            if not operation.mnemonic:
                continue
            if jumps := operation in isa.CONDITIONS and bool(isa.CONDITIONS[operation](self.carry, self.result)):
                index = labels[operands[0]]
                self._path = hash((self._path, index))
            elif operation is isa.BL:
                self._call_from(step, tally, top)
            elif operation.form not in ("L", "r"):
                self.execute(step)
            if (key := (index, id(previous))) not in costs:
                costs[key] = cost(step, previous, self.chip, jumps=jumps)
            tally.cost, previous = tally.cost + costs[key], step
            tally.instructions += isa.instruction_count(operation, self.chip) if operation is isa.ADDRESS_OF else 1
            tally.stack = max(tally.stack, top - self.cells[SP])
            if index == len(code):
                if self.cells[LR if operation is isa.BX else PC] != caller:
                    raise MachineFault(f"{name} does not return to its caller")
                self.tallies[name] = tally
                return tally
        raise MachineFault(f"{name} does not return")

    def _call_from(self, step: Instruction, tally: Tally, top: int) -> None:
        if self.cells[SP] % abi.STACK_ALIGNMENT:
            raise MachineFault("the stack is not aligned at a call")
        self.cells[LR] = tally.instructions
        inner = self._call(step.operands[0])
        tally.cost, tally.instructions = tally.cost + inner.cost, tally.instructions + inner.instructions
        tally.stack = max(tally.stack, top - self.cells[SP] + inner.stack)

    def _address_of(self, symbol: str) -> int:
        return self._addresses[symbol]

    def _load(self, address: int, size: int, alignment: int) -> int:
        start = self._checked(address, alignment, self._constants_end)
        return int.from_bytes(self._memory[start : start + size], "little")

    def _store(self, address: int, size: int, alignment: int, value: int) -> None:
        start = self._checked(address, alignment, OPERANDS.stop)
        self._memory[start : start + size] = value.to_bytes(size, "little")

    def _checked(self, address: int, alignment: int, end: int) -> int:
        if address % alignment or not (OPERANDS.start <= address < end or self.cells[SP] <= address < STACK.stop):
            raise MachineFault(f"an access at {address:#x} is unaligned, or outside the operands and the frame")
        return address - OPERANDS.start
