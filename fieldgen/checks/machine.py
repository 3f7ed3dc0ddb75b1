"""What the checks need from a backend: memory, and a way to call a function."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from fieldgen.interface import Function


@dataclass(frozen=True)
class Outcome:
    returned: int
    cycles: int
    instructions: int
    stack: int  # with the return address
    path: int  # differs if other instructions ran


class Machine(Protocol):
    ram: range  # free for operands

    def read(self, address: int, length: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...

    def call(self, function: Function, arguments: Sequence[int], noise: Random) -> Outcome:
        """Whatever the calling convention leaves open is filled from `noise`. May raise MachineFault."""
