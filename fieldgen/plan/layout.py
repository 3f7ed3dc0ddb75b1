"""What the representations of all kinds of field have in common."""

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import ClassVar

from fieldgen.interface.functions import ADD_WIDE, HALF, Function
from fieldgen.interface.fused import FUSED
from fieldgen.interface.manifest import FieldKind, SetEntry
from fieldgen.plan.interval import Interval


class Layout(ABC):
    """An element is `words` words, lowest first, that hold an integer below `bound`."""

    word_bits: int
    kind: ClassVar[FieldKind] = "prime"

    @property
    @abstractmethod
    def modulus(self) -> int: ...

    @property
    @abstractmethod
    def order(self) -> int:
        """The number of elements. They are encoded as the integers below it."""

    @property
    @abstractmethod
    def bound(self) -> int: ...

    @property
    @abstractmethod
    def wide_bound(self) -> int:
        """What an unreduced product lies below."""

    @property
    @abstractmethod
    def functions(self) -> tuple[Function, ...]:
        """The field's public functions."""

    @abstractmethod
    def stored(self, value: int) -> int: ...

    @property
    def radix_bits(self) -> int:
        return 0

    @property
    def words(self) -> int:
        return -(-(self.order - 1).bit_length() // self.word_bits)

    @property
    def byte_length(self) -> int:
        return -(-(self.order - 1).bit_length() // 8)

    @property
    def capacity(self) -> int:
        """The first value that the words cannot hold."""
        return 1 << self.words * self.word_bits

    @property
    def element(self) -> Interval:
        return Interval.below(self.bound)

    def manifest_entry(self, name: str, routines: Container[str] = ()) -> SetEntry:
        """It lists no routines yet, but their names say which optional ones the field has."""
        return SetEntry(
            name=name,
            kind=self.kind,
            modulus=hex(self.modulus),
            reduction=self.description,
            element_bytes=self.words * self.word_bits // 8,
            radix_bits=self.radix_bits,
            bound=hex(self.bound),
            routines={},
            is_lazy=ADD_WIDE in self.functions,
            has_half=HALF.name in routines,
            fused=[name for name in FUSED if name in routines],
        )

    # For the comments in emitted files.

    @property
    @abstractmethod
    def definition(self) -> str: ...

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    @abstractmethod
    def meaning(self) -> str:
        """What the words of an element x hold."""

    @property
    @abstractmethod
    def bound_text(self) -> str: ...

    @property
    @abstractmethod
    def wide_text(self) -> str: ...
