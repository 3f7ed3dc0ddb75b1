"""The constants and tables of a set's C source, by their declarators."""

from collections.abc import Collection, Iterable
from operator import xor
from textwrap import fill, indent
from typing import TypeVar

from fieldgen.plan.curves.kernels import Scan, coefficients
from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.plan.layout import Layout
from fieldgen.support.rendering import c_words

T = TypeVar("T")

_NUMBERS_WIDTH = 100


def constants(plan: Multiplication, order: Layout | None, needed: Collection[str]) -> dict[str, str]:
    """The tables among them are left out unless they are `needed`."""
    model, layout = plan.model, plan.layout
    elements = {name: value for name, value in model.constants.items() if name not in model.coordinates.small_factors}
    found = {f"fe {name}": struct(layout, layout.stored(value)) for name, value in elements.items()}
    found["fg_word ORDER[]"] = braced([c_words(model.order, plan.scalar_words, layout.word_bits)])
    if order:
        bits = model.order.bit_length()
        scalars = {"CHUNK_WEIGHT": 256 ** ((bits - 1) // 8), "RADIX": order.stored(1), "COFACTOR": model.cofactor}
        found |= {f"scalar {name}": struct(order, order.stored(value)) for name, value in scalars.items()}
    if order and plan.split and "LATTICE" in needed:
        split = plan.split
        found["lattice_vector LATTICE[]"] = braced(
            braced(
                [
                    struct(order, reciprocal),
                    braced(struct(order, abs(x)) for x in vector),
                    braced([", ".join(c_words(-(x > 0), 1, layout.word_bits) for x in vector)]),
                    f"{even}, {even ^ odd}",
                ]
            )
            for reciprocal, vector, even, odd in zip(
                split.reciprocals, split.basis, split.parities(0), split.parities(1), strict=True
            )
        )
    if "PADDED_ORDER" in needed:
        found["uint8_t PADDED_ORDER[]"] = numbers(model.order.to_bytes(2 + layout.byte_length))
    if plan.second_trace and "SECOND_TRACE" in needed:
        found["bit_products SECOND_TRACE[]"] = braced(numbers(run) for run in plan.second_trace)
    if "RECIPES" in needed:
        found["recipe RECIPES[]"] = braced(numbers(recipe) for recipe in plan.recipes)
    if model.tau and "TAU_DIGITS" in needed:
        for name, width in (("TAU", plan.budget.window_bits + 1), ("TAU_GENERATOR", plan.generator_width)):
            found[f"fg_signed_word {name}_DIGITS[]"] = numbers(x for a, b in plan.digits(width) for x in (a, -b))
    return found


def comb_table(plan: Multiplication, scan: Scan) -> str:
    """In the form that this scan reads."""
    entries, per_table = _stored(plan, plan.comb_entries()), scan.entries if scan.of_differences else 1
    if scan.of_coefficients:
        entries = [entry for table in _chunks(entries, scan.entries) for entry in _as_coefficients(plan.layout, table)]
    return _table(plan, (map(xor, entry, entries[i]) if i % per_table else entry for i, entry in enumerate(entries, 1)))


def generator_table(plan: Multiplication) -> str:
    return _table(plan, _stored(plan, plan.generator_entries()))


def _as_coefficients(layout: Layout, table: list[list[int]]) -> list[list[int]]:
    """The polynomials of one word after another, cut up to fill the same C type as the entries."""
    bits, words = layout.word_bits, layout.words
    rows = ([x >> bits * index & (1 << bits) - 1 for x in entry for index in range(words)] for entry in table)
    flat = [word for column in zip(*rows, strict=True) for word in coefficients(column, bits)]
    elements = [sum(word << bits * index for index, word in enumerate(chunk)) for chunk in _chunks(flat, words)]
    return _chunks(elements, len(table[0]))


def _chunks(items: list[T], length: int) -> list[list[T]]:
    return [items[start : start + length] for start in range(0, len(items), length)]


def _stored(plan: Multiplication, entries: list[list[int]]) -> list[list[int]]:
    return [[*map(plan.layout.stored, entry)] for entry in entries]


def _table(plan: Multiplication, entries: Iterable[Iterable[int]]) -> str:
    return braced(braced(struct(plan.layout, stored) for stored in entry) for entry in entries)


def struct(layout: Layout, stored: int) -> str:
    return braced([braced([c_words(stored, layout.words, layout.word_bits)])])


def numbers(values: Iterable[int]) -> str:
    return braced([fill(", ".join(map(str, values)), _NUMBERS_WIDTH)])


def braced(items: Iterable[str]) -> str:
    return "{" + indent(",\n".join(items), " ")[1:] + "}"
