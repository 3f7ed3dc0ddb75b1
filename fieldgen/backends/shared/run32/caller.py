"""Calls by a convention that gives each argument a register or a word of the stack, and has a link register."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fieldgen.backends.shared.caller import BaseCaller, require_at_most
from fieldgen.backends.shared.cpu import Cpu, Run, Values
from fieldgen.backends.shared.run32.cpu import OPERANDS, RETURN_ADDRESS, STACK
from fieldgen.checks.machine import Noise
from fieldgen.interface.functions import Function
from fieldgen.machine.core import Convention
from fieldgen.machine.load_store import WORD_BYTES, Register

_MOST_ARGUMENTS = 16


class Caller32(BaseCaller):
    """A back end names its `stack_pointer` and its `flags` too."""

    architecture: str  # as a message names it
    link: Register
    return_addresses: Sequence[int] = (RETURN_ADDRESS,)  # the noise picks one

    def __init__(
        self, cpu: Cpu[Any, Values], prefix: str, fill: int, convention: Convention, *, may_leak: bool = False
    ) -> None:
        """If the code `may_leak` through a cache, no addresses are reported."""
        super().__init__(cpu, prefix, fill, convention, OPERANDS, STACK)
        self._may_leak = may_leak

    def _place(self, function: Function, arguments: Sequence[int], registers: Values, noise: Noise) -> bytes:
        require_at_most(_MOST_ARGUMENTS, arguments, self.architecture)
        used = [register for (register,) in self._convention.arguments(function.parameters.values())]
        registers.update(zip(used, arguments, strict=False))
        # `choice` would never end on noise that is all ones, which some checks give.
        registers[self.link] = self.return_addresses[noise.getrandbits(8) % len(self.return_addresses)]
        on_stack = arguments[len(used) :]
        return struct.pack(f"<{len(on_stack)}I", *on_stack)

    def _frame_bytes(self, argument_bytes: int, noise: Noise) -> int:
        """The stack pointer is then aligned as the convention promises, and no better."""
        return WORD_BYTES * _MOST_ARGUMENTS + self._convention.stack_alignment - argument_bytes

    def _run(self, symbol: str, registers: Values, buffers: Sequence[range] | None) -> Run[Values]:
        run = super()._run(symbol, registers, buffers)
        return replace(run, addresses=None) if self._may_leak else run
