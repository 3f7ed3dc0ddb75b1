"""The variants of each arithmetic routine of a prime field, and the search among them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.calls import lower
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_BITS, Word
from fieldgen.backends.msp430.kernels import elements, folding, montgomery
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.product import multiply, product_terms
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import Choice, Variant, cheapest
from fieldgen.backends.msp430.tuning import Order, PointerCosts, Tuning
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.plan.conversions import product_then_reduction
from fieldgen.plan.digits import products, recodings
from fieldgen.plan.representation import Folding, LazyMontgomery, Montgomery, PseudoMersenne, Representation

# Fusing saves a few percent. Past this size, or with no multiplier, that is not worth a second copy of both halves.
_LARGEST_FUSED_BYTES = 6 * 1024
# Karatsuba is tried wherever it leaves halves of at least this many limbs.
_SHORTEST_LEAF, _SHORTEST_LEAF_WITHOUT_MULTIPLIER = 5, 2
# Where each search starts: what --search long finds for most fields.
# A quotient or a short factor does best in registers, not behind a pointer.
_FOR_MONTGOMERY = Tuning(held=4, order=Order.BACKWARDS | Order.EXCHANGED, pointer_costs=PointerCosts(9, 0.08))
_FOR_SHORT_FACTORS = Tuning(held=8, pointer_costs=PointerCosts(9, 0.04))
_FOR_FOLDING, _FOR_SUMS = (
    Tuning(held=6, pointer_costs=PointerCosts(1.2, 0)),
    Tuning(pointer_costs=PointerCosts(0.6, 0.08)),
)
_HELD_RETUNINGS = [partial(replace, held=held) for held in (4, 8, 9, 10)]
_SUM_RETUNINGS = (*_HELD_RETUNINGS, *(partial(replace, block=block) for block in (5, 6, 8)))

# Reduces terms into the output.
Reduction = Callable[[Builder, Terms, Sequence[Word], Tuning], None]


class Arithmetic:
    def __init__(self, field: Representation, chip: Chip) -> None:
        self.field, self.chip = field, chip

    @cached_property
    def reduction(self) -> Choice:
        """Raises Unsuitable if the representation does not work out for this prime."""

        def write(reduce: Reduction, b: Builder, tuning: Tuning) -> None:
            self._reduce_wide(b, reduce, b.array("t", 2 * self.field.words), tuning)

        tuning = _FOR_MONTGOMERY if isinstance(self.field, Montgomery) else _FOR_FOLDING
        variants = [Variant(name, partial(write, reduce), tuning) for name, reduce in self._reductions.items()]
        return cheapest(self.chip, fn.REDUCE, variants, [*_HELD_RETUNINGS[1::2], partial(replace, block=5)])

    def routines(self) -> list[Routine]:
        mul_wide, sqr_wide = self._wide_product(fn.MUL_WIDE), self._wide_product(fn.SQR_WIDE)
        choices = [mul_wide, sqr_wide, self.reduction, *self.sums, self._small_product(), self._half()]
        choices += [
            self._wide_sum(f, sign) for f, sign in ((fn.ADD_WIDE, 1), (fn.SUB_WIDE, -1)) if f in self.field.functions
        ]
        fused = [self._reduced_product(fn.MUL, mul_wide), self._reduced_product(fn.SQR, sqr_wide)]
        return [*(choice.routine for choice in choices), *fused]

    @cached_property
    def sums(self) -> list[Choice]:
        signs = {fn.ADD: {"a": 1, "b": 1}, fn.SUB: {"a": 1, "b": -1}, fn.NEG: {"a": -1}}
        return [self._sum(function, operands) for function, operands in signs.items()]

    @cached_property
    def _reductions(self) -> dict[str, Reduction]:
        """For Montgomery's form they divide by R; the folds need the high words folded in already."""
        field = self.field
        if isinstance(field, Folding):
            orders = {"fold, top word first": True, "fold, then fold the overflow": False}
            return {name: partial(folding.fold, field=field, top_first=first) for name, first in orders.items()}
        assert isinstance(field, Montgomery)
        return {
            f"Montgomery, {products(digits)} products per limb": partial(montgomery.reduce, field=field, modulus=digits)
            for digits in recodings(field.prime, WORD_BITS, self.chip.limb_words)
        }

    def _operands(self, b: Builder, function: Function) -> tuple[Number, Number]:
        a = self._element(b, "a")
        return a, self._element(b, "b") if "b" in function.parameters else a

    def _element(self, b: Builder, name: str) -> Number:
        return Number.of(b.array(name, self.field.words), self.field.element)

    def _result(self, b: Builder) -> list[Word]:
        return b.array("r", self.field.words)

    def _reduce_wide(self, b: Builder, reduce: Reduction, words: Sequence[Word], tuning: Tuning) -> None:
        wide, terms = Number.of(words, self.field.wide), Terms(self.chip.limb_words)
        terms = folding.add_folded(terms, self.field, wide) if isinstance(self.field, Folding) else terms.add(wide)
        reduce(b, terms, self._result(b), tuning)

    @cached_property
    def _karatsuba_levels(self) -> dict[str, int]:
        limbs = self.field.words // self.chip.limb_words
        shortest = _SHORTEST_LEAF if self.chip.multiplier_bits else _SHORTEST_LEAF_WITHOUT_MULTIPLIER
        levels = [level for level in range(3) if level == 0 or limbs >> level >= shortest]
        return {("Comba", "Karatsuba", "two-level Karatsuba")[level]: level for level in levels}

    def _wide_product(self, function: Function) -> Choice:
        def write(levels: int, b: Builder, tuning: Tuning) -> None:
            multiply(b, b.array("t", 2 * self.field.words), *self._operands(b, function), levels, tuning)

        of_product = Order.TURNING | Order.BACKWARDS if self.chip.limb_words > 1 else Order.PLAIN
        tuning = Tuning(order=Order.BACKWARDS if function is fn.SQR_WIDE else of_product)
        variants = [Variant(name, partial(write, levels), tuning) for name, levels in self._karatsuba_levels.items()]
        return cheapest(self.chip, function, variants)

    def _reduced_product(self, function: Function, wide: Choice) -> Routine:
        is_fused = self.chip.multiplier_bits and not isinstance(
            self.field, LazyMontgomery
        )  # a pairing links both halves
        if not is_fused or wide.routine.size + self.reduction.routine.size > _LARGEST_FUSED_BYTES:
            return lower(product_then_reduction(self.field, function, wide.routine.function), self.chip)
        product, reduction = wide.variant, self.reduction.variant
        reduce = self._reductions[reduction.method]

        def one_after_the_other(b: Builder, tuning: Tuning) -> None:
            words = b.scratch("t", 2 * self.field.words)
            multiply(b, words, *self._operands(b, function), self._karatsuba_levels[product.method], product.tuning)
            self._reduce_wide(b, reduce, words, tuning)

        def interleaved(b: Builder, tuning: Tuning) -> None:
            terms = product_terms(b, *self._operands(b, function))
            if isinstance(self.field, Folding):
                terms = folding.fold_into_product(b, self.field, terms, tuning)
            reduce(b, terms, self._result(b), tuning)

        tuning = replace(reduction.tuning, pointer_costs=PointerCosts(), order=product.tuning.order, exceptions=())
        variants = [
            Variant(f"{product.method}, then {reduction.method}", one_after_the_other, tuning),
            Variant(f"Comba, in the same columns: {reduction.method}", interleaved, tuning),
        ]
        if isinstance(self.field, Montgomery):
            # These take long to compile. Sharing columns gains about what Karatsuba does at the length where it starts.
            variants = variants[:1] if self._karatsuba_levels[product.method] else variants[1:]
        # A fold's two halves compete for the one pointer into the frame, and it is a close call which should get it.
        is_close = isinstance(self.field, PseudoMersenne) and function is fn.SQR
        retunings = [partial(replace, pointer_costs=PointerCosts(0.6, 0.08))] if is_close else []
        return cheapest(self.chip, function, variants, retunings).routine

    def _sum(self, function: Function, signs: dict[str, int]) -> Choice:
        def write(finish: Reduction, b: Builder, tuning: Tuning) -> None:
            terms = Terms(self.chip.limb_words)
            for name, sign in signs.items():
                terms.add(self._element(b, name), sign=sign)
            finish(b, terms, self._result(b), tuning)

        def correct(b: Builder, terms: Terms, out: Sequence[Word], tuning: Tuning) -> None:
            columns = Columns(b, terms, tuning, "sum")
            if terms.values.signed:
                montgomery.add_if_negative(b, columns, self.field.bound, out, tuning)
            else:
                montgomery.subtract_if_possible(b, columns, terms, self.field.bound, out, tuning)

        methods = self._reductions if isinstance(self.field, Folding) else {"masked correction": correct}
        variants = [Variant(name, partial(write, finish), _FOR_SUMS) for name, finish in methods.items()]
        return cheapest(self.chip, function, variants, _SUM_RETUNINGS)

    def _wide_sum(self, function: Function, sign: int) -> Choice:
        def write(b: Builder, tuning: Tuning) -> None:
            n, terms = self.field.words, Terms(self.chip.limb_words)
            out, x, y = (b.array(name, 2 * n) for name in "tab")
            terms.add(Number.of(x, self.field.wide)).add(Number.of(y, self.field.wide), sign=sign)
            columns = Columns(b, terms, tuning, "sum")
            columns.store(out[:n])
            if sign < 0:
                montgomery.add_if_negative(b, columns, self.field.prime, out[n:], tuning)
            else:
                montgomery.subtract_if_possible(b, columns, terms, self.field.prime, out[n:], tuning)

        def chained(b: Builder, tuning: Tuning) -> None:
            out, x, y = (b.array(name, 2 * self.field.words) for name in "tab")
            montgomery.wide_sum(b, x, y, out, self.field.prime, sign, tuning)

        if self.field.prime.bit_length() == self.field.radix_bits:
            return cheapest(
                self.chip, function, [Variant("by columns, then a masked correction", write)], _SUM_RETUNINGS
            )
        variant = Variant("one chain, then a masked correction", chained, Tuning(held=4))
        return cheapest(self.chip, function, [variant], [partial(replace, held=held) for held in (6, 7, 8, 9)])

    def _half(self) -> Choice:
        variant = Variant("a masked sum, then a shift", lambda b, tuning: elements.half(b, self.field, tuning))
        return cheapest(self.chip, fn.HALF, [variant], [partial(replace, held=held) for held in (4, 8, 9)])

    def _small_product(self) -> Choice:
        def write(finish: Reduction, b: Builder, tuning: Tuning) -> None:
            k = Number.of(b.spill("k", b.scalar("k")))
            finish(b, Terms(self.chip.limb_words).add_product(k, self._element(b, "a")), self._result(b), tuning)

        def barrett(b: Builder, terms: Terms, out: Sequence[Word], tuning: Tuning) -> None:
            montgomery.reduce_short(b, self.field, terms, out, tuning)

        methods = {**(self._reductions if isinstance(self.field, Folding) else {}), "Barrett": barrett}
        variants = [Variant(name, partial(write, finish), _FOR_SHORT_FACTORS) for name, finish in methods.items()]
        return cheapest(self.chip, fn.MUL_SMALL, variants)
