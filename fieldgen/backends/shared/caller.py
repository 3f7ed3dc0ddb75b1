"""Calls a function as compiled C would, but with noise in every register, and checks what the convention promises."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from struct import Struct
from typing import Any, ClassVar

from fieldgen.backends.shared.cpu import Cpu, Run, Values
from fieldgen.checks.machine import Noise, Outcome, fill_for
from fieldgen.interface.functions import Function, Kind, symbol_name
from fieldgen.machine.core import Convention
from fieldgen.support.errors import BadInput, MachineFault

# Drawing a whole stack of noise would take longer than most calls do. The period is a prime, which no frame repeats.
_NOISE_BYTES = 509


class BaseCaller(ABC):
    """A `Machine`. From the top down, the stack holds the caller's frame, any arguments and any return address."""

    stack_pointer: Any
    points_below: ClassVar[int] = 0  # how far the stack pointer stands below the last byte pushed
    flags: ClassVar[Sequence[tuple[Any, int]]] = ()  # scratch registers besides the convention's, with their bits
    return_address = b""  # as a call pushes it, if it does

    def __init__(
        self, cpu: Cpu[Any, Any], prefix: str, fill: int, convention: Convention, ram: range, stack: range
    ) -> None:
        """`fill` is the tests' random source, as a function pointer."""
        self._cpu, self._prefix, self._fill, self._convention = cpu, prefix, fill, convention
        self.ram, self._stack = ram, stack
        self.int_bits = convention.word_bits * len(convention.result)
        self.size_max = (1 << max(self.int_bits, convention.register_bits)) - 1
        scratch = dict.fromkeys(convention.scratch, convention.register_bits) | dict(self.flags)
        self._bits = scratch | dict.fromkeys(convention.preserved, convention.register_bits)
        self._scratch_masks = [(register, (1 << bits) - 1) for register, bits in scratch.items()]
        self._packed_scratch = Struct(f"<{len(scratch)}Q")

    def read(self, address: int, length: int) -> bytes:
        return self._cpu.read(address, length)

    def write(self, address: int, data: bytes) -> None:
        self._cpu.write(address, data)

    def call(
        self, function: Function, arguments: Sequence[int], noise: Noise, buffers: Sequence[range] | None = None
    ) -> Outcome:
        stack = self._stack
        before = {register: noise.getrandbits(bits) for register, bits in self._bits.items()}
        passed, rng = self._with_rng(function, arguments)
        on_stack = self._place(function, passed, before, noise)
        callers_frame = noise.randbytes(self._frame_bytes(len(on_stack), noise) - len(rng)) + rng
        frame_start = stack.stop - len(callers_frame)
        top = frame_start - len(on_stack)
        entry = top - len(self.return_address)
        before[self.stack_pointer] = entry - self.points_below
        free = _repeated(noise.randbytes(_NOISE_BYTES), entry - stack.start)
        self.write(stack.start, free + self.return_address + on_stack + callers_frame)

        run = self._run(symbol_name(self._prefix, function.name), before, buffers)

        after = run.registers
        if changed := dict.fromkeys(name for r, name in self._convention.preserved.items() if after[r] != before[r]):
            raise MachineFault(f"the saved registers {', '.join(changed)} were not restored")
        if after[self.stack_pointer] + self.points_below != top:
            raise MachineFault("the stack pointer was not restored")
        self._check_state(before, after)
        if self.read(frame_start, len(callers_frame)) != callers_frame:
            raise MachineFault("the caller's stack frame was overwritten")
        scratch = self._packed_scratch.pack(*[after[register] & mask for register, mask in self._scratch_masks])
        residue = self.read(stack.start, frame_start - stack.start) + scratch + run.peripherals
        counts = run.cycles, run.instructions, top - run.lowest_stack_pointer - self.points_below, run.path
        return Outcome(self._result(function, after), *counts, residue, run.yield_gap, run.masked, run.addresses)

    @abstractmethod
    def _place(self, function: Function, arguments: Sequence[int], registers: Values, noise: Noise) -> bytes:
        """Sets the registers that the convention fixes at a call, and returns the arguments that go on the stack."""

    def _run(self, symbol: str, registers: Values, buffers: Sequence[range] | None) -> Run[Values]:
        return self._cpu.run(symbol, registers, buffers)

    def _result(self, function: Function, registers: Values) -> int:
        bits = self._convention.word_bits
        return sum(registers[r] % (1 << bits) << bits * index for index, r in enumerate(self._convention.result))

    def _frame_bytes(self, argument_bytes: int, noise: Noise) -> int:
        """Of the caller's frame, which must have room for an fg_rng."""
        return 16

    def _check_state(self, before: Values, after: Values) -> None:  # noqa: B027
        """Raises MachineFault if something else that a callee must restore has changed, such as the interrupt mask."""

    def _with_rng(self, function: Function, arguments: Sequence[int]) -> tuple[list[int], bytes]:
        """The checks give a random source as the address of its tape. C wants an fg_rng, which tops the frame."""
        passed, rng = [], b""
        for value, kind in zip(arguments, function.parameters.values(), strict=True):
            if kind is Kind.RNG and value:
                pointer_bytes = 2 if self.size_max == 0xFFFF else 4
                members = fill_for(self, value, self._fill), value
                rng = b"".join(member.to_bytes(pointer_bytes, "little") for member in members)
                value = self._stack.stop - len(rng)
            passed.append(value)
        return passed, rng


def _repeated(pattern: bytes, length: int) -> bytes:
    return (pattern * (length // len(pattern) + 1))[:length]


def require_at_most(limit: int, arguments: Sequence[int], architecture: str) -> None:
    if len(arguments) > limit:
        raise BadInput(f"a call on {architecture} takes at most {limit} arguments; put the rest in a struct")
