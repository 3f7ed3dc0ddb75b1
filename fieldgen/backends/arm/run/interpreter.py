"""Runs ARM routines that have not been assembled, for the self-check and for their costs."""

from collections.abc import Mapping, Sequence

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.core import Core, convention_of
from fieldgen.backends.arm.isa import LR, SP
from fieldgen.backends.arm.timing import NOTHING, cost
from fieldgen.backends.shared.cpu import Run, Values
from fieldgen.backends.shared.run32.cpu import FLAGS, OPERANDS, STACK
from fieldgen.codegen.routine import Routine
from fieldgen.machine.interpreter import BaseInterpreter
from fieldgen.machine.load_store import Instruction

_ZERO_FLAG, _CARRY_FLAG = 2, 1  # their bits in FLAGS


class Interpreter(BaseInterpreter[Instruction], Core):
    """A `Cpu`. On a core that has no model of its cycles, each instruction counts as one."""

    return_instruction = Instruction(isa.BX, (LR,))

    def __init__(
        self, chip: Chip, routines: Mapping[str, Routine[Chip]], constants: Mapping[str, Sequence[int]]
    ) -> None:
        self.chip, self.convention = chip, convention_of(chip)
        super().__init__(routines, OPERANDS, STACK, chip.yield_hook)
        self._place_constants(constants, STACK.stop)

    def run(self, symbol: str, registers: Values, buffers: Sequence[range] | None = None) -> Run[Values]:
        self.registers = dict(registers)
        flags = self.registers.pop(FLAGS)
        self.carry, self.result = flags >> _CARRY_FLAG & 1, ~flags >> _ZERO_FLAG & 1
        spent = self._run(symbol, registers[SP])
        after, cycles = (
            self.registers | {FLAGS: self.carry << _CARRY_FLAG},
            spent.cycles if self.chip.has_cycles else None,
        )
        return Run(after, cycles, spent.instructions, self._lowest, self._path)

    def _cycles_of(self, instruction: Instruction, previous: Instruction | None, is_taken: bool = False) -> int:
        return cost(instruction, previous or NOTHING, self.chip, jumps=is_taken)

    def _count_of(self, instruction: Instruction) -> int:
        return isa.instruction_count(instruction.operation, self.chip)

    def _can_compile(self, instruction: Instruction) -> bool:
        """Vector arithmetic has carryless products, and it and ROR shift by a register."""
        operation = instruction.operation
        return not (operation is isa.ROR or (operation.compute and operation.needs in ("neon", "wmmx")))
