"""The precomputed multiples of a curve's generator."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from operator import xor
from typing import Protocol, TypeVar

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.digits import digits, generator_width
from fieldgen.proof.constants.recoding import check_comb, counts
from fieldgen.proof.constants.tau import tau_of
from fieldgen.proof.constants.values import Specification, Value
from fieldgen.proof.verdicts import NotProved, Refuted
from fieldgen.reference.curves import Point

P = TypeVar("P")
Rows = list[list[int]]  # the words of each entry of a table

TEETH = range(1, 13)


class Group(Protocol[P]):
    def add(self, first: P, second: P) -> P: ...

    def negate(self, point: P) -> P: ...


def specifications(file: CurveFile) -> dict[str, Specification]:
    comb, multiples = "every entry, and its shape covers every scalar", "the generator times each digit"
    return {
        "COMB": Specification("affine[]", comb, partial(_check_entries_of_comb, file)),
        "GENERATOR_TABLE": Specification("affine[]", multiples, partial(_check_generator_table, file)),
    }


def comb_points(group: Group[P], teeth: Sequence[P]) -> list[P]:
    """Entry i has the last tooth, plus each other tooth whose bit is set in i, less those whose bits are clear."""
    *lower, top = teeth
    points = [reduce(group.add, map(group.negate, lower), top)]
    for tooth in lower:
        twice = group.add(tooth, tooth)
        points += [group.add(point, twice) for point in points]
    return points


def scan_verb(file: CurveFile, macro: str, entries: int, elements: int) -> str:
    """A scan's name says how it reads its table, and of what shape."""
    verb, _, shape = file.kernel(macro).rpartition("_")
    if shape != (wanted := f"{entries}x{elements * file.field.words}"):
        raise Refuted(f"{macro} reads a table of {shape} words, but this one has {wanted}")
    return verb


def _check_entries_of_comb(file: CurveFile, value: Value) -> None:
    tables, teeth = file.number("COMB_TABLES", counts(file)), file.number("COMB_TEETH", TEETH)
    columns, entries = file.number("COMB_COLUMNS", counts(file)), 1 << teeth - 1
    members = value.members(tables * entries)
    verb = "scan" if file.is_set("INDEXES_TABLES") else scan_verb(file, "scan_comb", entries, file.entry_elements)
    if verb not in _READINGS:
        raise NotProved(f"it is not known how the kernel `{verb}` reads a table")
    check_comb(file, tables * teeth, columns)
    powers, words = _teeth(file, columns), file.field.words
    for start in range(0, len(members), entries):
        table = members[start : start + entries]
        stored = [
            [w for each in entry.members(file.entry_elements) for w in file.field.words_in(each)] for entry in table
        ]
        points = comb_points(file.curve, [next(powers) for _ in range(teeth)])
        read = [*zip(table, _READINGS[verb](stored, file.word_bits), points, strict=True)]
        # A wrong difference spoils the entries before it too, so the last wrong entry is the one to name.
        for entry, row, point in reversed(read) if verb == "sum" else read:
            found = tuple(file.field.meaning(entry, row[at : at + words]) for at in range(0, len(row), words))
            entry.require(found == file.entry_for(point), "the right multiple of the generator, as the scan reads it")


def _teeth(file: CurveFile, columns: int) -> Iterator[Point]:
    """The generator times each power of the base whose exponent is a multiple of `columns`."""
    curve, tau = file.curve, tau_of(file)
    point: Point = curve.generator
    while True:
        yield point
        point = tau.image(point, columns) if tau else curve.multiply(1 << columns, point)


def _sums_of_differences(rows: Rows, _word_bits: int) -> Rows:
    """An entry is the XOR of the table from its index on."""
    entries = [rows[-1]]
    for row in reversed(rows[:-1]):
        entries.append([*map(xor, row, entries[-1])])
    return entries[::-1]


def _values_of_polynomials(rows: Rows, word_bits: int) -> Rows:
    """Each word has a polynomial. At an index, it is the sum of the coefficients whose places have no other bits."""
    flat, entries = [word for row in rows for word in row], len(rows)
    polynomials = [flat[start : start + entries] for start in range(0, len(flat), entries)]
    subsets = ([place for place in range(entries) if place & index == place] for index in range(entries))
    return [[sum(each[place] for place in places) % (1 << word_bits) for each in polynomials] for places in subsets]


_READINGS: dict[str, Callable[[Rows, int], Rows]] = {
    "scan": lambda rows, _: rows,
    "fetch": lambda rows, _: rows,
    "sum": _sums_of_differences,
    "evaluate_by_words": _values_of_polynomials,
}


def _check_generator_table(file: CurveFile, value: Value) -> None:
    curve, tau, wanted = file.curve, tau_of(file), digits(file, generator_width(file))
    multiples: dict[int, Point] = {0: curve.neutral}
    for k in range(1, max(abs(k) for digit in wanted for k in digit) + 1):
        multiples[k] = curve.add(multiples[k - 1], curve.generator)
        multiples[-k] = curve.negate(multiples[k])
    for index, (entry, (a, b)) in enumerate(zip(value.members(len(wanted)), wanted, strict=True)):
        point = curve.add(multiples[a], tau.image(multiples[b])) if tau else multiples[a]
        found = tuple(map(file.field.element, entry.members(file.entry_elements)))
        entry.require(found == file.entry_for(point), f"the generator times the digit {2 * index + 1}")
