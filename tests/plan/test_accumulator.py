"""Random programs leave the same memory through the accumulator as they do call by call."""

from random import Random

import pytest

from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.interface.functions import Function, Kind, bare
from fieldgen.plan.accumulator import LOAD, STORE, through_accumulator
from fieldgen.plan.program import Local, Loop, Program, Variable

P, WORDS, MEMBERS = 2**61 - 1, 4, 2
MEANINGS = {
    fn.ADD: lambda a, b: a + b,
    fn.SUB: lambda a, b: a - b,
    fn.MUL: lambda a, b: a * b,
    fn.SQR: lambda a: a * a,
    fn.NEG: lambda a: -a,
    fn.COPY: lambda a: a,
    fused.SUB_FROM: lambda a, b: b - a,
}
BY_STEM = {function.stem: meaning for function, meaning in MEANINGS.items()}
THREE = Function("three", {"x": Kind.STATE, "y": Kind.STATE, "z": Kind.STATE}, "")


def run(program, starts):
    """`starts` says where each parameter lies. Gives the parameters' memory."""
    memory, accumulator = {at: at**5 + 3 for at in range(0, WORDS * MEMBERS * 3, WORDS)}, None

    def address(x):
        return -WORDS - x.offset if isinstance(x, Local) else starts[x.name] + x.offset

    def execute(statements):
        nonlocal accumulator
        for step in statements:
            if isinstance(step, Loop):
                for _ in range(step.times):
                    execute(step.body)
                continue
            places, function = [*map(address, step.arguments)], step.function
            if function is LOAD:
                accumulator = memory[places[0]]
            elif function is STORE:
                memory[places[0]] = accumulator
            elif function.is_beside_held:
                accumulator = BY_STEM[function.stem](accumulator, *(memory[at] for at in places)) % P
            else:
                memory[places[0]], accumulator = BY_STEM[function.stem](*(memory[at] for at in places[1:])) % P, None

    execute(program.body)
    return {at: value for at, value in memory.items() if at >= 0}


def random_program(random, coinciding):
    program = Program(THREE, "", coinciding=coinciding)
    members = [Variable(x.name, WORDS * index) for x in program.parameters for index in range(MEMBERS)]
    places = members + [program.local(f"t{index}", WORDS) for index in range(2)]
    written = [*members]

    def add_calls(count):
        for _ in range(count):
            function, result = random.choice([*MEANINGS]), random.choice(places)
            operands = [random.choice(written[-2:] if random.random() < 0.5 else written) for _ in range(2)]
            is_usual = function is fn.COPY or random.random() < 0.1
            program.call(function if is_usual else bare(function), result, *operands[: len(function.parameters) - 1])
            written.append(result)

    add_calls(random.randrange(6))
    with program.loop("pass", random.choice((2, 3))):
        add_calls(random.choice((1, 1, 2, 5)))
    add_calls(random.randrange(6))
    return program


@pytest.mark.parametrize(
    ("coinciding", "layouts"),
    [((), [(0, 8, 16)]), (("x", "y"), [(0, 8, 16), (0, 0, 16)]), (None, [(0, 8, 16), (0, 0, 0), (4, 0, 8)])],
    ids=["apart", "coinciding", "overlapping"],
)
def test_the_parameters_end_the_same(coinciding, layouts):
    random = Random(1)
    for _ in range(400):
        held = through_accumulator(program := random_program(random, coinciding), WORDS)
        for starts in (dict(zip("xyz", layout, strict=True)) for layout in layouts):
            assert run(held, starts) == run(program, starts), program


def steps(program):
    return [call.function.stem for call in through_accumulator(program, WORDS).calls]


def test_a_result_goes_straight_to_either_operand_of_the_next_call():
    program = Program(THREE, "", coinciding=())
    (x, y, z), t = program.parameters, program.local("t", WORDS)
    program.call(bare(fn.SQR), t, y)
    program.call(bare(fn.NEG), z, z)
    program.call(bare(fn.SUB), x, y, t)
    assert steps(program) == ["load", "sqr", "sub_from", "store", "load", "neg", "store"]


def test_a_run_of_squarings_touches_no_memory():
    program = Program(THREE, "")
    x, y, _ = program.parameters
    program.call(bare(fn.SQR), x, y)
    with program.loop("squarings", 9):
        program.call(bare(fn.SQR), x, x)
    assert steps(program) == ["load", "sqr", "sqr", "store"]
