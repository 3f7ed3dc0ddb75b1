"""The routines of an inversion with quick products. `plan.limb_inversion` explains the method and calls them."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.codegen.builder import Builder
from fieldgen.codegen.fields.common import Recipes
from fieldgen.codegen.kernels.montgomery import masked
from fieldgen.codegen.kernels.numbers import Chain, joined, low_product
from fieldgen.codegen.processor import Op
from fieldgen.codegen.search import best, short_variants
from fieldgen.codegen.values import Element, Value, Word, shifted, sign, words_of
from fieldgen.interface import functions as fn
from fieldgen.machine.load_store import ONES, WORD_BITS, WORD_BYTES, Address, Shifted
from fieldgen.plan import limb_inversion
from fieldgen.plan.inversion import MATRIX_ENTRIES
from fieldgen.plan.limb_inversion import BATCH_STEPS, BATCHES, LIMB_BITS, PAIR, LimbDivsteps
from fieldgen.plan.representation import Representation

_UNROLLED_STEPS, _UNROLLED_LIMBS = 3, 2
_HALF_BITS = WORD_BITS // 2
_DOUBLED_LIMB = (1 << LIMB_BITS) - 1 << 1
_PAIR_BYTES = PAIR * WORD_BYTES


def add_inversion(recipes: Recipes[Chip, Representation]) -> None:
    """In place of the one that all 32-bit cores have."""
    plan, unrolled = LimbDivsteps(recipes.field), _UNROLLED_LIMBS if recipes.goal == "speed" else 1
    recipes.programs(program := limb_inversion.inversion(plan))
    recipes.add(fn.INV, partial(recipes.over_bare, program))
    once = {fn.GCD_START: _start, limb_inversion.SIGN: _sign_matrix, limb_inversion.RESULT: _result}
    for function, body in once.items():  # so only their size matters
        variants = short_variants(partial(body, plan=plan))
        recipes.add(function, partial(best, recipes.processor, function, variants, "size"))
    recipes.short({fn.bare(limb_inversion.STEPS): _steps})
    recipes.long(
        {
            fn.bare(limb_inversion.EXACT_PAIR): partial(_exact_pair, plan=plan, unrolled=unrolled),
            fn.bare(limb_inversion.MODULAR_PAIR): partial(_modular_pair, plan=plan),
        }
    )


def _start(b: Builder, plan: LimbDivsteps) -> None:
    p, n = plan.field.prime, plan.words
    a = Element.of(b.operand("a", words_of(p)))

    def limb_of_a(index: int) -> Word:
        place, offset = divmod(LIMB_BITS * index - 1, WORD_BITS)
        low, high = a.word(place), a.word(place + 1) if offset > 1 else 0
        if not low and not high:
            return 0
        return b.compute(Op.AND, _DOUBLED_LIMB, joined(b, low, high, offset) if index else shifted(high, 1))

    def limbs_of(number: int) -> list[int]:
        return [2 * number >> LIMB_BITS * index & _DOUBLED_LIMB for index in range(n)]

    b.store("matrix", [ONES], MATRIX_ENTRIES)
    pairs = chain(zip(limbs_of(p), map(limb_of_a, range(n)), strict=True), ((0, x) for x in limbs_of(plan.scale)))
    b.store("state", chain.from_iterable(pairs))


def _steps(b: Builder) -> None:
    """A batch starts from minus the identity, so that its entries fit signed halves of a word."""
    f, g = (b.in_register(shifted(limb, -1)) for limb in b.operand("state", PAIR))
    zeta = b.variable(b.operand("matrix", MATRIX_ENTRIES + 1)[-1])
    rows = b.variable(0), b.variable(0)
    places = [Address(b.arguments["matrix"], WORD_BYTES * index) for index in range(len(rows))]
    with b.loop(BATCHES):
        b.phase("put the last batch's rows aside, and start anew; a row (u, v) is the word u + 2^16 v")
        for row, place in zip(rows, places, strict=True):
            b.write(row, place)
        b.emit_all(b.processor.constant(rows[0], ONES))
        b.assign(rows[1], shifted(rows[0], _HALF_BITS))
        with b.loop(BATCH_STEPS // _UNROLLED_STEPS):
            for _ in range(_UNROLLED_STEPS):
                _step(b, f, g, zeta, rows)
    b.phase("multiply the two batches' matrices")
    earlier = [*map(b.read, places)]
    b.store("matrix", [zeta], MATRIX_ENTRIES)
    columns = [*zip(*(_unpacked(b, row) for row in earlier), strict=True)]
    for index, row in enumerate(rows):
        u, v = _unpacked(b, row)
        for offset, (top, bottom) in enumerate(columns):
            b.processor.multiply_low(b, Op.ADD, entry := Value(), b.compute(Op.MUL, u, top), v, bottom)
            b.store("matrix", [b.compute(Op.SUB, 0, shifted(entry, 1))], len(columns) * index + offset)


def _step(b: Builder, f: Value, g: Value, zeta: Value, rows: Sequence[Value]) -> None:
    b.phase("if g is odd, add f to it; but if delta is positive too, subtract f and swap")
    odd = b.compute(Op.AND, g, 1)
    swap = b.compute(Op.AND, odd, shifted(zeta, 1 - WORD_BITS))
    factor = b.compute(Op.SUB, odd, shifted(swap, 1))
    for x, y in ((f, g), rows):
        b.processor.multiply_low(b, Op.ADD, y, y, x, factor)
        b.processor.multiply_low(b, Op.ADD, x, x, y, swap)
    b.update(zeta, Op.XOR, sign(factor))
    b.update(zeta, Op.SUB, 1)
    b.assign(g, Shifted(g, "asr", 1))
    b.assign(rows[0], Shifted(rows[0], "lsl", 1))


def _unpacked(b: Builder, row: Value) -> list[Value]:
    """A negative low half has borrowed from the high one, which rounding undoes."""
    on_top = b.in_register(shifted(row, _HALF_BITS)), b.compute(Op.ADD, row, 1 << _HALF_BITS - 1)
    return [b.in_register(Shifted(word, "asr", _HALF_BITS)) for word in on_top]


class _Rows:
    """Both rows of the matrix, as they go along a pair of numbers. Each sum is signed, and has two words."""

    def __init__(self, b: Builder) -> None:
        self._b, self.pair = b, b.variable(b.arguments["pair"])
        b.fetch(entries := b.operand("matrix", MATRIX_ENTRIES)[:])
        self._columns = entries[::2], entries[1::2]
        self.lows, self.highs = [Value(), Value()], [Value(), Value()]

    def add_products(self, factors: Sequence[Word], limb: Word, *, is_first: bool = False) -> None:
        for low, high, factor in zip(self.lows, self.highs, factors, strict=True):
            self._b.emit(isa.SMULL if is_first else isa.SMLAL, low, high, factor, self._b.in_register(limb))

    def add_limbs(self, index: int, *, together: bool, is_first: bool = False) -> None:
        """Loading them `together` is quicker, but takes another register."""
        limbs = [Value(location=Address(self.pair, _PAIR_BYTES * index + WORD_BYTES * at)) for at in range(PAIR)]
        self._b.fetch(limbs if together else [])
        for column, limb in zip(self._columns, limbs, strict=True):
            self.add_products(column, limb, is_first=is_first and limb is limbs[0])

    def carry(self, four: Value) -> None:
        self.lows = [Value(), Value()]
        self.add_products(self.highs, four, is_first=True)

    def store(self, index: int, *, is_top: bool = False) -> None:
        """A low word is four times a limb, and what is left at the end is the top limb itself."""
        for at, word in enumerate(self.highs if is_top else self.lows):
            self._b.write(shifted(word, 1 if is_top else -1), Address(self.pair, _PAIR_BYTES * index + WORD_BYTES * at))


def _exact_pair(b: Builder, plan: LimbDivsteps, unrolled: int) -> None:
    rows, four = _Rows(b), b.variable(4)

    def columns(count: int) -> None:
        for index in range(count):
            rows.carry(four)
            rows.add_limbs(index, together=True)
            rows.store(index - 1)
        b.update(rows.pair, Op.ADD, _PAIR_BYTES * count)

    b.phase("the lowest limbs, which the division drops")
    rows.add_limbs(0, together=True, is_first=True)
    b.update(rows.pair, Op.ADD, _PAIR_BYTES)
    b.phase("each further limb goes one place down")
    passes, rest = divmod(plan.words - 1, unrolled)
    if rest:
        columns(rest)
    if passes:
        with b.loop(passes):
            columns(unrolled)
    rows.store(-1, is_top=True)


def _modular_pair(b: Builder, plan: LimbDivsteps) -> None:
    p, rows = plan.field.prime, _Rows(b)
    b.phase("the multiples of p that clear the lowest limbs")
    rows.add_limbs(0, together=True, is_first=True)
    multiples = [b.variable(low_product(b, low, pow(-p, -1, 1 << LIMB_BITS))) for low in rows.lows]
    for index, digit in enumerate(_balanced(p, plan.words)):
        if index:
            b.phase(f"limb {index}, which goes one place down")
            rows.carry(b.in_register(4))
            rows.add_limbs(index, together=False)
        if digit:
            rows.add_products(multiples, digit & ONES)
        if index:
            rows.store(index - 1)
    rows.store(plan.words - 1, is_top=True)


def _balanced(number: int, count: int) -> list[int]:
    """Signed limbs are shorter, which leaves room in the sums. They also turn runs of ones into zeros."""
    half = 1 << LIMB_BITS - 1
    number += sum(half << LIMB_BITS * index for index in range(count))
    return [(number >> LIMB_BITS * index) % (2 * half) - half for index in range(count)]


def _sign_matrix(b: Builder, plan: LimbDivsteps) -> None:
    top = b.operand("state", PAIR * plan.words)[-PAIR]
    b.store("matrix", [b.compute(Op.OR, b.in_register(shifted(b.in_register(sign(top)), 1)), 2), 0, 0, 0])


def _result(b: Builder, plan: LimbDivsteps) -> None:
    p, limbs = plan.field.prime, b.operand("pair", PAIR * plan.words)[::PAIR]

    def word(index: int) -> Value:
        place, offset = divmod(WORD_BITS * index, LIMB_BITS)
        low, *above = limbs[place:]
        assert isinstance(low, Value)
        if not above:
            return b.in_register(Shifted(low, "asr", offset + 1))
        return b.compute(Op.ADD, b.in_register(shifted(low, -1 - offset)), shifted(above[0], LIMB_BITS - 1 - offset))

    n = words_of(p)
    total = Chain(b).add(map(word, range(n)), masked(b, p, n, b.in_register(sign(limbs[-1]))))
    b.store("r", chain(total, [0] * (plan.field.words - n)))
