"""Arithmetic modulo 2^k - c, where what lies above bit k is multiplied by c and added in at the bottom."""

from collections.abc import Iterator, Sequence

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.montgomery import masked
from fieldgen.codegen.kernels.numbers import Chain, Term, column_sums, factor, joined, largest
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Element, Value, Word, certified, certify, require_below, words_of
from fieldgen.interface.certificates import FLAG
from fieldgen.machine.load_store import ONES, WORD_BITS
from fieldgen.plan.digits import recode
from fieldgen.plan.representation import Folding

Sum = list[list[Term]]  # by column


def reduced(b: Builder, t: Element, *, field: Folding, top_first: bool) -> Element:
    words, n = list(t), field.words
    high = field.capacity - 1 + (t.bound - 1 >> WORD_BITS * n) * field.fold_factor
    b.phase(f"add {field.fold_factor:#x} times the upper half to the lower")
    return _folded(b, _plus_multiple(words[:n], words[n:], field.fold_factor), high, field, top_first)


def add(b: Builder, x: Element, y: Element, *, field: Folding, top_first: bool) -> Element:
    columns: Sum = [[*pair] for pair in zip(x, y, strict=True)]
    return _folded(b, columns, x.bound + y.bound - 2, field, top_first)


def subtract(b: Builder, x: Element, y: Element, *, field: Folding) -> Element:
    """A borrow is worth -c. With a spare bit, the difference is cut at bit k and p is added, so one pass will do."""
    require_below(field.bound, x, y)
    n, k, chain = field.words, field.k, Chain(b)
    if field.bound == 1 << k:
        words = list(chain.subtract(x, y))
        for count in (n, words_of(2 * field.c)):  # a second borrow leaves too much for a third
            mask, chain = chain.borrow_mask(words[-1]), Chain(b)
            words[:count] = chain.subtract(words[:count], masked(b, field.c, min(count, n), mask))
        return Element.of(words, field.bound)
    is_full = field.bound == field.capacity
    words = list(chain.subtract(x if is_full else [*x[:-1], b.compute(Op.ADD, x[-1], 2 << k % WORD_BITS)], y))
    if is_full:
        words.append(b.bit(chain.carry) if chain.carry else 1)
    (overflow,) = _bits_from(b, words, k, 3)
    times, top = b.compute(Op.SUB, 3, overflow, 3), words[n - 1]
    top = b.compute(Op.OR, top if is_full else _low_bits(b, top, k), 1 << k % WORD_BITS)
    excess = list(column_sums(b, _plus_multiple([], [times], field.c), words_of(3 * field.c)))
    return Element.streamed(Chain(b).subtract([*words[: n - 1], top], [*excess, *[0] * n][:n]), n, field.bound)


def scale(b: Builder, a: Element, k: Word, *, field: Folding) -> Element:
    second = factor(b, k)
    return _folded(b, [[(word, second)] for word in a], (a.bound - 1) * largest(k), field, top_first=False)


def scale_and_add(b: Builder, x: Element, y: Element, k: Word, *, field: Folding, top_first: bool) -> Element:
    second = factor(b, k)
    columns: Sum = [[addend, (word, second)] for word, addend in zip(x, y, strict=True)]
    return _folded(b, columns, (x.bound - 1) * largest(k) + y.bound - 1, field, top_first)


def _plus_multiple(low: Sequence[Word], high: Sequence[Word], times: int) -> Sum:
    digits = recode(times, WORD_BITS, 1)
    columns: Sum = [[*low[index : index + 1]] for index in range(max(len(low), len(high) + digits[-1].position))]
    for position, digit in digits:
        for index, word in enumerate(high, position):
            columns[index].append(word if digit == 1 else (word, digit))
    return columns


def _folded(b: Builder, columns: Sum, high: int, field: Folding, top_first: bool) -> Element:
    """`high` is the most that the sum can be."""
    k, n = field.k, field.words
    if top_first and _folds_in_one_pass(columns, field):
        return Element.streamed(_top_first(b, columns, field), n, field.bound)
    words = list(certified(column_sums(b, columns, words_of(high)), high))
    while high >= field.bound:
        b.phase(f"fold what lies above bit {k}")
        overflow = _bits_from(b, words, k, high >> k)
        if field.bound == 1 << k and (after := high - (1 << k) + field.c) < field.bound:
            # With an overflow, so little is left below it that no carry goes far.
            certify(overflow[0], FLAG)
            changed = words_of(after)
            low = column_sums(b, _plus_multiple(words[:changed], overflow, field.c), changed)
            return Element.of([*low, *words[changed:n]], field.bound)
        high = (1 << k) - 1 + (high >> k) * field.c
        kept = [*words[: n - 1], _low_bits(b, words[n - 1], k)]
        words = list(certified(column_sums(b, _plus_multiple(kept, overflow, field.c), words_of(high)), high))
    return Element.of(words, high + 1).resized(n)


def _folds_in_one_pass(columns: Sum, field: Folding) -> bool:
    if len(columns) != field.words or field.words < 2 or field.k % WORD_BITS == 0 or field.c > ONES:
        return False
    *rest, top = (sum(map(largest, terms)) << WORD_BITS * index for index, terms in enumerate(columns))
    overflow = top >> field.k
    return 0 < overflow <= ONES and sum(rest) + overflow * field.c + (1 << field.k) <= field.bound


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
    return b.compute(Op.AND, word, mask, mask) if mask else word


def _bits_from(b: Builder, words: Sequence[Word], start: int, most: int) -> list[Word]:
    """The number from that bit up, which is `most` at most."""
    first, amount = divmod(start, WORD_BITS)
    found, above = list(words[first : first + words_of(most)]), [*words[first + 1 :], 0]
    for index, word in enumerate(found):
        if amount:
            word = found[index] = joined(b, word, above[index], amount, Op.ADD)
        if isinstance(word, Value):
            word.high = min(most >> WORD_BITS * index, word.high)
    return found
