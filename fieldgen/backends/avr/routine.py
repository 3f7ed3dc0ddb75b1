"""A finished routine."""

from collections.abc import Iterable
from dataclasses import dataclass

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.isa import AddressByte, Instruction
from fieldgen.interface.functions import Function
from fieldgen.plan.program import Constant, Program


@dataclass(frozen=True)
class Page(Constant):
    """256 bytes at a multiple of that, so that an index is the low byte of an address."""

    @classmethod
    def of(cls, name: str, entries: Iterable[int]) -> "Page":
        return cls(name, int.from_bytes(bytes(entries), "little"), isa.PAGE)


@dataclass(frozen=True)
class Routine:
    function: Function
    method: str
    code: list[Instruction]
    constants: tuple[Constant, ...] = ()
    is_inner: bool = False  # it saves no register and leaves r1 as it is, so only assembly can call it
    rivals: tuple[tuple[str, int], ...] = ()  # the methods that were tried, with their cycles
    program: Program | None = None  # that it was lowered from

    @property
    def size(self) -> int:
        return 2 * sum(map(isa.words, self.code))

    @property
    def callees(self) -> list[str]:
        return [instruction.first for instruction in self.code if instruction.operation is isa.CALL]

    @property
    def symbols(self) -> list[str]:
        return self.callees + [i.second.symbol for i in self.code if isinstance(i.second, AddressByte)]
