"""What each function must compute, in textbook terms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import xor

from gmpy2 import invert, legendre, mpz

from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.interface.functions import RETURNED, Function, Kind, Status
from fieldgen.interface.storage import BinaryStorage, Storage
from fieldgen.reference import polynomials
from fieldgen.reference.polynomials import conjugates, multiply, remainder


@dataclass(frozen=True)
class Root:
    """A value that is easier to recognise than to compute."""

    description: str
    matches: Callable[[int], bool]


Expected = dict[str, int | Root]


def meaning(storage: Storage, kind: Kind, content: int) -> int:
    """As `Storage.meaning`, but a wide polynomial is reduced."""
    if kind.is_wide and isinstance(storage, BinaryStorage):
        return remainder(content, storage.modulus)
    return storage.meaning(kind, content)


def expect(storage: Storage, function: Function, *meanings: int) -> Expected:
    """From the meanings of the inputs, in order, to the meanings of the outputs."""
    if isinstance(storage, BinaryStorage):
        return _BINARY[function](storage.order if function is fn.FROM_BYTES else storage.modulus, *meanings)
    return _PRIME[function](mpz(storage.modulus), *map(mpz, meanings))


def result(storage: Storage, function: Function, *meanings: int) -> int:
    """For a function whose one output is r."""
    value = expect(storage, function, *meanings)["r"]
    assert not isinstance(value, Root)
    return int(value)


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
    fused.ADD_LOOSE: lambda p, a, b: {"r": (a + b) % p},
    fused.MUL_LOOSE: lambda p, a, b: {"t": a * b % p},
    fused.TWICE: lambda p, a: {"r": 2 * a % p},
    fused.SUB_FROM: lambda p, a, b: {"r": (b - a) % p},
    fused.MUL_SMALL_ADD: lambda p, a, b, k: {"r": (a * k + b) % p},
    fused.ADD_MULTIPLE: lambda p, r, a, k: {"r": (r + a * k) % p},
    fused.THRICE_PLUS: lambda p, a, b: {"r": (3 * a + 2 * b) % p},
    fused.THRICE_MINUS: lambda p, a, b: {"r": (3 * a - 2 * b) % p},
    fused.MUL_APART: lambda p, a, b: {"r": a * b % p},
    fused.MUL_SUB: lambda p, a, b, c: {"t": (a * b - c) % p},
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
