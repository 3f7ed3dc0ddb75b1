"""avr-gcc's calling convention, for the checks."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from fieldgen.backends.avr import abi
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.run.cpu import INTERRUPTS, OPERANDS, STACK, Registers
from fieldgen.backends.shared.caller import BaseCaller, Convention, Values, require_at_most
from fieldgen.backends.shared.cpu import Cpu, Run
from fieldgen.interface.functions import Function
from fieldgen.support.errors import MachineFault

_GENERAL, _SREG, _RAMPZ, _SP = range(32), "sreg", "rampz", "sp"


class Caller(BaseCaller):
    int_bits, size_max = 16, 0xFFFF

    def __init__(
        self,
        cpu: Cpu[Chip, Registers],
        prefix: str,
        fill: int = 0,
        *,
        has_short_enums: bool = False,
        stack: range = STACK,
    ) -> None:
        convention = Convention(
            bits=dict.fromkeys((*_GENERAL, _SREG, _RAMPZ), 8),
            preserved=(abi.ZERO, *abi.PRESERVED),
            scratch=(*abi.SCRATCH, _SREG, _RAMPZ),
            stack_pointer=_SP,
            name="r{}".format,
            pointer_bytes=2,
            return_address=bytes(cpu.chip.return_bytes),
        )
        super().__init__(cpu, prefix, fill, convention, range(OPERANDS.start, stack.start), stack)
        self._has_short_enums = has_short_enums

    def _place(self, function: Function, arguments: Sequence[int], registers: Values, noise: Random) -> bytes:
        require_at_most(len(abi.ARGUMENTS), arguments, "the AVR")
        registers[abi.ZERO] = 0
        for value, numbers in zip(arguments, abi.argument_registers(function.parameters.values()), strict=True):
            registers.update(zip(numbers, value.to_bytes(len(numbers), "little"), strict=True))
        return b""

    def _frame_bytes(self, argument_bytes: int, noise: Random) -> int:
        """It varies, so that the callee's frames come to lie across pages."""
        return super()._frame_bytes(argument_bytes, noise) + noise.randrange(256)

    def _run(self, symbol: str, registers: Values, buffers: Sequence[range] | None) -> Run[Values]:
        """The AVR's stack pointer stands one below the last byte pushed."""
        general = bytes(registers[number] for number in _GENERAL)
        run = self._cpu.run(
            symbol, Registers(general, registers[_SREG], registers[_SP] - 1, registers[_RAMPZ]), buffers
        )
        left = run.registers
        after: Values = {**dict(enumerate(left.general)), _SREG: left.status, _RAMPZ: left.rampz}
        after[_SP] = left.stack_pointer + 1
        return replace(run, registers=after, lowest_stack_pointer=run.lowest_stack_pointer + 1)

    def _check_state(self, before: Values, after: Values) -> None:
        if (after[_SREG] ^ before[_SREG]) & INTERRUPTS:
            raise MachineFault("the caller's interrupt state was not restored")

    def _result(self, function: Function, registers: Values) -> int:
        is_one_byte = self._has_short_enums and function.returns == "fg_status"
        return registers[abi.RESULT] + (0 if is_one_byte else registers[abi.RESULT + 1] << 8)
