"""How a field's elements lie in memory, as the manifest states it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from gmpy2 import invert, mpz

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind


def loose_bound(bound: int, wide_bound: int) -> int:
    """Of a loose sum. It is at most the sum of two elements, and its product with a third is a valid wide value."""
    return min(2 * bound - 1, (wide_bound - 1) // (bound - 1) + 1)


@dataclass(frozen=True)
class Storage(ABC):
    """An element is stored as a little-endian integer below `bound`, in `element_bytes` bytes."""

    modulus: int
    element_bytes: int
    bound: int

    @property
    @abstractmethod
    def order(self) -> int: ...

    @property
    @abstractmethod
    def functions(self) -> tuple[Function, ...]: ...

    @property
    def entry_points(self) -> tuple[Function, ...]:
        """The public functions, and those that only formulas call."""
        return self.functions

    @property
    @abstractmethod
    def wide_bound(self) -> int: ...

    @abstractmethod
    def meaning(self, kind: Kind, content: int) -> int:
        """The element that memory stands for. Bytes and numbers stand for themselves."""

    @abstractmethod
    def stored(self, element: int) -> int: ...

    def size(self, kind: Kind) -> int:
        if kind.is_bytes:
            return -(-(self.order - 1).bit_length() // 8)
        return self.element_bytes * (1 if kind.is_element else 2)

    def limit(self, kind: Kind) -> int:
        """The first integer that is no valid content."""
        if kind.is_element:
            return loose_bound(self.bound, self.wide_bound) if kind.is_loose else self.bound
        return self.wide_bound if kind.is_wide else 256 ** self.size(kind)


@dataclass(frozen=True)
class PrimeStorage(Storage):
    """x is stored as anything congruent to x * 2^`radix_bits`."""

    radix_bits: int
    is_lazy: bool = False  # whether wide values can be added
    has_half: bool = False
    fused: tuple[Function, ...] = ()

    @property
    def order(self) -> int:
        return self.modulus

    @property
    def functions(self) -> tuple[Function, ...]:
        return fn.LAZY_FUNCTIONS if self.is_lazy else fn.PRIME_FUNCTIONS

    @property
    def entry_points(self) -> tuple[Function, ...]:
        return (*self.functions, *([fn.HALF] if self.has_half else []), *self.fused)

    @property
    def wide_bound(self) -> int:
        return self.modulus << self.radix_bits if self.is_lazy else (self.bound - 1) ** 2 + 1

    @cached_property
    def _inverse_radix(self) -> int:
        return int(invert(mpz(1) << self.radix_bits, self.modulus))

    def meaning(self, kind: Kind, content: int) -> int:
        factors = 1 if kind.is_element else 2 if kind.is_wide else 0
        return int(mpz(content) * self._inverse_radix**factors % self.modulus) if factors else content

    def stored(self, element: int) -> int:
        return (element << self.radix_bits) % self.modulus


@dataclass(frozen=True)
class BinaryStorage(Storage):
    @property
    def order(self) -> int:
        return 1 << self.modulus.bit_length() - 1

    @property
    def functions(self) -> tuple[Function, ...]:
        return fn.binary_functions(self.modulus.bit_length() - 1)

    @property
    def wide_bound(self) -> int:
        return self.order * self.order // 2

    def meaning(self, kind: Kind, content: int) -> int:
        """A wide value stands for its polynomial, which is not reduced here."""
        return content

    def stored(self, element: int) -> int:
        return element
