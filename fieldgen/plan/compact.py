"""The functions of a compact field that need more than one call of a shared loop with the field's descriptor."""

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Status
from fieldgen.plan import looped
from fieldgen.plan.chains import addition_chain
from fieldgen.plan.conversions import negation_by_subtraction, radix_squared, small_product
from fieldgen.plan.layout import Layout
from fieldgen.plan.powers import Slots, raise_to
from fieldgen.plan.program import Constant, Local, Program, Variable
from fieldgen.plan.representation import LoopedMontgomery, PseudoMersenne, Representation

_LONGEST_CHAIN = 20  # steps, of about 20 bytes each


def descriptor(field: Layout) -> Constant:
    """An element's length in words, followed by the constants that the reduction needs."""
    rest, rest_words = 0, 0
    if isinstance(field, PseudoMersenne):
        rest, rest_words = field.c, 1
    elif isinstance(field, LoopedMontgomery):
        rest = field.quotient_factor(1) | field.prime << field.word_bits
        rest_words = 1 + field.words + looped.MODULUS_PADDING_WORDS
    return Constant("field", field.words | rest << field.word_bits, 1 + rest_words)


def short_power(
    field: Layout, program: Program, slots: Slots, a: Variable, exponent: int, doubling: Function | None = None
) -> Local:
    """An addition chain if it is short, and otherwise a loop over the exponent's bits, which are public.

    `doubling` doubles an integer in place and returns the carry, where the shared loops do not.
    """
    if len(addition_chain(exponent)) <= _LONGEST_CHAIN:
        return raise_to(program, slots, a, exponent)
    power, bits, below_top = slots.take("power"), slots.take("bits"), exponent.bit_length() - 1
    left_aligned = (exponent << field.words * field.word_bits - below_top) % field.capacity
    program.call(fn.COPY, bits, Constant("exponent", left_aligned))
    program.call(fn.COPY, power, a)
    with program.loop("block", below_top):
        program.call(fn.SQR, power, power)
        arguments = (bits,) if doubling else (bits, bits, bits, descriptor(field))
        with program.loop("bit", program.evaluate("flag", doubling or looped.ADD, *arguments)):
            program.call(fn.MUL, power, power, a)
    slots.give_back(bits)
    return power


def basics(field: Layout) -> list[Program]:
    """Constants and byte strings, for a field whose stored values are always fully reduced."""
    described, unused = descriptor(field), field.words * field.word_bits // 8 - field.byte_length
    montgomery = isinstance(field, Representation)

    zero, one = Program(fn.ZERO, ""), Program(fn.ONE, "")
    zero.call(looped.SET, *zero.parameters, 0, described)
    if montgomery:
        one.call(looped.COPY, *one.parameters, Constant("stored_one", field.stored(1)), described)
    else:
        one.call(looped.SET, *one.parameters, 1, described)

    decode = Program(fn.DECODE if montgomery else fn.FROM_BYTES, "", result=Status.OK)
    r, source = decode.parameters
    decode.call(fn.ZERO, r)
    decode.call(looped.REVERSE, r, source, unused, described)
    if field.order < field.capacity:
        decode.result = decode.evaluate("status", looped.CHECK, r, Constant("order", field.order), described)

    encode = Program(fn.ENCODE if montgomery else fn.TO_BYTES, "")
    encode.call(looped.REVERSE, *encode.parameters, unused, described)
    return [zero, one, decode, encode]


def montgomery_programs(field: LoopedMontgomery) -> list[Program]:
    modulus = descriptor(field)
    add, sub, reduce, inv = (Program(each, "") for each in (fn.ADD, fn.SUB, fn.REDUCE, fn.INV))
    for program, first in ((add, looped.ADD), (reduce, looped.MONTGOMERY)):
        top = program.evaluate("top", first, *program.parameters, modulus)
        program.call(looped.CORRECT, program.parameters[0], top, modulus)
    borrow = sub.evaluate("borrow", looped.SUB, *sub.parameters, modulus)
    sub.call(looped.RESTORE, sub.parameters[0], 0, borrow, modulus)

    r, a = inv.parameters
    inv.call(looped.CORRECT, r, inv.evaluate("top", looped.INVERT, r, a, modulus), modulus)
    for _ in range(2):  # 1/(xR) is short of R/x by two factors R
        inv.call(fn.MUL, r, r, radix_squared(field))
    return [add, sub, negation_by_subtraction(field), reduce, small_product(field, looped.SET, modulus), inv]
