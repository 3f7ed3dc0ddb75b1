"""Products of two words by shifts and masks: of integers where there is no multiplier, and of polynomials."""

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import REGISTERS, WORD_BITS, Immediate, Register, Symbol
from fieldgen.backends.msp430.kernels.words import times_constant
from fieldgen.backends.msp430.passes.frame import save_and_restore
from fieldgen.backends.msp430.routine import Routine
from fieldgen.plan.looped import CARRYLESS_PRODUCT, WORD_PRODUCT

HIGH, LOW = REGISTERS[4:6]  # the factors on the way in, and the product on the way out
FACTOR, _MASK = REGISTERS[6:8]  # a product of polynomials takes its second factor in FACTOR, not in LOW
_MOST_INLINE_STEPS = 14  # of four bytes each


def word_product(b: Builder, x: Source, y: Source) -> list[Register]:
    """Low word first. The next product overwrites both."""
    for constant, word in ((x, y), (y, x)):
        if isinstance(constant, Immediate) and 0 < _steps(constant.value) <= _MOST_INLINE_STEPS:
            return times_constant(b, constant.value, [word, 0])
    b.reserve(HIGH, LOW)
    b.copy([x, y], [HIGH, LOW])
    b.emit(isa.CALL, Symbol(WORD_PRODUCT.name))
    return [LOW, HIGH]


def _steps(constant: int) -> int:
    return constant.bit_length() + constant.bit_count() - 2


def carryless_product(b: Builder) -> tuple[Register, Register]:
    """Of what is in HIGH and FACTOR. Low word first; the next product overwrites both."""
    b.reserve(HIGH, LOW, FACTOR, _MASK)
    b.emit(isa.CALL, Symbol(CARRYLESS_PRODUCT.name))
    return LOW, HIGH


def _integer_routine(chip: Chip) -> Routine:
    """Five cycles a bit. The second factor is inverted, since SUBC turns a clear carry into a mask of ones."""
    factor, term = REGISTERS[15:13:-1]
    save, restore = save_and_restore(chip, [factor, term])
    b = Builder(chip, WORD_PRODUCT)
    b.copy([HIGH], [factor])
    b.emit(isa.XOR, -1, LOW)
    b.emit(isa.AND, 0, HIGH)  # which clears the carry too
    b.emit(isa.RRC, None, LOW)
    for bit in range(WORD_BITS):
        b.phase(f"bit {bit}")
        b.emit(isa.SUBC, term, term)
        b.emit(isa.AND, factor, term)
        b.emit(isa.ADD, term, HIGH)
        b.emit(isa.RRC, None, HIGH)
        b.emit(isa.RRC, None, LOW)
    return Routine(WORD_PRODUCT, "shift and add", [*save, *b.code, *restore, isa.ret(far=chip.abi.is_large)])


def _carryless_routine(chip: Chip) -> Routine:
    """The product pushes the first factor out of HIGH. That is inverted, for the same reason."""
    b = Builder(chip, CARRYLESS_PRODUCT)
    b.emit(isa.XOR, -1, HIGH)
    for bit in reversed(range(WORD_BITS)):
        is_first = bit == WORD_BITS - 1  # then there is no product yet, so the term can go straight to LOW
        term = LOW if is_first else _MASK
        b.phase(f"bit {bit}")
        b.double([HIGH] if is_first else [LOW, HIGH])
        b.emit(isa.SUBC, term, term)
        b.emit(isa.AND, FACTOR, term)
        if not is_first:
            b.emit(isa.XOR, term, LOW)
    return Routine(CARRYLESS_PRODUCT, "shifts and masks", [*b.code, isa.ret(far=chip.abi.is_large)])


ROUTINES = {WORD_PRODUCT.name: _integer_routine, CARRYLESS_PRODUCT.name: _carryless_routine}
