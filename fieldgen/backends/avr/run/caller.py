"""Calls a function as compiled C would, but with every register dirty, and checks what the convention promises."""

from collections.abc import Sequence
from random import Random

from fieldgen.backends.avr import abi
from fieldgen.backends.avr.run.cpu import INTERRUPTS, OPERANDS, STACK, Cpu, Registers
from fieldgen.checks.machine import Outcome, fill_for
from fieldgen.interface.functions import Function, Kind, symbol_name
from fieldgen.support.errors import BadInput, MachineFault

_CALLERS_FRAME = 16  # an fg_rng lies at its top


class Caller:
    """A `Machine`."""

    int_bits, size_max = 16, 0xFFFF

    def __init__(
        self, cpu: Cpu, prefix: str, fill: int = 0, *, has_short_enums: bool = False, stack: range = STACK
    ) -> None:
        """`fill` is the tests' random source, as a function pointer."""
        self._cpu, self._prefix, self._fill = cpu, prefix, fill
        self.ram, self._stack = range(OPERANDS.start, stack.start), stack
        self._status_bytes = 1 if has_short_enums else 2

    def read(self, address: int, length: int) -> bytes:
        return self._cpu.read(address, length)

    def write(self, address: int, data: bytes) -> None:
        self._cpu.write(address, data)

    def call(
        self, function: Function, arguments: Sequence[int], noise: Random, buffers: Sequence[range] | None = None
    ) -> Outcome:
        if len(arguments) > len(abi.ARGUMENTS):
            raise BadInput(f"a call on the AVR takes at most {len(abi.ARGUMENTS)} arguments; put the rest in a struct")
        general, kinds = bytearray(noise.randbytes(32)), function.parameters.values()
        general[abi.ZERO] = 0
        callers_frame = noise.randbytes(_CALLERS_FRAME + noise.randrange(256))  # so that frames lie across pages
        for value, kind, registers in zip(arguments, kinds, abi.argument_registers(kinds), strict=True):
            if kind is Kind.RNG and value:
                rng = (fill_for(self, value, self._fill) | value << 16).to_bytes(4, "little")
                callers_frame, value = callers_frame[: -len(rng)] + rng, self._stack.stop - len(rng)
            general[registers.start : registers.stop] = value.to_bytes(len(registers), "little")
        top = self._stack.stop - len(callers_frame)
        return_address = top - self._cpu.chip.return_bytes
        self.write(
            self._stack.start,
            noise.randbytes(return_address - self._stack.start).ljust(top - self._stack.start, b"\0") + callers_frame,
        )
        before = Registers(bytes(general), noise.getrandbits(8), return_address - 1, noise.getrandbits(8))

        run = self._cpu.run(symbol_name(self._prefix, function.name), before, buffers)

        after = run.registers
        if changed := [f"r{r}" for r in (abi.ZERO, *abi.PRESERVED) if after.general[r] != general[r]]:
            raise MachineFault(f"the saved registers {', '.join(changed)} were not restored")
        if after.stack_pointer != top - 1:
            raise MachineFault("the stack pointer was not restored")
        if (after.status ^ before.status) & INTERRUPTS:
            raise MachineFault("the caller's interrupt state was not restored")
        if self.read(top, len(callers_frame)) != callers_frame:
            raise MachineFault("the caller's stack frame was overwritten")
        residue = self.read(self._stack.start, top - self._stack.start) + bytes(after.general[r] for r in abi.SCRATCH)
        result_bytes = self._status_bytes if function.returns == "fg_status" else 2
        returned = int.from_bytes(after.general[abi.RESULT : abi.RESULT + result_bytes], "little")
        counts = run.cycles, run.instructions, top - 1 - run.lowest_stack_pointer, run.path
        return Outcome(returned, *counts, residue + bytes([after.status, after.rampz]), run.yield_gap, run.masked)
