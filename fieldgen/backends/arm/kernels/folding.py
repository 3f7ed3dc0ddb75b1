"""Arithmetic modulo 2^k - c, where what lies above bit k is multiplied by c and added in at the bottom."""

from collections.abc import Iterable, Iterator, Sequence

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.kernels.elements import element
from fieldgen.backends.arm.kernels.montgomery import masked
from fieldgen.backends.arm.kernels.numbers import Chain, Term, column_sums, factor, largest, words_of
from fieldgen.backends.arm.values import Value, Word
from fieldgen.machine.load_store import ONES, WORD_BITS, Shifted
from fieldgen.plan.digits import recode
from fieldgen.plan.representation import Folding

Sum = list[list[Term]]  # by column


def reduced(b: Builder, t: Iterable[Word], field: Folding, *, top_first: bool) -> Iterable[Word]:
    words, n = list(t), field.words
    high = field.capacity - 1 + (field.wide.high >> WORD_BITS * n) * field.fold_factor
    b.phase(f"add {field.fold_factor:#x} times the upper half to the lower")
    return _folded(b, _plus_multiple(words[:n], words[n:], field.fold_factor), high, field, top_first)


def add(b: Builder, field: Folding, *, top_first: bool) -> None:
    columns: Sum = [[x, y] for x, y in zip(element(b, "a", field), element(b, "b", field), strict=True)]
    b.store("r", _folded(b, columns, 2 * (field.bound - 1), field, top_first))


def subtract(b: Builder, field: Folding, *, negates: bool) -> None:
    """A borrow is worth -c. With a spare bit, the difference is cut at bit k and p is added, so one pass will do."""
    n, k, chain = field.words, field.k, Chain(b)
    x, y = ([0] * n, element(b, "a", field)) if negates else (element(b, "a", field), element(b, "b", field))
    if field.bound == 1 << k:
        words = list(chain.subtract(x, y))
        for count in (n, words_of(2 * field.c)):  # a second borrow leaves too much for a third
            assert chain.carry
            mask, chain = b.borrow_mask(chain.carry, b.held(words[-1])), Chain(b)
            words[:count] = chain.subtract(words[:count], masked(b, field.c, min(count, n), mask))
        b.store("r", words)
        return
    if field.bound < field.capacity:
        x = [*x[:-1], b.add(x[-1], 2 << k % WORD_BITS)[0]]
    words = list(chain.subtract(x, y))
    words += [b.bit(chain.carry)] if chain.carry and field.bound == field.capacity else []
    (overflow,) = _bits_from(b, words, k, 3)
    times, top = b.compute(isa.RSB, overflow, 3, 3), words[n - 1]
    top = b.compute(isa.ORR, top if field.bound == field.capacity else _low_bits(b, top, k), 1 << k % WORD_BITS)
    excess = list(column_sums(b, _plus_multiple([], [times], field.c), words_of(3 * field.c)))
    b.store("r", Chain(b).subtract([*words[: n - 1], top], [*excess, *[0] * n][:n]))


def scale(b: Builder, field: Folding) -> None:
    k = factor(b, b.arguments["k"])
    columns: Sum = [[(word, k)] for word in element(b, "a", field)]
    b.store("r", _folded(b, columns, (field.bound - 1) * ONES, field, top_first=False))


def _plus_multiple(low: Sequence[Word], high: Sequence[Word], times: int) -> Sum:
    digits = recode(times, WORD_BITS, 1)
    columns: Sum = [[*low[index : index + 1]] for index in range(max(len(low), len(high) + digits[-1].position))]
    for position, digit in digits:
        for index, word in enumerate(high, position):
            columns[index].append(word if digit == 1 else (word, digit))
    return columns


def _folded(b: Builder, columns: Sum, high: int, field: Folding, top_first: bool) -> Iterable[Word]:
    """`high` is the most that the sum can be."""
    if top_first and _folds_in_one_pass(columns, field):
        return _top_first(b, columns, field)
    words, k, n = list(column_sums(b, columns, words_of(high))), field.k, field.words
    while high >= field.bound:
        b.phase(f"fold what lies above bit {k}")
        overflow = _bits_from(b, words, k, high >> k)
        if field.bound == 1 << k and (after := high - (1 << k) + field.c) < field.bound:
            # With an overflow, so little is left below it that no carry goes far.
            changed = words_of(after)
            return [*column_sums(b, _plus_multiple(words[:changed], overflow, field.c), changed), *words[changed:n]]
        high = (1 << k) - 1 + (high >> k) * field.c
        kept = [*words[: n - 1], _low_bits(b, words[n - 1], k)]
        words = list(column_sums(b, _plus_multiple(kept, overflow, field.c), words_of(high)))
    return words


def _folds_in_one_pass(columns: Sum, field: Folding) -> bool:
    if len(columns) != field.words or field.words < 2 or field.k % WORD_BITS == 0 or field.c > ONES:
        return False
    *rest, top = (sum(map(largest, terms)) << WORD_BITS * index for index, terms in enumerate(columns))
    overflow = top >> field.k
    return overflow <= ONES and sum(rest) + overflow * field.c + (1 << field.k) <= field.bound


def _top_first(b: Builder, columns: Sum, field: Folding) -> Iterator[Word]:
    """The top column is summed before the others, so that its overflow is known when the pass begins."""
    most, bits = sum(map(largest, columns[-1])), field.k % WORD_BITS
    top = list(column_sums(b, columns[-1:], words_of(most)))
    (overflow,) = _bits_from(b, top, bits, most >> bits)
    first: Term = overflow if field.c == 1 else (overflow, field.c)
    if len(columns[0]) == 2 and isinstance(columns[0][1], tuple) and largest(first) <= ONES:
        (first,) = column_sums(b, [[first]], 1)  # the column's own product has room for a word, but not for another
    return column_sums(b, [[*columns[0], first], *columns[1:-1], [_low_bits(b, top[0], bits)]], field.words)


def _low_bits(b: Builder, word: Word, bits: int) -> Word:
    mask = (1 << bits % WORD_BITS) - 1
    return b.compute(isa.AND, word, mask, mask) if mask else word


def _bits_from(b: Builder, words: Sequence[Word], start: int, most: int) -> list[Word]:
    """The number from that bit up, which is `most` at most."""
    first, amount = divmod(start, WORD_BITS)
    found = list(words[first : first + words_of(most)])
    for index, word in enumerate(found):
        if amount:
            word = b.held(Shifted(b.held(word), "lsr", amount))
            for above in words[first + index + 1 : first + index + 2]:
                word = b.compute(isa.ADD, word, Shifted(b.held(above), "lsl", WORD_BITS - amount))
        if isinstance(word, Value):
            word.high = min(most >> WORD_BITS * index, word.high)
        found[index] = word
    return found
