"""Arithmetic in Montgomery's form, and the corrections that keep a number below a modulus."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, starmap

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder, Operand
from fieldgen.backends.arm.kernels.elements import element
from fieldgen.backends.arm.kernels.numbers import Chain, Columns, Term, add_row, constant, low_product, multiply_add
from fieldgen.backends.arm.values import Value, Word
from fieldgen.machine.load_store import ONES, WORD_BITS, Shifted
from fieldgen.plan.digits import Digits, recode
from fieldgen.plan.representation import Montgomery, Representation


def masked(b: Builder, number: int, count: int, mask: Value) -> Iterator[Operand]:
    """The words of a constant if the mask is all ones, and otherwise zeros."""
    for word in constant(number, count):
        assert isinstance(word, int)
        ones = word.bit_count()
        if word in (0, ONES):
            yield mask if word else 0
        elif word in (ONES >> WORD_BITS - ones, ONES << WORD_BITS - ones & ONES):
            yield Shifted(mask, "lsr" if word & 1 else "lsl", WORD_BITS - ones)
        else:
            yield b.compute(isa.AND, mask, word)


def difference(b: Builder, chain: Chain, xs: Iterable[Word], ys: Iterable[Word], modulus: int) -> Iterator[Word]:
    """Goes on with a chain, and adds the modulus if that ends in a borrow."""
    words = list(chain.subtract(xs, ys))
    assert chain.carry
    return Chain(b).add(words, masked(b, modulus, len(words), b.borrow_mask(chain.carry, b.held(words[-1]))))


def corrected(b: Builder, words: Sequence[Word], top: Word, modulus: int) -> Iterator[Word]:
    """Subtracts the modulus from a number, unless that is less. `top` is one more word of it."""
    b.phase("subtract the modulus, and add it back after a borrow")
    chain, subtrahend = Chain(b), constant(modulus, len(words))
    if top == 0:
        return difference(b, chain, words, subtrahend, modulus)
    *rest, mask = chain.subtract([*words, top], [*subtrahend, 0])
    return Chain(b).add(rest, masked(b, modulus, len(words), b.held(mask)))


def _corrected_sum(b: Builder, chain: Chain, xs: Iterable[Word], ys: Iterable[Word], modulus: int) -> Iterator[Word]:
    """For a sum below twice the modulus."""
    words = list(chain.add(xs, ys))
    overflows = chain.carry and 2 * modulus >> WORD_BITS * len(words)
    return corrected(b, words, b.bit(chain.carry) if chain.carry and overflows else 0, modulus)


def add(b: Builder, field: Montgomery) -> None:
    b.store("r", _corrected_sum(b, Chain(b), element(b, "a", field), element(b, "b", field), field.bound))


def subtract(b: Builder, field: Montgomery) -> None:
    b.store("r", difference(b, Chain(b), element(b, "a", field), element(b, "b", field), field.bound))


def negate(b: Builder, field: Montgomery) -> None:
    b.store("r", difference(b, Chain(b), [0] * field.words, element(b, "a", field), field.bound))


def wide_sum(b: Builder, field: Montgomery, *, subtracts: bool) -> None:
    """Modulo p R, so only the upper half is corrected."""
    n, chain = field.words, Chain(b)
    x, y = (b.operand(name, 2 * n) for name in "ab")
    b.store("t", (chain.subtract if subtracts else chain.add)(x[:n], y[:n]))
    b.store("t", (difference if subtracts else _corrected_sum)(b, chain, x[n:], y[n:], field.prime), n)


def half(b: Builder, field: Representation) -> None:
    """Adds p to an odd value, and shifts the sum as it comes."""
    a, chain = element(b, "a", field), Chain(b)
    is_odd, _ = b.subtract(0, b.compute(isa.AND, a[0], 1))

    def words() -> Iterator[Word]:
        yield from chain.add(a, masked(b, field.prime, field.words, is_odd))
        assert chain.carry
        yield b.bit(chain.carry) if field.bound + field.prime > field.capacity else 0

    def shifted(low: Word, high: Word) -> Word:
        rest = b.held(Shifted(low, "lsr", 1))
        return b.compute(isa.ORR, rest, Shifted(high, "lsl", WORD_BITS - 1)) if high != 0 else rest

    b.store("r", starmap(shifted, pairwise(words())))


def canonical(b: Builder, field: Representation) -> None:
    words: Iterable[Word] = element(b, "a", field)
    for _ in range((field.bound - 1) // field.prime):
        words = corrected(b, list(words), 0, field.prime)
    b.store("r", words)


def reduced_in_blocks(b: Builder, t: Iterable[Word], field: Montgomery, width: int) -> Iterator[Word]:
    """Finds `width` words of the quotient, and keeps them in registers while the rest of p passes by."""
    words, n, p = list(t), field.words, constant(field.prime, field.words)
    low = words[:n]
    for start in range(0, n, width):
        count = min(width, n - start)
        b.phase(f"words {start} to {start + count - 1} of the quotient, times p")
        window, quotient, rest = low[:count], [], []
        for _ in range(count):
            quotient.append(low_product(b, window[0], field.quotient_factor(1)))
            _, *window = _row_of_constants(b, window, p[:count], quotient[-1])
        for digit, word in zip(p[count:], low[count:], strict=True):
            word, *window = add_row(b, window, quotient, digit, word)
            rest.append(word)
        low = rest + window
    b.phase("add the upper half")
    if field.loose:
        return Chain(b).add(low, words[n:])
    return _corrected_sum(b, Chain(b), low, words[n:], field.prime)


def _row_of_constants(b: Builder, window: Sequence[Word], digits: Sequence[Word], word: Word) -> list[Word]:
    """As `add_row`, but the constants are the second factors, which need no marking."""
    words: list[Word] = [0]
    for old, digit in zip(window, digits, strict=True):
        words[-1:] = multiply_add(b, word, digit, old, words[-1])
    return words


def sparse_digits(field: Montgomery) -> Digits:
    """If p ends in a word of ones, a word of the quotient cancels itself, and only those of p + 1 are left."""
    return recode(field.prime + (field.quotient_factor(1) == 1), WORD_BITS, 1)


def reduced_by_columns(b: Builder, t: Iterable[Word], field: Montgomery) -> Iterator[Word]:
    """For a p with few words that are not zero. It takes each word of t only when its column comes."""
    n, digits, total = field.words, sparse_digits(field), Columns(b)
    quotient: list[Word] = []
    result: list[Word] = []
    for index, word in enumerate(t):
        pairs = [(quotient[index - at], digit) for at, digit in digits if at and 0 <= index - at < n]
        terms: list[Term] = [word, *(q if digit == 1 else (q, digit) for q, digit in pairs)]
        word = total.next(terms, is_last=field.loose and index == 2 * n - 1)
        if index >= n:
            result.append(word)
            continue
        quotient.append(low_product(b, word, field.quotient_factor(1)))
        if digits[0].position == 0:
            total.carries.append(multiply_add(b, quotient[-1], digits[0].value, word)[1])
    return iter(result) if field.loose else corrected(b, result, total.next((), is_last=True), field.prime)
