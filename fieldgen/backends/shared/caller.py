"""Calls a function as compiled C would, but with noise in every register, and checks what the convention promises."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from fieldgen.backends.shared.cpu import Cpu, Run
from fieldgen.checks.machine import Outcome, fill_for
from fieldgen.interface.functions import Function, Kind, symbol_name
from fieldgen.support.errors import BadInput, MachineFault

Values = dict[Any, int]  # by register, in whichever way a back end names those

# Drawing a whole stack of noise would take longer than most calls do. The period is a prime, which no frame repeats.
_NOISE_BYTES = 509


@dataclass(frozen=True)
class Convention:
    bits: Mapping[Any, int]  # of each register that gets noise
    preserved: Sequence[Any]
    scratch: Sequence[Any]  # in which a secret might be left
    stack_pointer: Any  # it holds the address of the last byte pushed
    name: Callable[[Any], str]  # of a register
    pointer_bytes: int
    return_address: bytes = b""  # as a call pushes it, if it does


class BaseCaller(ABC):
    """A `Machine`. From the top down, the stack holds the caller's frame, any arguments and any return address."""

    int_bits: int
    size_max: int

    def __init__(
        self, cpu: Cpu[Any, Any], prefix: str, fill: int, convention: Convention, ram: range, stack: range
    ) -> None:
        """`fill` is the tests' random source, as a function pointer."""
        self._cpu, self._prefix, self._fill, self._convention = cpu, prefix, fill, convention
        self.ram, self._stack = ram, stack

    def read(self, address: int, length: int) -> bytes:
        return self._cpu.read(address, length)

    def write(self, address: int, data: bytes) -> None:
        self._cpu.write(address, data)

    def call(
        self, function: Function, arguments: Sequence[int], noise: Random, buffers: Sequence[range] | None = None
    ) -> Outcome:
        convention, stack = self._convention, self._stack
        before = {register: noise.getrandbits(bits) for register, bits in convention.bits.items()}
        passed, rng = self._with_rng(function, arguments)
        on_stack = self._place(function, passed, before, noise)
        callers_frame = noise.randbytes(self._frame_bytes(len(on_stack), noise) - len(rng)) + rng
        frame_start = stack.stop - len(callers_frame)
        top = frame_start - len(on_stack)
        before[convention.stack_pointer] = entry = top - len(convention.return_address)
        free = _repeated(noise.randbytes(_NOISE_BYTES), entry - stack.start)
        self.write(stack.start, free + convention.return_address + on_stack + callers_frame)

        run = self._run(symbol_name(self._prefix, function.name), before, buffers)

        after = run.registers
        if changed := [convention.name(r) for r in convention.preserved if after[r] != before[r]]:
            raise MachineFault(f"the saved registers {', '.join(changed)} were not restored")
        if after[convention.stack_pointer] != top:
            raise MachineFault("the stack pointer was not restored")
        self._check_state(before, after)
        if self.read(frame_start, len(callers_frame)) != callers_frame:
            raise MachineFault("the caller's stack frame was overwritten")
        scratch = b"".join((after[r] % (1 << convention.bits[r])).to_bytes(8, "little") for r in convention.scratch)
        residue = self.read(stack.start, frame_start - stack.start) + scratch + run.peripherals
        counts = run.cycles, run.instructions, top - run.lowest_stack_pointer, run.path
        return Outcome(self._result(function, after), *counts, residue, run.yield_gap, run.masked, run.addresses)

    @abstractmethod
    def _place(self, function: Function, arguments: Sequence[int], registers: Values, noise: Random) -> bytes:
        """Sets the registers that the convention fixes at a call, and returns the arguments that go on the stack."""

    @abstractmethod
    def _run(self, symbol: str, registers: Values, buffers: Sequence[range] | None) -> Run[Values]:
        """Converts to and from the CPU's own record of the registers."""

    @abstractmethod
    def _result(self, function: Function, registers: Values) -> int: ...

    def _frame_bytes(self, argument_bytes: int, noise: Random) -> int:
        """Of the caller's frame, which must have room for an fg_rng."""
        return 16

    def _check_state(self, before: Values, after: Values) -> None:  # noqa: B027
        """Raises MachineFault if something else that a callee must restore has changed, such as the interrupt mask."""

    def _with_rng(self, function: Function, arguments: Sequence[int]) -> tuple[list[int], bytes]:
        """The checks give a random source as the address of its tape. C wants an fg_rng, which tops the frame."""
        passed, rng = [], b""
        for value, kind in zip(arguments, function.parameters.values(), strict=True):
            if kind is Kind.RNG and value:
                members = fill_for(self, value, self._fill), value
                rng = b"".join(member.to_bytes(self._convention.pointer_bytes, "little") for member in members)
                value = self._stack.stop - len(rng)
            passed.append(value)
        return passed, rng


def _repeated(pattern: bytes, length: int) -> bytes:
    return (pattern * (length // len(pattern) + 1))[:length]


def require_at_most(limit: int, arguments: Sequence[int], architecture: str) -> None:
    if len(arguments) > limit:
        raise BadInput(f"a call on {architecture} takes at most {limit} arguments; put the rest in a struct")
