"""What each function must compute, in textbook terms."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import xor

from gmpy2 import invert, legendre, mpz

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, Status
from fieldgen.reference import polynomials
from fieldgen.reference.polynomials import conjugates, multiply, remainder

RETURNED = "return"


@dataclass(frozen=True)
class Root:
    """A value that is easier to recognise than to compute."""

    description: str
    matches: Callable[[int], bool]

    def __str__(self) -> str:
        return self.description


Expected = dict[str, int | Root]


@dataclass(frozen=True)
class Storage(ABC):
    """How a field's elements lie in memory: as little-endian integers of `element_bytes`, below `bound`."""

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
        """With those that only the runtime's C calls."""
        return self.functions

    @property
    @abstractmethod
    def wide_bound(self) -> int: ...

    @abstractmethod
    def meaning(self, kind: Kind, content: int) -> int:
        """The element that memory stands for. Bytes and numbers stand for themselves."""

    @abstractmethod
    def stored(self, element: int) -> int: ...

    @abstractmethod
    def expect(self, function: Function, *meanings: int) -> Expected:
        """From the meanings of the inputs, in order, to the meanings of the outputs."""

    def result(self, function: Function, *meanings: int) -> int:
        """For a function whose one output is r."""
        value = self.expect(function, *meanings)["r"]
        assert not isinstance(value, Root)
        return int(value)

    def size(self, kind: Kind) -> int:
        if kind in (Kind.BYTES_IN, Kind.BYTES_OUT):
            return -(-(self.order - 1).bit_length() // 8)
        return self.element_bytes * (1 if kind.is_element else 2)

    def limit(self, kind: Kind) -> int:
        """The first integer that is no valid content."""
        return self.bound if kind.is_element else self.wide_bound if kind.is_wide else 256 ** self.size(kind)


@dataclass(frozen=True)
class PrimeStorage(Storage):
    """x is stored as anything congruent to x * 2^`radix_bits`."""

    radix_bits: int
    is_lazy: bool = False  # whether wide values can be added
    has_half: bool = False

    @property
    def order(self) -> int:
        return self.modulus

    @property
    def functions(self) -> tuple[Function, ...]:
        return fn.LAZY_FUNCTIONS if self.is_lazy else fn.PRIME_FUNCTIONS

    @property
    def entry_points(self) -> tuple[Function, ...]:
        return (*self.functions, *[fn.HALF] * self.has_half)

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

    def expect(self, function: Function, *meanings: int) -> Expected:
        return _PRIME[function](mpz(self.modulus), *map(mpz, meanings))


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
        return remainder(content, self.modulus) if kind.is_wide else content

    def stored(self, element: int) -> int:
        return element

    def expect(self, function: Function, *meanings: int) -> Expected:
        return _BINARY[function](self.order if function is fn.FROM_BYTES else self.modulus, *meanings)


def _from_bytes(order: int, value: int) -> Expected:
    return {"r": value, RETURNED: Status.OK} if value < order else {"r": 0, RETURNED: Status.ENCODING}


def _sqrt(p: int, a: int) -> Expected:
    if legendre(a, p) < 0:
        return {"r": 0, RETURNED: Status.NO_ROOT}
    return {"r": Root(f"the even root of {a:#x}", lambda r: r % 2 == 0 and r * r % p == a), RETURNED: Status.OK}


def _binary_sqrt(f: int, a: int) -> Expected:
    return {"r": Root(f"the root of {a:#x}", lambda r: polynomials.square(r, f) == a), RETURNED: Status.OK}


# Each takes the modulus first.
_Table = dict[Function, Callable[..., Expected]]
_ANY_FIELD: _Table = {
    fn.FROM_BYTES: _from_bytes,
    fn.TO_BYTES: lambda _, a: {"out": a},
    fn.ZERO: lambda _: {"r": 0},
    fn.ONE: lambda _: {"r": 1},
    fn.REDUCE: lambda _, t: {"r": t},
    fn.IS_ZERO: lambda _, a: {RETURNED: int(a == 0)},
    fn.EQUAL: lambda _, a, b: {RETURNED: int(a == b)},
    fn.CMOV: lambda _, r, a, flag: {"r": a if flag else r},
    fn.CSWAP: lambda _, a, b, flag: {"a": b, "b": a} if flag else {"a": a, "b": b},
}
_PRIME: _Table = {
    **_ANY_FIELD,
    fn.ADD: lambda p, a, b: {"r": (a + b) % p},
    fn.SUB: lambda p, a, b: {"r": (a - b) % p},
    fn.NEG: lambda p, a: {"r": -a % p},
    fn.HALF: lambda p, a: {"r": a * invert(2, p) % p},
    fn.MUL: lambda p, a, b: {"r": a * b % p},
    fn.SQR: lambda p, a: {"r": a * a % p},
    fn.MUL_WIDE: lambda p, a, b: {"t": a * b % p},
    fn.SQR_WIDE: lambda p, a: {"t": a * a % p},
    fn.ADD_WIDE: lambda p, a, b: {"t": (a + b) % p},
    fn.SUB_WIDE: lambda p, a, b: {"t": (a - b) % p},
    fn.MUL_SMALL: lambda p, a, k: {"r": a * k % p},
    fn.INV: lambda p, a: {"r": invert(a, p) if a else 0},
    fn.SQRT: _sqrt,
}
_BINARY: _Table = {
    **_ANY_FIELD,
    fn.ADD: lambda f, a, b: {"r": a ^ b},
    fn.SUB: lambda f, a, b: {"r": a ^ b},
    fn.NEG: lambda f, a: {"r": a},
    fn.MUL: lambda f, a, b: {"r": remainder(multiply(a, b), f)},
    fn.SQR: lambda f, a: {"r": remainder(multiply(a, a), f)},
    fn.MUL_WIDE: lambda f, a, b: {"t": remainder(multiply(a, b), f)},
    fn.SQR_WIDE: lambda f, a: {"t": remainder(multiply(a, a), f)},
    fn.INV: lambda f, a: {"r": polynomials.invert(a, f)},
    fn.BINARY_SQRT: _binary_sqrt,
    fn.TRACE: lambda f, a: {RETURNED: polynomials.trace(a, f)},
    fn.HALF_TRACE: lambda f, a: {"r": reduce(xor, conjugates(a, f)[::2])},
}


def agrees(expected: int | Root, actual: int) -> bool:
    return expected.matches(actual) if isinstance(expected, Root) else actual == expected
