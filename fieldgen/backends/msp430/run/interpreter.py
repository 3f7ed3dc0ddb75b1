"""Runs MSP430 routines that have not been assembled, for the self-check and for their costs."""

from collections.abc import Mapping, Sequence

from fieldgen.backends.msp430 import isa, multiplier
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.core import Core
from fieldgen.backends.msp430.isa import REGISTERS, SP, SR, Instruction
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.run.cpu import Run, memory_map
from fieldgen.backends.msp430.timing import cycles
from fieldgen.machine.core import Word, effect
from fieldgen.machine.interpreter import BaseInterpreter
from fieldgen.support.errors import MachineFault


class Interpreter(BaseInterpreter[Instruction], Core):
    """A `Cpu`. It judges the masking of interrupts as if every caller had them enabled."""

    def __init__(self, chip: Chip, routines: Mapping[str, Routine], constants: Mapping[str, Sequence[int]]) -> None:
        self._set_up(chip)
        self.return_instruction, self.return_bytes = isa.ret(far=chip.abi.is_large), chip.abi.pointer_bytes
        self.memory_map = memory_map(chip)
        super().__init__(routines, self.memory_map.operands, self.memory_map.stack, chip.yield_hook)
        self._place_constants(constants, self.memory_map.code.start)
        self.modes = 0
        self._masked_since: int | None = None

    def run(self, symbol: str, registers: Sequence[int], buffers: Sequence[range] | None = None) -> Run:
        self.registers = {r: value & self._address_mask for r, value in zip(REGISTERS, registers, strict=True)}
        super()._set_status(self.registers[SR])
        self._multiplier.reset()
        spent = self._run(symbol, self.registers[SP])
        self.registers[SR] = self._get(SR)
        return Run(tuple(self.registers.values()), spent.cycles, spent.instructions, self._lowest, self._path)

    def _cycles_of(self, instruction: Instruction, previous: Instruction | None, is_taken: bool = False) -> int:
        return cycles(instruction, self.chip.core)

    def _adjust(self, instruction: Instruction, source: Word, size: int) -> None:
        super()._adjust(instruction, source, size)
        if instruction.destination is SR and instruction.operation is isa.BIC:
            self._mask(self.started)

    def _set_status(self, value: Word) -> None:
        """Any write of SR ends a critical section. A DINT then starts the next."""
        super()._set_status(value)
        self._unmask(self.cycles)

    @effect
    def _mask(self, cycle: int) -> None:
        self._masked_since = cycle
        self._multiplier.reset()  # until now, a handler was free to use it

    @effect
    def _unmask(self, cycle: int) -> None:
        if self._masked_since is not None:
            self.longest_masked = max(self.longest_masked, cycle - self._masked_since)
            self._masked_since = None
            if self.chip.max_masked and self.longest_masked > self.chip.max_masked:
                raise MachineFault(f"interrupts are masked for {self.longest_masked} cycles")

    def _is_exposed(self) -> bool:
        return self._masked_since is None and self.chip.masks_interrupts

    def _read_control(self) -> int:
        return self.modes

    def _write_control(self, value: int) -> None:
        self.modes = value & multiplier.MODE_BITS
