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
    """Long division. A sparse modulus cancels all that is too high at once, and any other a byte at a time."""
    degree = modulus.bit_length() - 1
    if exponents := _exponents_if_sparse(modulus):
        while high := value >> degree:
            for exponent in exponents:
                value ^= high << exponent
        return value
    multiples = _multiples(modulus)
    for shift in range(max(value.bit_length() - degree, 0) // 8 * 8, -1, -8):
        value ^= multiples[value >> degree + shift] << shift
    return value


@lru_cache(maxsize=16)
def _exponents_if_sparse(modulus: int) -> list[int]:
    """Each pass shortens a value by the gap below the highest term, which must gain a byte for each term."""
    exponents = [exponent for exponent in range(modulus.bit_length()) if modulus >> exponent & 1]
    return exponents if exponents[-1] - exponents[-2] >= 8 * len(exponents) else []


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
    """By Euclid's algorithm. Each remainder has its multiplier of a in its low bits, so one XOR updates both."""
    width = modulus.bit_length()
    u, v = a << width | 1, modulus << width
    u_length, v_length = u.bit_length(), v.bit_length()
    while u_length > width + 1:
        if u_length < v_length:
            u, v, u_length, v_length = v, u, v_length, u_length
        u ^= v << u_length - v_length
        u_length = u.bit_length()
    return u % (1 << width) * (u >> width)


def conjugates(a: int, modulus: int) -> list[int]:
    """a, a^2, a^4 and so on, as many as the degree."""
    found = [a]
    for _ in range(modulus.bit_length() - 2):
        found.append(square(found[-1], modulus))
    return found
