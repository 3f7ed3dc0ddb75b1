"""Square roots: one power where p = 3 modulo 4, and otherwise Tonelli-Shanks with a fixed sequence of steps."""

from itertools import count
from math import isqrt

import gmpy2

from fieldgen.interface import functions as fn
from fieldgen.plan.conversions import plain_value
from fieldgen.plan.powers import Power, Slots, raise_to, square_repeatedly
from fieldgen.plan.program import Constant, Local, Program, Variable
from fieldgen.plan.representation import Representation


def square_root(field: Representation, power: Power = raise_to) -> Program:
    p = field.prime
    twos = int(gmpy2.bit_scan1(p - 1))
    method = "a^((p + 1)/4)" if twos == 1 else f"Tonelli-Shanks for 2^{twos} dividing p - 1"
    program = Program(fn.SQRT, method)
    r, a = program.parameters
    slots = Slots(program, field.words)
    root = (
        power(program, slots, a, (p + 1) // 4) if twos == 1 else _tonelli_shanks(program, slots, field, a, twos, power)
    )

    other = slots.take("other")
    plain_value(program, field, other, root)
    odd = program.evaluate("flag", fn.LOW_BIT, other)
    program.call(fn.NEG, other, root)
    program.call(fn.CMOV, root, other, odd)
    program.call(fn.SQR, other, root)
    found = program.evaluate("flag", fn.EQUAL, other, a)
    program.result = program.evaluate("flag", fn.ROOT_RESULT, r, root, found)
    return program


def _tonelli_shanks(
    program: Program, slots: Slots, field: Representation, a: Variable, twos: int, power: Power
) -> Local:
    """Keeps root^2 = a * error, and clears the bits of the error's logarithm in the group of order 2^twos.

    Testing a bit takes up to `twos` squarings. Squaring once per block of bits, into a probe of small order,
    brings the total down from twos^2 / 2 to about twos^1.5.
    """
    p = field.prime
    odd_part = p - 1 >> twos
    non_square = next(z for z in count(2) if gmpy2.legendre(z, p) < 0)

    def root_of_unity(log_order: int) -> Constant:
        return Constant(f"root_of_unity_{log_order}", field.stored(pow(non_square, odd_part << twos - log_order, p)))

    error = power(program, slots, a, odd_part // 2)
    root, test = slots.take("root"), slots.take("test")
    program.call(fn.MUL, root, error, a)
    program.call(fn.MUL, error, error, root)
    if twos == 2:
        wrong = program.evaluate("flag", fn.EQUAL, error, root_of_unity(1))
        program.call(fn.MUL, test, root, root_of_unity(2))
        program.call(fn.CMOV, root, test, wrong)
        slots.give_back(error, test)
        return root

    fix, fixes, probe, probe_fix = map(slots.take, ("fix", "fixes", "probe", "probe_fix"))

    def clear_block(bits: int, bits_after: int | Variable) -> None:
        program.call(fn.COPY, probe, error)
        square_repeatedly(program, probe, bits_after)
        program.call(fn.COPY, probe_fix, root_of_unity(bits))
        program.call(fn.ONE, fixes)
        with program.loop("bit", bits) as bits_left:
            program.call(fn.COPY, test, probe)
            square_repeatedly(program, test, bits_left)
            wrong = program.evaluate("flag", fn.EQUAL, test, root_of_unity(1))
            for product, factor in ((fixes, fix), (probe, probe_fix)):
                program.call(fn.MUL, test, product, factor)
                program.call(fn.CMOV, product, test, wrong)
                program.call(fn.SQR, factor, factor)
        program.call(fn.MUL, root, root, fixes)
        program.call(fn.SQR, fixes, fixes)
        program.call(fn.MUL, error, error, fixes)

    block = max(isqrt(twos), min(twos - 1, 8))
    blocks, spare_bits = divmod(twos - 1, block)
    program.call(fn.COPY, fix, root_of_unity(twos))
    if spare_bits:
        clear_block(spare_bits, blocks * block)
    with program.loop("block", blocks, stride=block) as bits_after:
        clear_block(block, bits_after)
    slots.give_back(error, test, fix, fixes, probe, probe_fix)
    return root
