"""Calls a function as compiled C would, but with every register dirty, and checks what the ABI promises."""

from collections.abc import Sequence
from random import Random

from fieldgen.backends.msp430 import abi
from fieldgen.backends.msp430.isa import INTERRUPTS_ENABLED, WORD_BITS, WORD_MASK
from fieldgen.backends.msp430.run.cpu import OPERANDS, RETURN_ADDRESS, STACK, Cpu
from fieldgen.checks.machine import Outcome
from fieldgen.errors import MachineFault
from fieldgen.interface import Function, symbol_name

_STATUS_FLAGS = 0x107  # V, N, Z and C
_CALLERS_FRAME = 16


class Caller:
    """A `Machine`."""

    ram = OPERANDS

    def __init__(self, cpu: Cpu, prefix: str) -> None:
        self._cpu, self._prefix = cpu, prefix

    def read(self, address: int, length: int) -> bytes:
        return self._cpu.read(address, length)

    def write(self, address: int, data: bytes) -> None:
        self._cpu.write(address, data)

    def call(self, function: Function, arguments: Sequence[int], noise: Random) -> Outcome:
        registers = [noise.getrandbits(WORD_BITS) for _ in range(16)]
        registers[1] = sp = STACK.stop - _CALLERS_FRAME - abi.RETURN_ADDRESS_BYTES
        registers[2] &= _STATUS_FLAGS | INTERRUPTS_ENABLED
        registers[3] = 0
        for value, parts in zip(arguments, abi.argument_registers(function.parameters.values()), strict=True):
            for index, register in enumerate(parts):
                registers[register.number or 0] = value >> index * WORD_BITS & WORD_MASK
        callers_frame = noise.randbytes(_CALLERS_FRAME)
        self.write(
            STACK.start, noise.randbytes(sp - STACK.start) + RETURN_ADDRESS.to_bytes(2, "little") + callers_frame
        )

        run = self._cpu.run(symbol_name(self._prefix, function.name), registers)

        after = run.registers
        if changed := [f"r{r.number}" for r in abi.PRESERVED if after[r.number or 0] != registers[r.number or 0]]:
            raise MachineFault(f"the saved registers {', '.join(changed)} were not restored")
        if after[1] != sp + abi.RETURN_ADDRESS_BYTES:
            raise MachineFault("the stack pointer was not restored")
        if (after[2] ^ registers[2]) & ~_STATUS_FLAGS:
            raise MachineFault("the caller's interrupt state was not restored")
        if self.read(STACK.stop - _CALLERS_FRAME, _CALLERS_FRAME) != callers_frame:
            raise MachineFault("the caller's stack frame was overwritten")
        stack = sp + abi.RETURN_ADDRESS_BYTES - run.lowest_sp
        return Outcome(after[abi.RESULT.number or 0], run.cycles, run.instructions, stack, run.path)
