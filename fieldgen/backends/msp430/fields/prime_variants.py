"""The variants of each arithmetic routine of a prime field, and the search among them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from fieldgen.backends.msp430.builder import Builder, Kernel
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_BITS, Word
from fieldgen.backends.msp430.kernels import elements, folding, montgomery
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.product import multiply, product_terms
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number, element
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import Choice, cheapest
from fieldgen.backends.msp430.tuning import Order, PointerCosts, Tuning, trying
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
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
_FOR_FOLDING = Tuning(held=6, pointer_costs=PointerCosts(1.2, 0))
_FOR_SUMS = Tuning(pointer_costs=PointerCosts(0.6, 0.08))
_SUM_RETUNINGS = trying(held=(4, 8, 9, 10), block=(5, 6, 8))

Reduction = Callable[[Builder, Terms, Sequence[Word]], None]  # reduces the terms into the output


class Arithmetic:
    def __init__(self, field: Representation, chip: Chip) -> None:
        self.field, self.chip = field, chip
        # For Montgomery's form these divide by R. The folds need the high words folded in already.
        self._reductions: dict[str, Reduction] = {}
        if isinstance(field, Folding):
            for method, top_first in (("fold, top word first", True), ("fold, then fold the overflow", False)):
                self._reductions[method] = partial(folding.fold, field=field, top_first=top_first)
        elif isinstance(field, Montgomery):
            for digits in recodings(field.prime, WORD_BITS, chip.limb_words):
                method = f"Montgomery, {products(digits)} products per limb"
                self._reductions[method] = partial(montgomery.reduce, field=field, modulus=digits)
        shortest = _SHORTEST_LEAF if chip.multiplier_bits else _SHORTEST_LEAF_WITHOUT_MULTIPLIER
        levels = [level for level in range(3) if level == 0 or field.words // chip.limb_words >> level >= shortest]
        self._karatsuba_levels = {("Comba", "Karatsuba", "two-level Karatsuba")[level]: level for level in levels}

    @cached_property
    def reduction(self) -> Choice:
        """Raises Unsuitable if the representation does not work out for this prime."""

        def terms(b: Builder) -> Terms:
            return self._wide_terms(b.array("t", 2 * self.field.words))

        tuning = _FOR_MONTGOMERY if isinstance(self.field, Montgomery) else _FOR_FOLDING
        kernels = self._reducing(terms, self._reductions)
        return cheapest(self.chip, fn.REDUCE, kernels, tuning, trying(held=(8, 10), block=[5]))

    @cached_property
    def sums(self) -> list[Choice]:
        signs = {fn.ADD: {"a": 1, "b": 1}, fn.SUB: {"a": 1, "b": -1}, fn.NEG: {"a": -1}}
        return [self._sum(function, operands) for function, operands in signs.items()]

    def routines(self) -> list[Routine]:
        mul_wide, sqr_wide = self._wide_product(fn.MUL_WIDE), self._wide_product(fn.SQR_WIDE)
        choices = [mul_wide, sqr_wide, self.reduction, *self.sums, self._small_product(), self._half()]
        if fn.ADD_WIDE in self.field.functions:
            choices += [self._wide_sum(fn.ADD_WIDE, 1), self._wide_sum(fn.SUB_WIDE, -1)]
        if self.chip.multiplier_bits and not isinstance(self.field, LazyMontgomery):  # a pairing links both halves
            for function, wide in ((fn.MUL, mul_wide), (fn.SQR, sqr_wide)):
                if wide.routine.size + self.reduction.routine.size <= _LARGEST_FUSED_BYTES:
                    choices.append(self._fused_product(function, wide))
        return [choice.routine for choice in choices]

    def _reducing(self, terms: Callable[[Builder], Terms], reductions: Mapping[str, Reduction]) -> dict[str, Kernel]:
        """A variant for each way to reduce the terms into r."""

        def write(reduce: Reduction, b: Builder) -> None:
            reduce(b, terms(b), b.array("r", self.field.words))

        return {method: partial(write, reduce) for method, reduce in reductions.items()}

    def _operands(self, b: Builder, function: Function) -> tuple[Number, Number]:
        a = element(b, "a", self.field)
        return a, element(b, "b", self.field) if "b" in function.parameters else a

    def _wide_terms(self, words: Sequence[Word]) -> Terms:
        wide, terms = Number.of(words, self.field.wide), Terms(self.chip.limb_words)
        return folding.add_folded(terms, self.field, wide) if isinstance(self.field, Folding) else terms.add(wide)

    def _wide_product(self, function: Function) -> Choice:
        def write(levels: int, b: Builder) -> None:
            multiply(b, b.array("t", 2 * self.field.words), *self._operands(b, function), levels)

        of_product = Order.TURNING | Order.BACKWARDS if self.chip.limb_words > 1 else Order.PLAIN
        tuning = Tuning(order=Order.BACKWARDS if function is fn.SQR_WIDE else of_product)
        kernels = {method: partial(write, levels) for method, levels in self._karatsuba_levels.items()}
        return cheapest(self.chip, function, kernels, tuning)

    def _fused_product(self, function: Function, wide: Choice) -> Choice:
        product, reduction = wide.variant, self.reduction.variant
        reduce, levels = self._reductions[reduction.method], self._karatsuba_levels[product.method]

        def stored_product(b: Builder) -> Terms:
            own, b.tuning = b.tuning, product.tuning  # the product keeps the tuning that it does best with alone
            multiply(b, words := b.scratch("t", 2 * self.field.words), *self._operands(b, function), levels)
            b.tuning = own
            return self._wide_terms(words)

        def pending_product(b: Builder) -> Terms:
            terms = product_terms(b, *self._operands(b, function))
            return folding.fold_into_product(b, self.field, terms) if isinstance(self.field, Folding) else terms

        in_turn = self._reducing(stored_product, {f"{product.method}, then {reduction.method}": reduce})
        interleaved = self._reducing(pending_product, {f"Comba, in the same columns: {reduction.method}": reduce})
        kernels = in_turn | interleaved
        if isinstance(self.field, Montgomery):
            # These take long to compile. Sharing columns gains about what Karatsuba does at the length where it starts.
            kernels = in_turn if levels else interleaved
        tuning = reduction.tuning._replace(pointer_costs=PointerCosts(), order=product.tuning.order, exceptions=())
        # A fold's two halves compete for the one pointer into the frame, and it is a close call which should get it.
        is_close = isinstance(self.field, PseudoMersenne) and function is fn.SQR
        retunings = trying(pointer_costs=[PointerCosts(0.6, 0.08)]) if is_close else []
        return cheapest(self.chip, function, kernels, tuning, retunings)

    def _sum(self, function: Function, signs: dict[str, int]) -> Choice:
        def terms(b: Builder) -> Terms:
            total = Terms(self.chip.limb_words)
            for name, sign in signs.items():
                total.add(element(b, name, self.field), sign=sign)
            return total

        def correct(b: Builder, total: Terms, out: Sequence[Word]) -> None:
            montgomery.correct_sum(b, Columns(b, total, "sum"), self.field.bound, out)

        methods = self._reductions if isinstance(self.field, Folding) else {"masked correction": correct}
        return cheapest(self.chip, function, self._reducing(terms, methods), _FOR_SUMS, _SUM_RETUNINGS)

    def _wide_sum(self, function: Function, sign: int) -> Choice:
        if self.field.prime.bit_length() == self.field.radix_bits:
            method, write = "by columns, then a masked correction", montgomery.wide_sum_by_columns
            tuning, retunings = Tuning(), _SUM_RETUNINGS
        else:
            method, write = "one chain, then a masked correction", montgomery.wide_sum_by_one_chain
            tuning, retunings = Tuning(held=4), trying(held=(6, 7, 8, 9))
        return cheapest(self.chip, function, {method: partial(write, field=self.field, sign=sign)}, tuning, retunings)

    def _half(self) -> Choice:
        kernels = {"a masked sum, then a shift": partial(elements.half, field=self.field)}
        return cheapest(self.chip, fn.HALF, kernels, retunings=trying(held=(4, 8, 9)))

    def _small_product(self) -> Choice:
        def terms(b: Builder) -> Terms:
            k = Number.of(b.spill("k", b.scalar("k")))
            return Terms(self.chip.limb_words).add_product(k, element(b, "a", self.field))

        folds = self._reductions if isinstance(self.field, Folding) else {}
        methods: dict[str, Reduction] = {**folds, "Barrett": partial(montgomery.reduce_short, field=self.field)}
        return cheapest(self.chip, fn.MUL_SMALL, self._reducing(terms, methods), _FOR_SHORT_FACTORS)
