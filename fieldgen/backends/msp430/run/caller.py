"""The MSP430's calling conventions, for the checks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.core import convention_of
from fieldgen.backends.msp430.isa import INTERRUPTS_ENABLED, REGISTERS, SP, SR, WORD_BITS, WORD_MASK, Register
from fieldgen.backends.msp430.kernels.words import split_words
from fieldgen.backends.msp430.multiplier import MODE_BITS
from fieldgen.backends.msp430.run.cpu import Cpu
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.shared.caller import BaseCaller
from fieldgen.backends.shared.cpu import Run, Values
from fieldgen.checks.machine import Noise
from fieldgen.interface.functions import Function, Kind
from fieldgen.support.errors import MachineFault

_STATUS_FLAGS = 0x107  # V, N, Z and C
_MODES = "MPY32CTL0"


class Caller(BaseCaller):
    _cpu: Cpu
    stack_pointer = SP

    def __init__(self, cpu: Cpu, prefix: str, fill: int = 0, abi: Abi | None = None) -> None:
        """The convention is the chip's, unless one is given."""
        abi, memory = abi or cpu.chip.abi, cpu.memory_map
        super().__init__(cpu, prefix, fill, convention_of(abi), memory.operands, memory.stack)
        self._abi, self.return_address = abi, memory.return_address.to_bytes(abi.pointer_bytes, "little")
        self.enables_interrupts: bool | None = None  # None leaves it to the noise
        self.modes: int | None = None  # of the multiplier, and likewise

    def _place(self, function: Function, arguments: Sequence[int], registers: Values, noise: Noise) -> bytes:
        self._set_state(registers, noise)
        abi, kinds = self._abi, function.parameters.values()
        words: list[tuple[int, int]] = []  # each with its bytes on the stack
        for value, kind in zip(arguments, kinds, strict=True):
            if kind.is_pointer or kind is Kind.SIZE:
                words.append((value, abi.pointer_bytes))
            else:
                words += [(word, 2) for word in split_words(value, 2 if kind is Kind.UINT32 else 1)]
        for register, (word, size) in zip(_argument_registers(abi, tuple(kinds)), words, strict=False):
            registers[register] = word if size > 2 else registers[register] & ~WORD_MASK | word
        return b"".join(word.to_bytes(size, "little") for word, size in words[len(abi.arguments) :])

    def _set_state(self, registers: Values, noise: Noise) -> None:
        """As other code may have left the core and its peripherals. Any mode bits are never all clear."""
        status = noise.getrandbits(WORD_BITS)
        enables = status & INTERRUPTS_ENABLED if self.enables_interrupts is None else self.enables_interrupts
        registers[SR] = status & _STATUS_FLAGS | (INTERRUPTS_ENABLED if enables else 0)
        modes = noise.getrandbits(WORD_BITS) & MODE_BITS or MODE_BITS if self._cpu.chip.clears_modes else 0
        registers[_MODES] = modes if self.modes is None else self.modes
        if isinstance(self._cpu, NativeCpu):
            self._cpu.soil_aes(noise)

    def _run(self, symbol: str, registers: Values, buffers: Sequence[range] | None) -> Run[Values]:
        self._cpu.modes = registers[_MODES]
        run: Run[Any] = self._cpu.run(symbol, [registers.get(register, 0) for register in REGISTERS], buffers)
        return replace(run, registers=dict(zip((*REGISTERS, _MODES), (*run.registers, self._cpu.modes), strict=True)))

    def _check_state(self, before: Values, after: Values) -> None:
        if (after[SR] ^ before[SR]) & ~_STATUS_FLAGS:
            raise MachineFault("the caller's interrupt state was not restored")
        if after[_MODES] != before[_MODES]:
            raise MachineFault("the mode bits of MPY32CTL0 were not restored")


@cache
def _argument_registers(abi: Abi, kinds: tuple[Kind, ...]) -> list[Register]:
    return abi.word_registers(kinds)[: len(abi.arguments)]
