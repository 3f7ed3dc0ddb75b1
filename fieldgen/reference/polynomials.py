"""Textbook arithmetic on polynomials over GF(2), as the bits of integers."""

from functools import lru_cache


def multiply(a: int, b: int) -> int:
    """Long multiplication, with a table of b times each hexadecimal digit."""
    multiples = [0, b, b << 1, b << 1 ^ b]
    multiples += [multiple ^ b << 2 for multiple in multiples]
    multiples += [multiple ^ b << 3 for multiple in multiples]
    product = 0
    for byte in a.to_bytes((a.bit_length() + 7) // 8):
        product = product << 8 ^ multiples[byte >> 4] << 4 ^ multiples[byte & 15]
    return product


def remainder(value: int, modulus: int) -> int:
    """Long division, a byte at a time."""
    degree, multiples = modulus.bit_length() - 1, _multiples(modulus)
    for shift in range(max(value.bit_length() - degree, 0) // 8 * 8, -1, -8):
        value ^= multiples[value >> degree + shift] << shift
    return value


@lru_cache(maxsize=16)
def _multiples(modulus: int) -> dict[int, int]:
    """The modulus's multiples, by their top byte."""
    multiples = (multiply(byte, modulus) for byte in range(256))
    return {multiple >> modulus.bit_length() - 1: multiple for multiple in multiples}


def trace(a: int, modulus: int) -> int:
    """By Euler's formula, the top coefficient of a * f'."""
    derivative = modulus >> 1 & int("01" * modulus.bit_length(), 2)
    return remainder(multiply(derivative, a), modulus) >> modulus.bit_length() - 2


def square(a: int, modulus: int) -> int:
    """Reading the bits in base 4 doubles each exponent."""
    return remainder(int(f"{a:b}", 4), modulus)


def invert(a: int, modulus: int) -> int:
    """By Euclid's algorithm."""
    (u, x), (v, y) = (a, 1), (modulus, 0)
    while u > 1:
        if (shift := u.bit_length() - v.bit_length()) < 0:
            u, v, x, y, shift = v, u, y, x, -shift
        u, x = u ^ v << shift, x ^ y << shift
    return x * u


def conjugates(a: int, modulus: int) -> list[int]:
    """a, a^2, a^4 and so on, as many as the degree."""
    found = [a]
    for _ in range(modulus.bit_length() - 2):
        found.append(square(found[-1], modulus))
    return found
