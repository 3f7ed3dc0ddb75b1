"""Records the calls that a check makes, so that replay.c can try mutants with no reference and no Python."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from fieldgen.checks.machine import Machine, Outcome
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function, Kind

_MOST_ARGUMENTS = 8
_PRIVATE = (Kind.STATE, Kind.VERIFIER, Kind.KEY_IN, Kind.KEY_OUT)


@dataclass
class Recorder:
    """A `Machine` that passes everything on."""

    machine: Machine
    numbers: dict[str, int]  # of the functions, by name
    tape: bytearray = field(default_factory=bytearray)

    def __post_init__(self) -> None:
        self.ram, self.int_bits, self.size_max = self.machine.ram, self.machine.int_bits, self.machine.size_max
        self.read, self._end = self.machine.read, 0

    def write(self, address: int, data: bytes) -> None:
        self._end = address + len(data)
        self.machine.write(address, data)

    def call(
        self, function: Function, arguments: Sequence[int], noise: Random, buffers: Sequence[range] | None = None
    ) -> Outcome:
        assert buffers is not None
        before = self.read(0, self._end)
        outcome = self.machine.call(function, arguments, noise, buffers)
        kinds = [
            kind
            for kind, value in zip(function.parameters.values(), arguments, strict=True)
            if kind.is_pointer and value
        ]
        is_private = bytearray(self._end)  # no check compares these bytes with anything
        for kind, buffer in zip(kinds, buffers, strict=True):
            if kind in (*_PRIVATE, Kind.RNG) and kind is not Kind.KEY_IN:
                is_private[buffer.start : buffer.stop] = b"\1" * len(buffer)
            elif kind is Kind.BYTES_OUT and function is protocols.TO_DER:
                unused = buffer[outcome.returned :]
                is_private[unused.start : unused.stop] = b"\1" * len(unused)
        head = self.numbers[function.name], self._end, outcome.returned, any(kind in _PRIVATE for kind in kinds)
        spans = [number for buffer in buffers for number in (buffer.start, len(buffer))]
        for numbers, count in ((head, len(head)), (arguments, _MOST_ARGUMENTS), (spans, 2 * _MOST_ARGUMENTS)):
            self.tape += struct.pack(f"={len(numbers)}I", *numbers).ljust(4 * count, b"\0")
        self.tape += before + self.read(0, self._end) + is_private
        return outcome
