"""The variants of each arithmetic routine of a prime field, and the search among them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from fieldgen.backends.msp430.builder import Builder, Kernel
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_BITS, Word
from fieldgen.backends.msp430.kernels import elements, folding, montgomery, sums
from fieldgen.backends.msp430.kernels.product import multiply, product_terms
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number, certified, element, weight
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import Choice, cheapest
from fieldgen.backends.msp430.tuning import Order, PointerCosts, Retuning, Tuning, trying
from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.interface.functions import Function
from fieldgen.plan.digits import products, recodings
from fieldgen.plan.representation import Folding, LazyMontgomery, Montgomery, PseudoMersenne, Representation

# Fusing saves a few percent. Past this size, or with no multiplier, that is not worth a second copy of both halves.
_LARGEST_FUSED_BYTES = 6 * 1024
_LARGEST_COPIED_BYTES = 2 * 1024
# Karatsuba is tried wherever it leaves halves of at least this many limbs.
_SHORTEST_LEAF, _SHORTEST_LEAF_WITHOUT_MULTIPLIER = 5, 2
# Where each search starts: what --search long finds for most fields.
# A quotient or a short factor does best in registers, not behind a pointer.
_FOR_MONTGOMERY = Tuning(held=4, order=Order.BACKWARDS | Order.EXCHANGED, pointer_costs=PointerCosts(9, 0.08))
_FOR_SHORT_FACTORS = Tuning(held=8, pointer_costs=PointerCosts(9, 0.04))
_FOR_FOLDING = Tuning(held=6, pointer_costs=PointerCosts(1.2, 0))
_FOR_SUMS = Tuning(pointer_costs=PointerCosts(0.6, 0.08))
_BLOCKS = trying(block=(5, 6, 8))
_SUM_RETUNINGS = [*trying(held=(4, 8, 9, 10)), *_BLOCKS]
_PRODUCT_RETUNINGS: dict[Function, list[Retuning]] = {
    fn.MUL_WIDE: trying(points_at_carry=[True]),
    fused.MUL_LOOSE: trying(points_at_carry=[True], pointer_costs=[PointerCosts(0, 0.04)]),
    fn.MUL: trying(points_at_carry=[True], order=[Order.TURNING]),
    fused.MUL_APART: trying(
        points_at_carry=[True],
        order=[Order.TURNING, Order.TURNING | Order.EXCHANGED],
        pointer_costs=[PointerCosts(0, 0.04)],
    ),
    fn.SQR_WIDE: [
        *trying(doubles_late=[True]),
        partial(Tuning._replace, doubles_late=True, order=Order.TURNING, pointer_costs=PointerCosts(0, 0)),
    ],
    # It has few registers to spare, and it is a close call whether pointers or words should get them.
    fn.SQR: [
        *trying(pointer_costs=[PointerCosts(0.6, 0.08)], doubles_late=[True], order=[Order.TURNING]),
        *trying(pointer_costs=[PointerCosts(2.5, 0.08)]),
    ],
}

Reduction = Callable[[Builder, Terms, Sequence[Word]], None]  # reduces the terms into the output


class Arithmetic:
    def __init__(self, field: Representation, chip: Chip, *, is_trimmed: bool = False) -> None:
        self.field, self.chip = field, chip
        # Where a fold shares the product's columns, the result's low words must wait unless it lies apart. A trimmed
        # field squares in place by its product, so it would copy most results.
        is_apart = chip.has_bare_routines and isinstance(field, PseudoMersenne) and not is_trimmed
        self._product = fused.MUL_APART if is_apart else fn.MUL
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

    @property
    def has_loose_sums(self) -> bool:
        field = self.field
        return self.chip.has_bare_routines and isinstance(field, LazyMontgomery) and sums.has_room_for_loose_sums(field)

    @cached_property
    def reduction(self) -> Choice:
        """Raises Unsuitable if the representation does not work out for this prime."""

        def terms(b: Builder) -> Terms:
            return self._wide_terms(b, b.array("t", 2 * self.field.words))

        tuning = _FOR_MONTGOMERY if isinstance(self.field, Montgomery) else _FOR_FOLDING
        kernels = self._reducing(terms, self._reductions)
        return cheapest(self.chip, fn.REDUCE, kernels, tuning, trying(held=(8, 10), block=[5]))

    @cached_property
    def sums(self) -> list[Choice]:
        signs = {fn.ADD: {"a": 1, "b": 1}, fn.SUB: {"a": 1, "b": -1}, fn.NEG: {"a": -1}}
        return [self._sum(function, operands) for function, operands in signs.items()]

    @cached_property
    def wide_products(self) -> dict[Function, Choice]:
        """By the function that also reduces."""
        product = fused.MUL_LOOSE if self.has_loose_sums else fn.MUL_WIDE
        return {fn.MUL: self._wide_product(product), fn.SQR: self._wide_product(fn.SQR_WIDE)}

    @cached_property
    def fused_products(self) -> dict[Function, Choice]:
        if not self.chip.multiplier_bits or isinstance(self.field, LazyMontgomery):  # a pairing links both halves
            return {}
        return {
            function: self._fused_product(self._product if function is fn.MUL else function, wide)
            for function, wide in self.wide_products.items()
            if wide.routine.size + self.reduction.routine.size <= _LARGEST_FUSED_BYTES
        }

    @property
    def rough_cycles(self) -> int:
        """Of a reduction and one of each sum, which are quick to compile."""
        return sum(choice.cycles for choice in (self.reduction, *self.sums))

    @property
    def cycles(self) -> int:
        """Of a product, a square, a sum and a difference, which point formulas take in about equal numbers."""
        apart = {function: wide.cycles + self.reduction.cycles for function, wide in self.wide_products.items()}
        fused = {function: choice.cycles for function, choice in self.fused_products.items()}
        return sum((apart | fused).values()) + sum(x.cycles for x in self.sums if x.routine.function is not fn.NEG)

    def routines(self) -> list[Routine]:
        choices = [*self.wide_products.values(), self.reduction, *self.sums, self._half()]
        choices.append(self._small_product(fn.MUL_SMALL))
        if self.chip.has_bare_routines and isinstance(self.field, PseudoMersenne):  # as the fields of ladders are
            choices.append(self._small_product(fused.ADD_MULTIPLE))
        if fn.ADD_WIDE in self.field.functions:
            choices += (self._corrected_sum(f, self.field.prime, self.field.words) for f in (fn.ADD_WIDE, fn.SUB_WIDE))
        if self.chip.has_bare_routines and self.chip.multiplier_bits == 32 and isinstance(self.field, LazyMontgomery):
            choices += self._thrice(fused.THRICE_PLUS, 1), self._thrice(fused.THRICE_MINUS, -1)
        if self.has_loose_sums:
            choices += self._over_loose_sums()
        return [choice.routine for choice in (*choices, *self.fused_products.values())]

    def _over_loose_sums(self) -> Iterator[Choice]:
        """A product that subtracts is a second copy of the product, so only a short one pays."""
        field, wide = self.field, self.wide_products[fn.MUL]
        assert isinstance(field, LazyMontgomery)
        yield cheapest(self.chip, fused.ADD_LOOSE, {"": partial(sums.add_loose, field=field)}, _FOR_SUMS, _BLOCKS)
        if not self._karatsuba_levels[wide.variant.method] and wide.routine.size <= _LARGEST_COPIED_BYTES:
            kernels = {"Comba, then a masked correction": partial(sums.subtract_from_product, field=field)}
            yield cheapest(self.chip, fused.MUL_SUB, kernels, wide.variant.tuning._replace(held=4), trying(held=[8]))

    def _reducing(self, terms: Callable[[Builder], Terms], reductions: Mapping[str, Reduction]) -> dict[str, Kernel]:
        """A variant for each way to reduce the terms into r."""

        def write(reduce: Reduction, b: Builder) -> None:
            reduce(b, terms(b), b.array("r", self.field.words))

        return {method: partial(write, reduce) for method, reduce in reductions.items()}

    def _operands(self, b: Builder, function: Function) -> tuple[Number, Number]:
        a = element(b, "a", self.field)
        if function is fused.MUL_LOOSE and isinstance(self.field, LazyMontgomery):
            a = sums.loose_sum(b, "a", self.field)
        return a, element(b, "b", self.field) if "b" in function.parameters else a

    def _wide_terms(self, b: Builder, words: Sequence[Word]) -> Terms:
        terms = Terms(self.chip.limb_words)
        if isinstance(self.field, Folding):
            return folding.add_folded(terms, self.field, certified(b, words, self.field.wide))
        return terms.add(Number.of(words, self.field.wide))

    def _wide_product(self, function: Function) -> Choice:
        def write(levels: int, b: Builder) -> None:
            multiply(b, b.array("t", 2 * self.field.words), *self._operands(b, function), levels)

        of_product = Order.TURNING | Order.BACKWARDS if self.chip.limb_words > 1 else Order.PLAIN
        tuning = Tuning(order=Order.BACKWARDS if function is fn.SQR_WIDE else of_product)
        kernels = {method: partial(write, levels) for method, levels in self._karatsuba_levels.items()}
        return cheapest(self.chip, function, kernels, tuning, _PRODUCT_RETUNINGS[function])

    def _fused_product(self, function: Function, wide: Choice) -> Choice:
        product, reduction = wide.variant, self.reduction.variant
        reduce, levels = self._reductions[reduction.method], self._karatsuba_levels[product.method]

        def stored_product(b: Builder) -> Terms:
            own, b.tuning = b.tuning, product.tuning  # the product keeps the tuning that it does best with alone
            multiply(b, words := b.scratch("t", 2 * self.field.words), *self._operands(b, function), levels)
            b.tuning = own
            return self._wide_terms(b, words)

        def pending_product(b: Builder) -> Terms:
            terms = product_terms(b, *self._operands(b, function))
            return folding.fold_into_product(b, self.field, terms) if isinstance(self.field, Folding) else terms

        in_turn = self._reducing(stored_product, {f"{product.method}, then {reduction.method}": reduce})
        interleaved = self._reducing(pending_product, {f"Comba, in the same columns: {reduction.method}": reduce})
        kernels = in_turn | interleaved
        if isinstance(self.field, Montgomery):
            # These take long to compile. Sharing columns gains about what Karatsuba does at the length where it starts.
            kernels = in_turn if levels else interleaved
        order = Order.BACKWARDS if function is fn.SQR else product.tuning.order
        tuning = reduction.tuning._replace(pointer_costs=PointerCosts(), order=order, exceptions=())
        return cheapest(self.chip, function, kernels, tuning, _PRODUCT_RETUNINGS[function])

    def _sum(self, function: Function, signs: dict[str, int]) -> Choice:
        def terms(b: Builder) -> Terms:
            total = Terms(self.chip.limb_words)
            for name, sign in signs.items():
                total.add(element(b, name, self.field), sign=sign)
            return total

        if not isinstance(self.field, Folding):
            return self._corrected_sum(function, self.field.bound, 0)
        return cheapest(self.chip, function, self._reducing(terms, self._reductions), _FOR_SUMS, _SUM_RETUNINGS)

    def _corrected_sum(self, function: Function, modulus: int, at: int) -> Choice:
        def write(b: Builder) -> None:
            out, *operands = (b.array(name, at + self.field.words) for name in function.parameters)
            x = [0] * len(out) if function is fn.NEG else operands[0]
            kernel = sums.add if function in (fn.ADD, fn.ADD_WIDE) else sums.subtract
            kernel(b, out, x, operands[-1], modulus=modulus, at=at)

        return cheapest(self.chip, function, {"masked correction": write}, _FOR_SUMS._replace(held=4), _SUM_RETUNINGS)

    def _thrice(self, function: Function, sign: int) -> Choice:
        def terms(b: Builder) -> Terms:
            x, y, top = element(b, "a", self.field), element(b, "b", self.field), self.field.words - 1
            total = Terms(self.chip.limb_words).add(x).add(x, sign=2)
            if sign > 0:
                return total.add(y, sign=2)
            # Complements keep the columns from being negative, and a multiple of p does so for the whole.
            total.add_inverted(y.words[:top], 0, sign=2)
            total.add(y.above(top), top, -1).add(y.above(top), top, -1)
            return total.add_constant(5 * self.field.prime + 2 - 2 * weight(top))

        kernels = self._reducing(terms, {"Barrett": partial(montgomery.reduce_short, field=self.field)})
        return cheapest(self.chip, function, kernels, _FOR_SHORT_FACTORS)

    def _half(self) -> Choice:
        kernels = {"a masked sum, then a shift": partial(elements.half, field=self.field)}
        return cheapest(self.chip, fn.HALF, kernels, retunings=trying(held=(4, 8, 9)))

    def _small_product(self, function: Function) -> Choice:
        def terms(b: Builder) -> Terms:
            k = Number.of(b.spill("k", b.scalar("k")))
            product = Terms(self.chip.limb_words).add_product(k, element(b, "a", self.field))
            return product if function is fn.MUL_SMALL else product.add(element(b, "r", self.field))

        folds = self._reductions if isinstance(self.field, Folding) else {}
        methods: dict[str, Reduction] = {**folds, "Barrett": partial(montgomery.reduce_short, field=self.field)}
        retunings = trying(pointer_costs=[PointerCosts(1.2, 0.08)] if function is fused.ADD_MULTIPLE else [])
        return cheapest(self.chip, function, self._reducing(terms, methods), _FOR_SHORT_FACTORS, retunings)
