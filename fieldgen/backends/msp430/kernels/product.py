"""Integer products and squares: Comba's columns, under any number of levels of Karatsuba."""

from collections.abc import Sequence

from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.isa import Location, Register, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number, held_in_registers
from fieldgen.plan.interval import Interval

_BESIDE_A_DIFFERENCE = 4  # registers


def product_terms(b: Builder, x: Number, y: Number) -> Terms:
    terms = Terms(b.chip.limb_words)
    return terms.add_square(x) if x is y else terms.add_product(x, y)


def multiply(b: Builder, out: Sequence[Word], x: Number, y: Number, levels: int, title: str = "product") -> None:
    """out = x * y, which is a square if they are one object."""
    if levels:
        _karatsuba(b, out, x, y, levels, title)
    else:
        Columns(b, product_terms(b, x, y), title).store(out)


def _karatsuba(b: Builder, out: Sequence[Word], x: Number, y: Number, levels: int, title: str) -> None:
    """The subtractive form, refined: x * y = (1 + W)(L + W * H) - W * (x0 - x1)(y0 - y1), for W a half's weight."""
    limb = b.chip.limb_words
    half = len(out) // (4 * limb) * limb
    upper = len(out) // 2 - half
    if half < 2 * limb:
        raise Unsuitable("too short for Karatsuba")
    x_low, x_high = x.part(0, half), x.above(half)
    y_low, y_high = (x_low, x_high) if x is y else (y.part(0, half), y.above(half))

    # L + W * H goes to out[:half] and out[2 * half:].
    multiply(b, out[: 2 * half], x_low, y_low, levels - 1, f"{title}: low")
    low_top, high = Number.of(out[half : 2 * half]), out[2 * half :]
    if levels == 1:
        Columns(b, product_terms(b, x_high, y_high).add(low_top), f"{title}: high").store(high)
    else:
        multiply(b, high, x_high, y_high, levels - 1, f"{title}: high")
        b.ripple(low_top.padded(len(high)), high)

    with b.scope():
        x_difference, x_negative = _absolute_difference(b, x_low, x_high, upper, f"{title}: |x0 - x1|")
        y_difference, same_sign = x_difference, None
        if x is not y:
            (x_sign,) = b.spill("sign", [x_negative])
            y_difference, y_negative = _absolute_difference(b, y_low, y_high, upper, f"{title}: |y0 - y1|")
            (same_sign,) = b.spill("subtract", [b.inverted(b.xor(y_negative, x_sign))])
        middle = b.scratch("middle", 2 * upper)
        multiply(b, middle, x_difference, y_difference, levels - 1, f"{title}: middle")

        partial = Number.of([*out[:half], *high])
        terms = Terms(limb).add(partial.part(0, len(middle))).add(partial.above(half))
        columns = Columns(b, terms, f"{title}: recombine")
        if same_sign is None:
            terms.add(Number.of(middle), sign=-1)
            columns.store(out[half : half + len(middle)])
        else:
            _add_or_subtract(b, columns, middle, same_sign, out[half:])
        columns.add_to(out[half + len(middle) :])


def _add_or_subtract(b: Builder, columns: Columns, middle: list[Word], subtract: Word, out: Sequence[Word]) -> None:
    """Under the mask, -m is ~m + 1 - 2^length."""
    terms, block = columns.terms, b.tuning.block
    terms.add(Number.of([b.masked(1, subtract)], Interval(0, 1)))
    for start in range(0, len(middle), block):
        words = middle[start : start + block]
        terms.add_first(Number.of([b.xor(word, subtract) for word in words]), start)
        b.copy(columns.take(len(words)), out[start : start + len(words)])
    terms.add(Number.of([b.masked(1, subtract)], Interval(0, 1)), len(middle), -1)


def _absolute_difference(b: Builder, x: Number, y: Number, length: int, title: str) -> tuple[Number, Register]:
    """|x - y| on the stack, and a mask that is set if x < y."""
    out = b.scratch("difference", length)
    words: list[Location] = held_in_registers(out, len(b.registers) - _BESIDE_A_DIFFERENCE)
    columns = Columns(b, Terms(b.chip.limb_words).add(x).add(y, sign=-1), title)
    columns.store(words)
    negative = b.load(*columns.take(1))
    b.negate_if(negative, words)
    b.copy(words, out)
    return Number.of(out, Interval(0, max(x.values.high, y.values.high))), negative
