"""Textbook powers, and square roots modulo a prime."""

from collections.abc import Callable
from typing import TypeVar

from gmpy2 import legendre, lucasv_mod, powmod

T = TypeVar("T")


def repeated(combine: Callable[[T, T], T], neutral: T, value: T, count: int) -> T:
    """A power or a multiple in any group, by the binary method."""
    total = neutral
    for bit in f"{count:b}":
        total = combine(total, total)
        total = combine(total, value) if bit == "1" else total
    return total


def square_root(square: int, p: int) -> int:
    """By Cipolla's method: (t + w)^((p + 1)/2), where w^2 = t^2 - square is no square. Twice that is a Lucas number."""
    if square == 0:
        return 0
    if p % 4 == 3:  # one power will do, and is several times as quick
        return int(powmod(square, (p + 1) // 4, p))
    t = next(t for t in range(p) if legendre(t * t - square, p) < 0)
    return int(lucasv_mod(2 * t, square, (p + 1) // 2, p) * ((p + 1) // 2) % p)
