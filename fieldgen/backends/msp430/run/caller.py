"""Calls a function as compiled C would, but with every register dirty, and checks what the ABI promises."""

from collections.abc import Sequence
from random import Random

from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.isa import INTERRUPTS_ENABLED, REGISTERS, SP, SR, WORD_BITS, WORD_MASK
from fieldgen.backends.msp430.kernels.words import split_words
from fieldgen.backends.msp430.multiplier import MODE_BITS
from fieldgen.backends.msp430.run.cpu import Cpu
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.checks.machine import Outcome, fill_for
from fieldgen.interface.functions import Function, Kind, symbol_name
from fieldgen.support.errors import MachineFault

_STATUS_FLAGS = 0x107  # V, N, Z and C
_CALLERS_FRAME = 16  # an fg_rng lies at its top


class Caller:
    """A `Machine`."""

    int_bits = 16

    def __init__(self, cpu: Cpu, prefix: str, fill: int = 0, abi: Abi | None = None) -> None:
        """`fill` is the address of the tests' random source. The convention is the chip's, unless one is given."""
        self._cpu, self._prefix, self._fill, self._abi = cpu, prefix, fill, abi or cpu.chip.abi
        self.ram, self.size_max = cpu.memory_map.operands, 0xFFFFF if self._abi.is_large else WORD_MASK
        self.enables_interrupts: bool | None = None  # None leaves it to the noise
        self.modes: int | None = None  # of the multiplier, and likewise

    def read(self, address: int, length: int) -> bytes:
        return self._cpu.read(address, length)

    def write(self, address: int, data: bytes) -> None:
        self._cpu.write(address, data)

    def call(
        self, function: Function, arguments: Sequence[int], noise: Random, buffers: Sequence[range] | None = None
    ) -> Outcome:
        abi, stack = self._abi, self._cpu.memory_map.stack
        before = {register: noise.getrandbits(abi.register_bits) for register in REGISTERS} | {REGISTERS[3]: 0}
        before[SR] &= _STATUS_FLAGS | INTERRUPTS_ENABLED
        if self.enables_interrupts is not None:
            before[SR] = before[SR] & _STATUS_FLAGS | INTERRUPTS_ENABLED * self.enables_interrupts
        words: list[tuple[int, int]] = []  # each with its bytes on the stack
        callers_frame = noise.randbytes(_CALLERS_FRAME)
        for value, kind in zip(arguments, function.parameters.values(), strict=True):
            if kind is Kind.RNG and value:
                rng = self._pointers([fill_for(self, value, self._fill), value])
                callers_frame, value = callers_frame[: -len(rng)] + rng, stack.stop - len(rng)
            if kind.is_pointer or kind is Kind.SIZE:
                words.append((value, abi.pointer_bytes))
            else:
                words += [(word, 2) for word in split_words(value, 1 + (kind is Kind.UINT32))]
        in_registers = abi.word_registers(function.parameters.values())[: len(abi.arguments)]
        for register, (word, size) in zip(in_registers, words, strict=False):
            before[register] = word if size > 2 else before[register] & ~WORD_MASK | word
        on_stack = b"".join(word.to_bytes(size, "little") for word, size in words[len(abi.arguments) :])
        pushed = self._pointers([self._cpu.memory_map.return_address]) + on_stack + callers_frame
        before[SP] = stack.stop - len(pushed)
        self.write(stack.start, noise.randbytes(before[SP] - stack.start) + pushed)
        if isinstance(self._cpu, NativeCpu):
            self._cpu.soil_aes(noise)
        self._cpu.modes = modes = self._modes(noise)

        run = self._cpu.run(symbol_name(self._prefix, function.name), list(before.values()), buffers)

        after, top = dict(zip(REGISTERS, run.registers, strict=True)), before[SP] + abi.pointer_bytes
        if changed := [f"r{register.number}" for register in abi.preserved if after[register] != before[register]]:
            raise MachineFault(f"the saved registers {', '.join(changed)} were not restored")
        if after[SP] != top:
            raise MachineFault("the stack pointer was not restored")
        if (after[SR] ^ before[SR]) & ~_STATUS_FLAGS:
            raise MachineFault("the caller's interrupt state was not restored")
        if self._cpu.modes != modes:
            raise MachineFault("the mode bits of MPY32CTL0 were not restored")
        if self.read(stack.stop - _CALLERS_FRAME, _CALLERS_FRAME) != callers_frame:
            raise MachineFault("the caller's stack frame was overwritten")
        scratch = self._pointers([after[register] % (1 << abi.register_bits) for register in abi.scratch])
        residue = self.read(stack.start, len(stack) - _CALLERS_FRAME) + scratch + run.multiplier + run.aes
        counts = run.cycles, run.instructions, top - run.lowest_sp, run.path
        return Outcome(after[abi.result] & WORD_MASK, *counts, residue, run.yield_gap, run.masked, run.addresses)

    def _modes(self, noise: Random) -> int:
        """As other code may have left them: never all clear, where there are any."""
        if self.modes is not None:
            return self.modes
        return noise.getrandbits(WORD_BITS) & MODE_BITS or MODE_BITS if self._cpu.chip.clears_modes else 0

    def _pointers(self, values: Sequence[int]) -> bytes:
        return b"".join(value.to_bytes(self._abi.pointer_bytes, "little") for value in values)
