"""Whether a comb, a row of windows or a sparse recoding has enough digits for every scalar."""

from fractions import Fraction
from math import ceil, isqrt, log2, sqrt

from fieldgen.proof.constants import exceptions
from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.digits import WIDEST_DIGIT, digits, generator_width, window_bits
from fieldgen.proof.constants.lattice import Lattice, lattice_of
from fieldgen.proof.constants.tau import SIZE_OF_SIGNS, SLACK, Number, Tau, tau_of
from fieldgen.proof.verdicts import NotProved, Refuted
from fieldgen.reference.curves import Edwards

_LEAST_ODD_NORM_ABOVE_ONE = 7
_TERMS = range(1 << 16)  # A term holds a digit and its position.


def counts(file: CurveFile) -> range:
    """What a macro may give as a number of digits or of words. It keeps the checks short."""
    return range(1, 2 * file.field_bits + 64)


def check_signs(file: CurveFile, length: int, shape: str) -> None:
    """That each part of a scalar is a sum of `length` terms, each a power of the base with either sign."""
    if tau := tau_of(file):
        # Each step changes a number modulo the conjugate of tau, and the last quotient must be odd there too.
        if lattice_of(file).second_parity == length % 2:
            raise Refuted(f"{shape} is {length}, and LATTICE gives the second half the wrong parity for that")
        last = _size_of_split(file, tau) * 2 ** ((1 - length) / 2) + SIZE_OF_SIGNS
        is_covered = last * last * SLACK < _LEAST_ODD_NORM_ABOVE_ONE
    elif file.is_set("GLV"):
        is_covered = _largest_half(lattice_of(file)) < 1 << length
    else:  # A clamped secret is as long as an element.
        is_covered = length >= max(file.order_bits, file.field_bits if isinstance(file.curve, Edwards) else 0)
    if not is_covered:
        raise Refuted(f"{shape} is {length}, which is too few digits for some scalars")
    _check_part_holds(file, length + 1, f"{shape} is {length}")
    if length not in counts(file):
        raise NotProved(f"{shape} is {length}, which is far more digits than any scalar has")


def check_comb(file: CurveFile, rows: int, columns: int) -> None:
    """It has a row for each tooth of each table."""
    check_signs(file, rows * columns, "COMB_TABLES * COMB_TEETH * COMB_COLUMNS")
    if tau := tau_of(file):
        exceptions.check_columns_in_base_tau(file, _size_of_split(file, tau), columns, rows)
    else:
        exceptions.check_in_base_two(file, "COMB_RISKY_COLUMNS", columns, 1, rows)


def check_windows(file: CurveFile) -> None:
    """In base tau, what is left for the last window must be a digit itself."""
    tau, windows, bits = tau_of(file), file.number("WINDOWS", counts(file)), window_bits(file)
    if not tau:
        check_signs(file, windows * bits, "WINDOWS * WINDOW_BITS")
        exceptions.check_in_base_two(file, "RISKY_WINDOWS", windows, bits)
        return
    signed = {(sign * a, sign * b) for a, b in digits(file, bits + 1) for sign in (1, -1)}
    sizes, largest = [_size_of_split(file, tau)], max(map(tau.norm, signed))
    for _ in range(windows - 1):
        sizes.append((sizes[-1] + sqrt(largest)) / 2 ** (bits / 2))
    others = (number for number in tau.up_to(4 * largest + 16) if number[0] % 2 and number not in signed)
    if sizes[-1] * sizes[-1] * SLACK >= min(map(tau.norm, others)):
        raise Refuted(f"WINDOWS is {windows}, which is too few for some scalars")
    exceptions.check_in_base_tau(file, "RISKY_WINDOWS", [size + 2 * sqrt(largest) for size in sizes])


def check_sparse(file: CurveFile) -> None:
    """For public scalars. MQV's multiplier is never split, and has one bit more than half of the order's."""
    tau, positions = tau_of(file), file.number("SPARSE_POSITIONS", counts(file))
    widths = [window_bits(file) + 1, *([generator_width(file)] if file.is_set("GENERATOR_WIDTH") else [])]
    unit, short = file.number("POSITION_UNIT", _TERMS), 2 << (file.order_bits + 1) // 2
    if unit % 2 or unit < 1 << max(widths) - 1 or (positions + 1) * unit not in _TERMS:
        raise Refuted(f"POSITION_UNIT is {unit}, and must be even, exceed each digit, and keep a term within 16 bits")
    if tau:
        _check_halves_hold(file, short)
        size = max(_size_of_split(file, tau), short)
        needed = max(_sparse_length(file, tau, size, width) for width in widths)
    else:  # The top position holds the sign.
        largest = ceil(_largest_half(lattice_of(file))) if file.is_set("GLV") else file.curve.order - 1
        needed = max(largest, short - 1).bit_length() + 1
        _check_part_holds(file, positions, f"SPARSE_POSITIONS is {positions}")
    if positions < needed:
        raise Refuted(f"SPARSE_POSITIONS is {positions}, which is too few for some scalars")


def _sparse_length(file: CurveFile, tau: Tau, size: float, width: int) -> int:
    """Each position divides the size by the root of 2. What the digits add to it stays small, and all that is tried."""
    table, residue = digits(file, width), file.source.numbers["TAU_RESIDUE"]

    def length(number: Number) -> int:
        a, b = number
        for taken in counts(file):
            if a % 2:
                odd = (a + b * residue) % (1 << width)
                sign, (x, y) = (-1, table[(1 << width) - odd >> 1]) if odd >> width - 1 else (1, table[odd >> 1])
                a, b = a - sign * x, b - sign * y
            if (a, b) == (0, 0):
                return taken
            a, b = b + tau.mu * a // 2, -a // 2
        raise Refuted(f"a recoding with digits of {width} bits does not end")

    left = 1 + sqrt(max(map(tau.norm, table)) / 2) / (1 - 2 ** (-width / 2))
    return ceil(2 * log2(size * SLACK)) + max(map(length, tau.up_to(int(left * left * SLACK))))


def _largest_half(lattice: Lattice) -> Fraction:
    first, second = lattice.first, lattice.second
    return lattice.reach * max(abs(first.x) + abs(second.x), abs(first.y) + abs(second.y))


def _size_of_split(file: CurveFile, tau: Tau) -> float:
    """Bounds the root of the norm of k0 - k1 tau. A norm is convex, so it is largest at a corner."""
    lattice = lattice_of(file)
    first, second = lattice.first, lattice.second
    corners = ((first.x + sign * second.x, -first.y - sign * second.y) for sign in (1, -1))
    size = float(lattice.reach) * (isqrt(max(map(tau.norm, corners))) + 1)
    _check_halves_hold(file, size)
    return size


def _check_part_holds(file: CurveFile, bits: int, cause: str) -> None:
    words = "HALF_WORDS" if file.is_set("GLV") else "SCALAR_WORDS"
    if bits > file.word_bits * file.number(words, counts(file)):
        raise Refuted(f"{cause}, which is more digits than {words} has room for")


def _check_halves_hold(file: CurveFile, size: float) -> None:
    """In base tau, a half is less than twice the number's size. A digit is taken off before each division."""
    words = file.number("HALF_WORDS", counts(file))
    if 2 * (size + (1 << WIDEST_DIGIT)) >= 1 << file.word_bits * words - 1:
        raise Refuted(f"HALF_WORDS is {words}, which is too few for some scalars")
