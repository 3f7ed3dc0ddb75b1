"""Fp6 = Fp2[v] / (v^3 - xi) as formulas over Fp2, and the dense products of Fp12 as formulas over Fp6."""

from collections.abc import Iterator
from functools import partial

from fieldgen.plan.formulas.builder import Term, Terms, tower_method, traced
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.operations import Operation
from fieldgen.plan.formulas.types import FE6, WIDE6, struct

FE12 = struct("fe12", FE6, ("c0", "c1"))


def formulas(*, is_lazy: bool, reduces_early: bool) -> Iterator[Formula]:
    """A product in Fp12 takes six reductions in Fp2 (Aranha, Karabina, Longa, Gebotys and Lopez 2011).

    With `reduces_early` it takes nine, but less stack.
    """
    method = partial(tower_method, is_lazy=is_lazy)
    stays_wide = is_lazy and not reduces_early
    yield method(FE6, Operation.ADD, plus)
    yield method(FE6, Operation.SUB, minus)
    yield method(FE6, Operation.ADD_V, lambda a, b: plus(a, times_v(b)))
    yield method(FE6, Operation.SUB_V, lambda a, b: minus(a, times_v(b)))
    yield tower_method(FE6, Operation.INV, _inverse, is_lazy=False)
    if stays_wide:
        yield method(WIDE6, Operation.SUB, minus)
        yield method(WIDE6, Operation.MUL, _product)
        yield method(FE6, Operation.REDUCE, lambda a: a)
    else:
        yield method(FE6, Operation.MUL, _product)

    # Fp6 has only one of the two products, wide or reduced, so there is nothing to fuse.
    in_place = partial(traced, updates=True, is_lazy=stays_wide, fuses=False)
    yield in_place("fe12_multiply", "f = f * g.", _dense_product, {"f": FE12, "g": FE12})
    yield in_place("fe12_square", "f = f * f.", _dense_square, {"f": FE12})
    yield in_place("fe12_over_conjugate", "f = f^(1 - p^6).", _over_conjugate, {"f": FE12})


def xi(a: Term) -> Term:
    return a.linear(Operation.XI)


def plus(a: Terms, b: Terms) -> list[Term]:
    """From the top down, so that a + b v can take b's place."""
    return [x + y for x, y in zip(a[::-1], b[::-1], strict=True)][::-1]


def minus(a: Terms, b: Terms) -> list[Term]:
    return [x - y for x, y in zip(a[::-1], b[::-1], strict=True)][::-1]


def times_v(a: Terms) -> list[Term]:
    return [xi(a[2]), a[0], a[1]]


def _product(a: Terms, b: Terms) -> Terms:
    """As a Toeplitz matrix of b times the vector a (Fan and Hasan 2007).

    That takes as many products as Karatsuba's method, but most sums come before them, where values are half as long.
    """
    upper = b[1] + b[2]
    first, third = a[2] * (b[0] + xi(upper)), a[0] * (b[0] + upper)
    shared = (a[2] - a[0]) * b[0]
    first, third = first - shared, third + shared
    wrapped = xi(b[2])
    second = a[1] * (b[0] + b[1] + wrapped)
    shared = (a[2] - a[1]) * wrapped
    first, second = first - shared, second + shared
    shared = (a[1] - a[0]) * b[1]
    return first, second - shared, third + shared


def _inverse(f: Terms) -> Terms:
    a, b, c = f
    cofactors = a * a - xi(b * c), xi(c * c) - a * b, b * b - a * c
    factor = (a * cofactors[0] + xi(c * cofactors[1] + b * cofactors[2])).apply(Operation.INV)
    return [x * factor for x in cofactors]


def _dense_product(f: Terms, g: Terms) -> Terms:
    """Karatsuba's product over Fp6, transposed as `_product` is."""
    shared = f[0] * (g[0] + g[1])
    for_low, for_high = f[0].apply(Operation.SUB_V, f[1]), f[0] - f[1]
    return (shared - for_low * g[1]).reduced(), (shared - for_high * g[0]).reduced()


def _dense_square(f: Terms) -> Terms:
    both = ((f[0] + f[1]) * f[0].apply(Operation.ADD_V, f[1])).reduced()
    cross = (f[0] * f[1]).reduced()
    return (both - cross).apply(Operation.SUB_V, cross), 2 * cross


def _over_conjugate(f: Terms) -> Terms:
    """f over its conjugate is f^2 over its norm."""
    low, high = (x.product(Operation.MUL, x).reduced() for x in f)  # Fp6 has no squaring of its own.
    factor = low.apply(Operation.SUB_V, high).apply(Operation.INV)
    total, cross = low.apply(Operation.ADD_V, high), (f[0] * f[1]).reduced()
    return (total * factor).reduced(), (2 * cross) * factor
