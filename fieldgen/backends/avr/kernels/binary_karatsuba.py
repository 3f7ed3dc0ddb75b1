"""Karatsuba's method for polynomials, over calls of the comb."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from fieldgen.backends.avr.builder import Buffer, Builder, Place, Value, places
from fieldgen.backends.avr.kernels import comb
from fieldgen.backends.avr.kernels.comb_table import Kept
from fieldgen.backends.avr.kernels.linear import Source
from fieldgen.interface.functions import Function


class Method(NamedTuple):
    levels: int
    leaf: Function
    results: Sequence[int]  # the registers in which that returns its low bytes


def cut(bits: int) -> int:
    """The byte nearest the middle, so either half may be the longer."""
    return (bits + 8) // 16


def leaf_bits(bits: int, levels: int) -> int:
    return leaf_bits(max(8 * cut(bits), bits - 8 * cut(bits)), levels - 1) if levels else bits


def multiply(b: Builder, x: Sequence[Value], y: Sequence[Value], bits: int, method: Method) -> Source:
    if not method.levels:
        return _by_comb(b, x, b.in_memory("b", y), bits, method)
    inner = method._replace(levels=method.levels - 1)

    def product(name: str) -> Source:
        return multiply(b, _half(b, x, bits, name), _half(b, y, bits, name), leaf_bits(bits, 1), inner)

    return _combined(b, product, cut(bits))


def multiply_prepared(b: Builder, x: Sequence[Value], kept: Kept, bits: int, method: Method) -> Source:
    table = b.places("table", kept.size)

    def product(name: str) -> Source:
        page = table[kept.inside("LHM".index(name))]
        return _by_comb(b, _half(b, x, bits, name), page, leaf_bits(bits, 1), method)

    return _combined(b, product, cut(bits))


def _half(b: Builder, x: Sequence[Value], bits: int, name: str) -> list[Value]:
    length = -(-leaf_bits(bits, 1) // 8)
    low, high = ([*part, *[0] * (length - len(part))] for part in (x[: cut(bits)], x[cut(bits) :]))
    return b.in_new_array("sum", map(b.xor, low, high), length) if name == "M" else low if name == "L" else high


def _combined(b: Builder, product: Callable[[str], Source], middle: int) -> Source:
    """With the products L, H and M of the halves and of their sums: x y = (1 + B)(L + H B) + M B."""
    products: dict[str, Source] = {}
    outer = cache(lambda position: b.xor(products["L"](position), products["H"](position - middle)))
    for name in b.choose(f"order at {middle}", "MLH", "LHM", "HLM", "MHL"):
        products[name] = cache(product(name))
        if name != "M" and {"L", "H"} <= products.keys():  # while one of them is still in registers
            for position in range(middle, 2 * middle):
                outer(position)
    return lambda position: b.xor(b.xor(products["M"](position - middle), outer(position)), outer(position - middle))


def _by_comb(b: Builder, x: Sequence[Value], second: Place, bits: int, method: Method) -> Source:
    top = Buffer("product", comb.product_bytes(bits) - len(method.results))
    low = b.call(method.leaf, Place(top, 0), b.in_memory("a", x), second, results=method.results)
    product = low + b.contents(places(top))
    return lambda position: product[position] if 0 <= position < len(product) else 0
