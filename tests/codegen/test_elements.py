"""Kernels hand their results to one another without going through memory."""

from functools import partial
from itertools import product
from random import Random

import pytest

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import CORTEX_M4
from fieldgen.backends.arm.selection import Arm
from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels import elements, folding, montgomery, numbers
from fieldgen.codegen.kernels.binary import holes, linear
from fieldgen.codegen.kernels.numbers import Chain
from fieldgen.codegen.operands import through_memory
from fieldgen.codegen.search import Variant, best
from fieldgen.codegen.values import Element
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.representation import Montgomery, PseudoMersenne
from fieldgen.reference import polynomials
from tests.codegen.processors import PROCESSORS, Runner

FOLDED, DENSE = PseudoMersenne(2**127 - 1, WORD_BITS), Montgomery(0xB5D3F1A7C9E24681357B9E15, WORD_BITS)
CURVE25519, BINARY = PseudoMersenne(2**255 - 19, WORD_BITS), Polynomials((71, 6, 0), WORD_BITS)
THREE_OPERANDS = Function("fused", {"r": Kind.OUT, "a": Kind.IN, "b": Kind.IN, "c": Kind.IN}, "")
TWO_RESULTS = Function("pair", {"r": Kind.OUT, "s": Kind.OUT, "a": Kind.IN, "b": Kind.IN}, "")
each_processor = pytest.mark.parametrize("processor", PROCESSORS.values(), ids=PROCESSORS)


def compiled(processor, function, field, kernel):
    return best(processor, function, [Variant("", partial(through_memory, kernel, field))])


def operands(field, count):
    random = Random(4)
    edges = product((0, 1, field.order - 1, field.bound - 1), repeat=count)
    return [*edges, *([random.randrange(field.bound) for _ in range(count)] for _ in range(20))]


def stored(field, *numbers):
    return [bytearray(number.to_bytes(4 * field.words, "little")) for number in numbers]


def number(data):
    return int.from_bytes(data, "little")


def arithmetic(field):
    """A sum, a difference and a product."""
    if isinstance(field, Montgomery):
        kernels = montgomery.add, montgomery.subtract, partial(montgomery.reduced_in_blocks, width=2)
    else:
        kernels = partial(folding.add, top_first=True), folding.subtract, partial(folding.reduced, top_first=True)
    add, subtract, reduced = (partial(kernel, field=field) for kernel in kernels)
    return add, subtract, lambda b, x, y: reduced(b, numbers.product(b, x, y, width=2))


@each_processor
@pytest.mark.parametrize("field", [FOLDED, DENSE], ids=["folded", "dense"])
def test_a_formula_in_one_routine(processor, field):
    add, subtract, multiply = arithmetic(field)

    def kernel(b, x, y, z):
        return subtract(b, multiply(b, add(b, x, y), subtract(b, x, y)), z)

    run, scale = (
        Runner(processor, compiled(processor, THREE_OPERANDS, field, kernel)),
        pow(2, -field.radix_bits, field.prime),
    )
    for index, (x, y, z) in enumerate(operands(field, 3)):
        places = stored(field, x, y, z, 0)
        result = number(run(places[index % 4], *places[:3])[0])  # over each operand in turn
        assert result < field.bound and (result - ((x * x - y * y) * scale - z)) % field.prime == 0


def test_a_product_feeds_a_difference_in_registers():
    processor, (_, subtract, multiply) = Arm(CORTEX_M4), arithmetic(CURVE25519)
    fused = compiled(processor, THREE_OPERANDS, CURVE25519, lambda b, x, y, z: subtract(b, multiply(b, x, y), z))
    apart = [compiled(processor, f, CURVE25519, kernel) for f, kernel in ((fn.MUL, multiply), (fn.SUB, subtract))]
    through_memory(
        lambda b, x, y, z: subtract(b, multiply(b, x, y), z), CURVE25519, b := Builder(processor, THREE_OPERANDS)
    )
    assert sum(step.operation is isa.STR for step in b.steps) == CURVE25519.words
    assert processor.cost(fused.code) < sum(processor.cost(routine.code) for routine in apart) - 2 * CURVE25519.words


@each_processor
def test_two_carry_chains_may_cross(processor):
    """The results are stored in turn, so each word of the sum comes between two of the difference."""
    field = PseudoMersenne(2**96 - 17, WORD_BITS)

    def kernel(b, x, y):
        return tuple(
            Element.streamed(words, len(x), field.bound) for words in (Chain(b).add(x, y), Chain(b).subtract(x, y))
        )

    run = Runner(processor, compiled(processor, TWO_RESULTS, field, kernel))
    for x, y in operands(field, 2):
        first, second = stored(field, x, y)
        assert run(first, second, first, second)[:2] == stored(field, (x + y) % 2**96, (x - y) % 2**96)


def test_a_carry_that_stays_in_the_flag_costs_nothing():
    def kernel(b, x, y):
        return Element.streamed(Chain(b).add(x, y), len(x), FOLDED.bound)

    code = compiled(Arm(CORTEX_M4), fn.ADD, FOLDED, kernel).code
    assert [step.operation for step in code if step.operation.compute] == [isa.ADDS, isa.ADCS, isa.ADCS, isa.ADC]


@each_processor
def test_polynomials_and_a_selection_in_one_routine(processor):
    """The table lookups take their bytes from registers, since the sum has never been in memory."""

    def kernel(b, x, y, z):
        square = linear.square_by_table(b, linear.add(b, x, y))
        total = linear.reduced(b, linear.add(b, square, holes.multiply(b, y, z)), field=BINARY)
        return elements.selected(b, x, total, elements.low_bit(b, z))

    run = Runner(processor, compiled(processor, THREE_OPERANDS, BINARY, kernel))
    for x, y, z in operands(BINARY, 3):
        total = polynomials.multiply(x ^ y, x ^ y) ^ polynomials.multiply(y, z)
        first, *others = stored(BINARY, x, y, z)
        assert number(run(first, first, *others)[0]) == (polynomials.remainder(total, BINARY.modulus) if z % 2 else x)


@each_processor
def test_a_lookup_never_reads_a_word_that_a_result_has_overwritten(processor):
    def kernel(b, x):
        return Element(len(x), BINARY.bound, linear.square_by_table(b, x).word)

    run = Runner(processor, compiled(processor, fn.SQR, BINARY, kernel))
    for (x,) in operands(Polynomials((35, 2, 0), WORD_BITS), 1):
        (place,) = stored(BINARY, x)
        assert number(run(place, place)[0]) == polynomials.multiply(x, x)


def test_an_operand_past_a_kernels_bound_stops_the_build():
    add, _, _ = arithmetic(DENSE)

    def unreduced_sum(b, x, y):
        return Element.streamed(Chain(b).add(x, y), len(x), x.bound + y.bound - 1)

    for kernel in (unreduced_sum, lambda b, x, y: add(b, unreduced_sum(b, x, y), y)):
        with pytest.raises(ValueError, match="looser"):
            compiled(Arm(CORTEX_M4), fn.ADD, DENSE, kernel)
