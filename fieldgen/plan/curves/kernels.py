"""The routines that a curve asks its target for, besides field arithmetic. Curves share those of one shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import sub

from fieldgen.interface.functions import Extent, Function, Kind, Role


@dataclass(frozen=True)
class Scan:
    """Fetches the entry that a secret picks, by reading the whole table wherever an address could give it away."""

    entries: int
    words: int  # the length of each entry
    of_differences: bool = False  # the table holds each entry XOR the next, which is quicker to scan
    in_flash: bool = False  # the table lies in the AVR's program memory, which no pointer reaches
    of_coefficients: bool = False  # the table holds what `coefficients` gives
    by_words: bool = False  # it starts with the first word of every entry, and so on, which suits block loads

    @property
    def function(self) -> Function:
        verb = "sum" if self.of_differences else "fetch" if self.in_flash else "scan"
        result = "the XOR of the table from index on" if self.of_differences else "table[index]"
        if self.of_coefficients:
            verb = "evaluate_by_words" if self.by_words else "evaluate"
            result = "the table's polynomials, one for each word, at the bits of index"
        name = f"{verb}_{self.entries}x{self.words}"
        parameters = {"entry": Kind.STATE, "table": Kind.ROM if self.in_flash else Kind.TABLE, "index": Kind.INT}
        formula = f"entry = {result}, for {self.entries} entries of {self.words} words."
        extents = {"entry": Extent(self.words, "words"), "table": Extent(self.entries * self.words, "words")}
        return Function(name, parameters, formula, role=Role.KERNEL, extents=extents)


@dataclass(frozen=True)
class Preparation(Scan):
    """Makes a table in RAM ready for a scan of coefficients."""

    @property
    def function(self) -> Function:
        formula = (
            f"Replaces {self.entries} entries of {self.words} words by the coefficients of polynomials, "
            "one for each word, whose values at the bits of an index are that entry."
        )
        name, extents = f"prepare_{self.entries}x{self.words}", {"table": Extent(self.entries * self.words, "words")}
        return Function(name, {"table": Kind.STATE}, formula, role=Role.KERNEL, extents=extents)


def coefficients(column: Sequence[int], word_bits: int) -> list[int]:
    """Of the polynomial in an index's bits that gives these words: its Moebius transform, modulo 2^word_bits.

    Word i is the sum of the coefficients whose own indices have no bit that i lacks.
    """
    if len(column) == 1:
        return [column[0] % (1 << word_bits)]
    lower, upper = column[: len(column) // 2], column[len(column) // 2 :]
    return coefficients(lower, word_bits) + coefficients([*map(sub, upper, lower)], word_bits)


@dataclass(frozen=True)
class TauStep:
    """One step of writing a scalar in base tau: it subtracts a digit, and divides by tau."""

    words: int  # the length of each of the scalar's two halves
    mu: int  # 1 or -1, in tau^2 = mu tau - 2

    @property
    def function(self) -> Function:
        formula = (
            f"r = (r - (x - y tau)) / tau, where tau^2 = {'-' if self.mu < 0 else ''}tau - 2. "
            f"r stands for r0 - r1 tau, and is these two signed integers of {self.words} words each."
        )
        name = f"tau_{'plus' if self.mu > 0 else 'minus'}_{self.words}"
        parameters = {"r": Kind.STATE, "x": Kind.INT, "y": Kind.INT}
        return Function(name, parameters, formula, role=Role.KERNEL, extents={"r": Extent(2 * self.words, "words")})


Kernel = Scan | TauStep
