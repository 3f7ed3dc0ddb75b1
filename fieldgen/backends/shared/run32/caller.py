"""Calls by a convention that gives each argument a register or a word of the stack, and has a link register."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from fieldgen.backends.shared.caller import BaseCaller, Convention, Values, require_at_most
from fieldgen.backends.shared.cpu import Cpu, Run
from fieldgen.backends.shared.run32.cpu import OPERANDS, RETURN_ADDRESS, STACK, Registers
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import ONES, WORD_BITS, WORD_BYTES, Register

_MOST_ARGUMENTS = 16
_FLAGS = "flags"


@dataclass(frozen=True)
class Abi:
    architecture: str  # as a message names it
    arguments: Sequence[Register]  # the first also holds the result
    preserved: Sequence[Register]
    scratch: Sequence[Register]
    stack_pointer: Register
    link: Register
    stack_alignment: int
    name: Callable[[Register], str]
    flag_bits: int = 0
    return_addresses: Sequence[int] = (RETURN_ADDRESS,)  # the noise picks one


class Caller32(BaseCaller):
    int_bits, size_max = WORD_BITS, ONES

    def __init__(self, cpu: Cpu[Any, Registers], prefix: str, fill: int, abi: Abi, *, may_leak: bool = False) -> None:
        """If the code `may_leak` through a cache, no addresses are reported."""
        widths: Values = {r: WORD_BITS if r.bank == "r" else 2 * WORD_BITS for r in (*abi.scratch, *abi.preserved)}
        bits, scratch = widths | {_FLAGS: abi.flag_bits}, [*abi.scratch, _FLAGS]
        convention = Convention(bits, abi.preserved, scratch, abi.stack_pointer, abi.name, WORD_BYTES)
        super().__init__(cpu, prefix, fill, convention, OPERANDS, STACK)
        self._abi, self._may_leak = abi, may_leak

    def _place(self, function: Function, arguments: Sequence[int], registers: Values, noise: Random) -> bytes:
        abi = self._abi
        require_at_most(_MOST_ARGUMENTS, arguments, abi.architecture)
        registers.update(zip(abi.arguments, arguments, strict=False))
        # `choice` would never end on noise that is all ones, which some checks give.
        registers[abi.link] = abi.return_addresses[noise.getrandbits(8) % len(abi.return_addresses)]
        on_stack = arguments[len(abi.arguments) :]
        return struct.pack(f"<{len(on_stack)}I", *on_stack)

    def _frame_bytes(self, argument_bytes: int, noise: Random) -> int:
        """The stack pointer is then aligned as the convention promises, and no better."""
        return WORD_BYTES * _MOST_ARGUMENTS + self._abi.stack_alignment - argument_bytes

    def _run(self, symbol: str, registers: Values, buffers: Sequence[range] | None) -> Run[Values]:
        values = {register: value for register, value in registers.items() if register != _FLAGS}
        run = self._cpu.run(symbol, Registers(values, registers[_FLAGS]), buffers)
        after = run.registers.values | {_FLAGS: run.registers.flags}
        return replace(run, registers=after, addresses=None if self._may_leak else run.addresses)

    def _result(self, function: Function, registers: Values) -> int:
        return registers[self._abi.arguments[0]]
