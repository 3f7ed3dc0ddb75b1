"""The search for a prime field's products, squares and reductions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from fieldgen.backends.avr.builder import Builder, Value
from fieldgen.backends.avr.fields.recipes import Recipes
from fieldgen.backends.avr.kernels import folding, modular, product
from fieldgen.backends.avr.kernels.numbers import Number, largest, store
from fieldgen.backends.avr.kernels.product import Method
from fieldgen.backends.avr.routine import Routine
from fieldgen.backends.avr.search import Variant, best
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Role
from fieldgen.plan.representation import Folding, Montgomery, Representation

_LEAF_BYTES, _MORE_LEAF_BYTES = range(5, 11), range(3, 17)
_STEP_WIDTHS, _MORE_STEP_WIDTHS, _LONGEST_INLINE_REDUCTION = (5, 7), (4, 5, 6, 7, 8), 12
# Longer operands call one routine for the three products of their halves. Where a field has fused products,
# protocols do not link its wide ones, so those may be longer.
_LONGEST_INLINE, _LONGEST_INLINE_ALONE = 24, 32


class Products:
    def __init__(self, recipes: Recipes, field: Representation) -> None:
        self._recipes, self._chip, self._field = recipes, recipes.chip, field
        self._parts: dict[str, Routine] = {}
        self._calls_steps = field.words > _LONGEST_INLINE_REDUCTION

    def add_all(self) -> None:
        field = self._field
        fuses = isinstance(field, Folding) or (isinstance(field, Montgomery) and modular.is_additive(field))
        self._recipes.routines(self._reduction())
        for wide in (fn.MUL_WIDE, fn.SQR_WIDE):
            self._recipes.routines(self._best(wide, field.words, _LONGEST_INLINE_ALONE if fuses else _LONGEST_INLINE))
        for fused in (fn.MUL, fn.SQR) if fuses else ():
            self._recipes.routines(self._best(fused, field.words))
        if isinstance(field, Folding):
            self._recipes.unrolled({fn.MUL_SMALL: self._small_product})
        self._recipes.routines(*self._parts.values())

    def _candidates(self, length: int, is_square: bool, longest: int) -> Iterator[Method]:
        if length > longest:
            part = product.part(half := -(-length // 2), is_square=is_square)
            if part.name not in self._parts:
                self._parts[part.name] = self._best(part, half)
            yield from (Method(1, chunk, calls=True) for chunk in (4, 8))
            return
        leaves = _MORE_LEAF_BYTES if self._chip.searches_long else _LEAF_BYTES
        depths = [levels for levels in range(3) if -(-length >> levels) in leaves] or [0]
        yield from (Method(levels, 2 * length) for levels in depths)

    def _best(self, function: Function, length: int, longest: int = _LONGEST_INLINE) -> Routine:
        field, is_square = self._field, "b" not in function.parameters
        is_fused, is_inner = function in (fn.MUL, fn.SQR), function.role is Role.PART

        def factors(b: Builder) -> tuple[list[Value], list[Value]]:
            x = b.operand("a", length)
            return x, x if is_square else b.operand("b", length)

        def write(method: Method, b: Builder) -> None:
            x, y = factors(b)
            method = method if is_fused else replace(method, result=b.places("t", 2 * length))
            t = product.square(b, x, method) if is_square else product.multiply(b, x, y, method)
            if is_fused:
                self._reduce(b, Number(t, field.wide.high))
            else:
                store(b, method.result, t)

        def folded(field: Folding, b: Builder) -> None:
            folding.product_of_halves(b, field, *factors(b))

        def variants(method: Method) -> Iterator[Variant]:
            name = f"{method}, fused with the reduction" if is_fused else str(method)
            leaf, written = -(-length >> method.levels), partial(write, method)
            if method.calls:
                yield from (Variant(name, written, chunk) for chunk in ((4, 8)))
                return
            for weight in (2, 1) if is_square and is_inner else (2,):
                yield Variant(name, written, leaf if leaf <= 8 else 4, reuses_pointers=True, reload_weight=weight)

        found = [variant for method in self._candidates(length, is_square, longest) for variant in variants(method)]
        if is_fused and length > longest and isinstance(field, Folding) and folding.folds_halves(field):
            name = "Karatsuba over a routine for the halves, folded inside its sums"
            found = [Variant(name, partial(folded, field), chunk) for chunk in (2, 4, 6, 8)]
        return best(self._chip, function, found, self._parts, is_inner=is_inner)

    def _reduce(self, b: Builder, t: Number, width: int = _STEP_WIDTHS[0]) -> None:
        field, out = self._field, modular.result(b, self._field)
        if isinstance(field, Folding):
            folding.fold(b, field, t, out)
        else:
            assert isinstance(field, Montgomery)
            modular.montgomery(b, field, t, out, width, calls=self._calls_steps)

    def _reduction(self) -> Routine:
        chip, field = self._chip, self._field

        def write(b: Builder, width: int = _STEP_WIDTHS[0]) -> None:
            self._reduce(b, Number(b.operand("t", 2 * field.words), field.wide.high), width)

        if not isinstance(field, Montgomery) or modular.is_additive(field):
            method = "Montgomery, by additions alone" if field.radix_bits else "folding"
            return best(chip, fn.REDUCE, (Variant(method, write, chunk) for chunk in (4, 8)), {})
        widths = _MORE_STEP_WIDTHS if chip.searches_long else _STEP_WIDTHS
        if self._calls_steps:
            for width in sorted({*widths, *(field.words % width for width in widths)} - {0}):
                variant = Variant("", partial(modular.step_in_place, field=field, width=width))
                step = best(chip, modular.montgomery_step(width), [variant], {}, is_inner=True)
                self._parts[step.function.name] = step
        variants = (Variant(f"Montgomery, {width} bytes at a time", partial(write, width=width)) for width in widths)
        return best(chip, fn.REDUCE, variants, self._parts)

    def _small_product(self, b: Builder) -> None:
        x = modular.element(b, "a", self._field)
        t = product.multiply(b, b.argument("k"), [*x], Method())
        self._reduce(b, Number(t, x.high * largest(4)))
