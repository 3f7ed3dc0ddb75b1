"""What each function must compute, in textbook terms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from gmpy2 import invert, is_prime, legendre, mpz

from fieldgen import interface as fn
from fieldgen.interface import Function, Kind, Status


@dataclass(frozen=True)
class Storage:
    """An element x is any little-endian integer of `element_bytes` below `bound`, congruent to x * 2^`radix_bits`."""

    prime: int
    element_bytes: int
    radix_bits: int
    bound: int

    @cached_property
    def _inverse_radix(self) -> int:
        return int(invert(mpz(1) << self.radix_bits, self.prime))

    @property
    def is_possible(self) -> bool:
        return bool(is_prime(self.prime)) and 2 < self.prime <= self.bound <= 256**self.element_bytes

    def size(self, kind: Kind) -> int:
        if kind in (Kind.BYTES_IN, Kind.BYTES_OUT):
            return -(-self.prime.bit_length() // 8)
        return self.element_bytes * (1 if kind.is_element else 2)

    def limit(self, kind: Kind) -> int:
        """The first integer that is no valid content."""
        if kind.is_element:
            return self.bound
        return (self.bound - 1) ** 2 + 1 if kind in (Kind.WIDE_IN, Kind.WIDE_OUT) else 256 ** self.size(kind)

    def meaning(self, kind: Kind, content: int) -> int:
        """The element that memory stands for. Bytes and numbers stand for themselves."""
        factors = 1 if kind.is_element else 2 if kind in (Kind.WIDE_IN, Kind.WIDE_OUT) else 0
        return int(mpz(content) * self._inverse_radix**factors % self.prime) if factors else content

    def stored(self, element: int) -> int:
        return (element << self.radix_bits) % self.prime


@dataclass(frozen=True)
class EvenRootOf:
    square: int

    def __str__(self) -> str:
        return f"the even root of {self.square:#x}"


RETURNED = "return"
Expected = dict[str, int | EvenRootOf]


def _from_bytes(p: int, value: int) -> Expected:
    return {"r": value, RETURNED: Status.OK} if value < p else {"r": 0, RETURNED: Status.ENCODING}


def _sqrt(p: int, a: int) -> Expected:
    return {"r": EvenRootOf(a), RETURNED: Status.OK} if legendre(a, p) >= 0 else {"r": 0, RETURNED: Status.NO_ROOT}


# From p and the meanings of the inputs, in order, to the meanings of the outputs.
REFERENCE: dict[Function, Callable[..., Expected]] = {
    fn.FROM_BYTES: _from_bytes,
    fn.TO_BYTES: lambda p, a: {"out": a},
    fn.ZERO: lambda p: {"r": 0},
    fn.ONE: lambda p: {"r": 1},
    fn.ADD: lambda p, a, b: {"r": (a + b) % p},
    fn.SUB: lambda p, a, b: {"r": (a - b) % p},
    fn.NEG: lambda p, a: {"r": -a % p},
    fn.MUL: lambda p, a, b: {"r": a * b % p},
    fn.SQR: lambda p, a: {"r": a * a % p},
    fn.MUL_WIDE: lambda p, a, b: {"t": a * b % p},
    fn.SQR_WIDE: lambda p, a: {"t": a * a % p},
    fn.REDUCE: lambda p, t: {"r": t},
    fn.MUL_SMALL: lambda p, a, k: {"r": a * k % p},
    fn.INV: lambda p, a: {"r": invert(a, p) if a else 0},
    fn.SQRT: _sqrt,
    fn.IS_ZERO: lambda p, a: {RETURNED: int(a == 0)},
    fn.EQUAL: lambda p, a, b: {RETURNED: int(a == b)},
    fn.CMOV: lambda p, r, a, flag: {"r": a if flag else r},
    fn.CSWAP: lambda p, a, b, flag: {"a": b, "b": a} if flag else {"a": a, "b": b},
}


def expect(storage: Storage, function: Function, inputs: dict[str, int]) -> Expected:
    meanings = (mpz(storage.meaning(function.parameters[name], value)) for name, value in inputs.items())
    return REFERENCE[function](mpz(storage.prime), *meanings)


def agrees(storage: Storage, expected: int | EvenRootOf, actual: int) -> bool:
    if isinstance(expected, EvenRootOf):
        return actual % 2 == 0 and actual * actual % storage.prime == expected.square
    return actual == expected
