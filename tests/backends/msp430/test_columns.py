"""Random sums of words and products through the accumulator and all the passes, on the interpreter."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.interpreter import Interpreter
from fieldgen.backends.msp430.search import cheapest
from fieldgen.backends.msp430.tuning import PointerCosts, Tuning
from fieldgen.codegen.field_code import constant_tables
from fieldgen.interface import functions as fn
from fieldgen.plan.digits import recode

WORDS = 9
MODULUS = 1 << 16 * WORDS

slices = st.tuples(st.sampled_from("ab"), st.integers(0, WORDS - 1), st.integers(1, WORDS))
constants = st.integers(-(2**50), 2**50) | st.sampled_from((1, -1, 2**32 - 1))
terms = st.tuples(slices, st.none() | slices | constants, st.integers(0, WORDS - 1), st.sampled_from((1, 1, -1)))
# A square takes more registers, so it comes with one more term at most, which is short.
square = st.tuples(slices, st.just("itself"), st.just(0), st.just(1))
short = st.tuples(slices, st.sampled_from((None, 19, 38)), st.integers(0, WORDS - 1), st.just(1))
recipes = st.lists(terms, min_size=1, max_size=4) | st.tuples(square) | st.tuples(square, short)
tunings = st.builds(
    Tuning()._replace,
    block=st.integers(1, 4),
    doubles_late=st.booleans(),
    pointer_costs=st.sampled_from((0, 0.6, 9)).map(PointerCosts),
    points_at_carry=st.booleans(),
)


def write_sum(recipe, b):
    arrays = {name: Number.of(b.array(name, WORDS)) for name in "ab"}
    total = Terms(b.chip.limb_words)
    for (name, *place), factor, at, sign in recipe:
        x = arrays[name].part(place[0], min(place[1], WORDS - place[0]))
        if factor is None:
            total.add(x, at, sign)
        elif factor == "itself":
            total.add_square(x)
        elif isinstance(factor, int):
            total.add_multiple(x, recode(sign * factor, 16, total.limb_words, signed=True), at)
        else:
            total.add_product(x, arrays[factor[0]].part(factor[1], min(factor[2], WORDS - factor[1])), at, sign)
    Columns(b, total, "sum").store(b.array("r", WORDS))


def value_of(recipe, operands):
    def part(name, start, length):
        return operands[name] >> 16 * start & (1 << 16 * length) - 1

    def factor(given):
        return 1 if given is None else given if isinstance(given, int) else part(*given)

    each = (part(*x) ** 2 if y == "itself" else sign * part(*x) * factor(y) << 16 * at for x, y, at, sign in recipe)
    return sum(each) % MODULUS


@pytest.mark.parametrize("target", ["msp430", "msp430x-mpy32"])
@settings(max_examples=300)
@given(recipes, tunings)
def test_any_sum_is_right_even_onto_its_operand(target, recipe, tuning):
    chip, random = CHIPS[target], Random(0)
    routine = cheapest(chip, fn.MUL, {"": lambda b: write_sum(recipe, b)}, tuning).routine
    machine = Caller(Interpreter(chip, {fn.MUL.name: routine}, constant_tables([routine], 16)), "")
    places = {name: machine.ram.start + 64 * index for index, name in enumerate("rab")}
    for result in "rab":
        for draw in (lambda: MODULUS - 1, lambda: random.randrange(MODULUS), lambda: random.choice((0, MODULUS - 1))):
            operands = {"a": draw(), "b": draw()}
            for name, value in operands.items():
                machine.write(places[name], value.to_bytes(2 * WORDS, "little"))
            machine.call(fn.MUL, [places[result], places["a"], places["b"]], random)
            assert int.from_bytes(machine.read(places[result], 2 * WORDS), "little") == value_of(recipe, operands)
