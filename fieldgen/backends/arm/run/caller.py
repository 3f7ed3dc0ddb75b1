"""Calls a function as compiled C would, but with every register dirty, and checks what the AAPCS promises."""

import struct
from collections.abc import Sequence
from random import Random

from fieldgen.backends.arm import abi
from fieldgen.backends.arm.isa import LR, PLATFORM, SP, R
from fieldgen.backends.arm.printing import register_name
from fieldgen.backends.arm.run.cpu import OPERANDS, RETURN_ADDRESS, STACK, Cpu, Registers
from fieldgen.checks.machine import Outcome, fill_for
from fieldgen.interface.functions import Function, Kind, symbol_name
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES
from fieldgen.support.errors import BadInput, MachineFault

_MOST_ARGUMENTS = 16
_ENTRY_SP = STACK.stop - 72  # a multiple of 8, and of no more; above it lie arguments, and then an fg_rng
_RNG = STACK.stop - 2 * WORD_BYTES


class Caller:
    """A `Machine`."""

    ram, int_bits, size_max = OPERANDS, WORD_BITS, (1 << WORD_BITS) - 1

    def __init__(self, cpu: Cpu, prefix: str, fill: int = 0, *, may_leak: bool = False) -> None:
        """`fill` is the tests' random source, as a function pointer. If it `may_leak`, no addresses are reported."""
        self._cpu, self._prefix, self._fill, self._may_leak = cpu, prefix, fill, may_leak

    def read(self, address: int, length: int) -> bytes:
        return self._cpu.read(address, length)

    def write(self, address: int, data: bytes) -> None:
        self._cpu.write(address, data)

    def call(
        self, function: Function, arguments: Sequence[int], noise: Random, buffers: Sequence[range] | None = None
    ) -> Outcome:
        if len(arguments) > _MOST_ARGUMENTS:
            raise BadInput(f"a call on ARM takes at most {_MOST_ARGUMENTS} arguments; put the rest in a struct")
        chip, passed = self._cpu.chip, list(arguments)
        scratch_vectors, preserved_vectors = abi.vector_registers(chip)
        stack = bytearray(noise.randbytes(len(STACK)))
        for index, kind in enumerate(function.parameters.values()):
            if kind is Kind.RNG and passed[index]:
                struct.pack_into(
                    "<2I", stack, _RNG - STACK.start, fill_for(self, passed[index], self._fill), passed[index]
                )
                passed[index] = _RNG
        on_stack = passed[len(abi.ARGUMENTS) :]
        struct.pack_into(f"<{len(on_stack)}I", stack, _ENTRY_SP - STACK.start, *on_stack)
        self.write(STACK.start, bytes(stack))
        values = {register: noise.getrandbits(WORD_BITS) for register in R[:13]}
        values |= {register: noise.getrandbits(2 * WORD_BITS) for register in scratch_vectors + preserved_vectors}
        values |= dict(zip(abi.ARGUMENTS, passed, strict=False))
        values |= {SP: _ENTRY_SP, LR: RETURN_ADDRESS | (chip.is_thumb or noise.getrandbits(1))}

        run = self._cpu.run(symbol_name(self._prefix, function.name), Registers(values, noise.getrandbits(4)), buffers)

        after, callers_frame = run.registers.values, _ENTRY_SP + WORD_BYTES * len(on_stack)
        kept = (*abi.PRESERVED, PLATFORM, SP, *preserved_vectors)
        if changed := [register_name(register) for register in kept if after[register] != values[register]]:
            raise MachineFault(f"the saved registers {', '.join(changed)} were not restored")
        if self.read(callers_frame, STACK.stop - callers_frame) != stack[callers_frame - STACK.start :]:
            raise MachineFault("the caller's stack frame was overwritten")
        left = [*(after[register] for register in (*abi.SCRATCH, *scratch_vectors)), run.registers.flags]
        return Outcome(
            after[abi.RESULT],
            run.cycles,
            run.instructions,
            _ENTRY_SP - run.lowest_stack_pointer,
            run.path,
            self.read(STACK.start, callers_frame - STACK.start) + struct.pack(f"<{len(left)}Q", *left),
            run.yield_gap,
            addresses=None if self._may_leak else run.addresses,
        )
