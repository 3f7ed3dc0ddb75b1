"""What any core gets from `machine/`, tried on a core that no back end has."""

from random import Random

import pytest

from fieldgen.interface.functions import Function, Kind
from fieldgen.machine.compiler import compiled
from fieldgen.machine.interpreter import Cost
from fieldgen.machine.load_store import LABEL, ONES, Address, Label, instruction
from fieldgen.machine.terms import Pool, joined
from fieldgen.proof.execution import World, with_room
from fieldgen.proof.memory import Memory
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import Leak, NotProved, Refuted
from fieldgen.support.errors import MachineFault
from tests.machine import toy
from tests.machine.toy import A0, A1, A2, ADD, BNEZ, CALL, LA, LW, MV, OPERANDS, RA, RET, S0, SLTU, SP, SUB, SW, T0, T1

FUNCTION = Function("routine", {"r": Kind.OUT, "a": Kind.IN}, "")
WORDS, ADDEND = 3, 0xFFFF_FFF0
R, A = OPERANDS.start, OPERANDS.start + 0x40
TOP = Label()
# r = a + the constant, with the carry as the result.
SUM = [
    *((SUB, SP, SP, 16), (SW, RA, Address(SP)), (SW, S0, Address(SP, 4))),
    *((LA, T0, "addend"), (LW, T0, Address(T0)), (MV, S0, WORDS)),
    *((LABEL, TOP), (CALL, "word"), (SUB, S0, S0, 1), (BNEZ, S0, TOP)),
    *((MV, A0, T0), (LW, RA, Address(SP)), (LW, S0, Address(SP, 4)), (ADD, SP, SP, 16), (RET,)),
]
WORD = [
    *((LW, T1, Address(A1)), (ADD, A2, T1, T0), (SLTU, T0, A2, T1), (SW, A2, Address(A0))),
    *((ADD, A0, A0, 4), (ADD, A1, A1, 4), (RET,)),
]


def program(steps):
    routines = {"routine": steps, "word": WORD}
    return {name: [instruction(*step) for step in code] for name, code in routines.items()}, {"addend": (ADDEND,)}


def on_terms(steps):
    """Returns the words of a, and those of r with the result after them."""

    def attempt(stack_bytes):
        world = World(pool := Pool(), Memory(pool, range(ONES)), stack_bytes, tables=False, most_instructions=1000)
        r, a = (world.memory.add(name, range(4 * WORDS), 4, writable=name == "r") for name in "ra")
        inputs = world.memory.read_all(a.address, WORDS, 4)
        result = toy.Processor(*program(steps), world).call("routine", FUNCTION, [r.address, a.address])
        return inputs, (*world.memory.read_all(r.address, WORDS, 4), result)

    return with_room(attempt)


def operands():
    random = Random(0)
    return [[random.choice((0, 0x10, ONES, random.getrandbits(32))) for _ in range(WORDS)] for _ in range(60)]


@pytest.mark.parametrize("compiles_after", [1, 10_000], ids=["compiled", "direct"])
def test_a_routine_runs_on_integers_and_is_priced(compiles_after):
    interpreter = toy.Interpreter(*program(SUM))
    interpreter.compiles_after = compiles_after
    for words in operands():
        interpreter.write(A, (a := joined(words, 32)).to_bytes(4 * WORDS, "little"))
        cost = interpreter.run("routine", R, A)
        r = int.from_bytes(interpreter.read(R, 4 * WORDS), "little")
        assert r + (interpreter.registers[A0] << 32 * WORDS) == a + ADDEND
        # There are 6 loads, and the branch is taken twice.
        assert (cost, interpreter.costs["word"]) == (Cost(41 + 6 + 2 * 2, 41, 16), Cost(8, 7, 0))


def test_the_same_routine_runs_on_terms():
    inputs, outputs = on_terms(SUM)
    samples = Samples([dict(zip(inputs, words, strict=True)) for words in operands()], Random(0))
    assert samples[joined(outputs, 32)] == [joined(words, 32) + ADDEND for words in operands()]


def test_a_stand_in_costs_what_its_routine_did_and_spoils_the_scratch_registers():
    interpreter, passed = toy.Interpreter(*program(SUM)), []
    cost = interpreter.run("routine", R, A)
    interpreter.stand_ins["word"] = passed.append
    assert interpreter.run("routine", R, A) == cost
    assert len(passed) == WORDS and passed[0][:2] == [R, A] and not {R, A} & {*passed[1]}


RETURNS = "not shown to return to its caller"
# The steps before a return, and what the interpreter and the prover say of them.
FAULTS = {
    "lost return address": ([(CALL, "word")], RETURNS, NotProved, RETURNS),
    "unbalanced stack": ([(SUB, SP, SP, 16)], RETURNS, NotProved, RETURNS),
    "misaligned call": ([(SUB, SP, SP, 8), (CALL, "word")], "no multiple of 16", Refuted, "S:2: SP is no multiple"),
    "recursion": ([(CALL, "routine")], "calls nest", NotProved, "calls nest"),
    "below the stack": ([(SW, T0, Address(SP, -4))], "outside the operands", Refuted, "outside the frame"),
    "past the operands": ([(LW, T0, Address(A1, 0x100))], "outside the operands", Refuted, "outside a"),
    "unaligned": ([(LW, T0, Address(A1, 2))], "unaligned", Refuted, "unaligned"),
    "constant written": ([(LA, T0, "addend"), (SW, T0, Address(T0))], "a write at", Refuted, "may only be read"),
    "saved register": ([(MV, S0, 0)], None, NotProved, "not shown to restore s0"),
    "secret branch": ([(LW, T0, Address(A1)), (BNEZ, T0, TOP), (LABEL, TOP)], None, Leak, "a branch depends"),
    "endless loop": ([(MV, T0, 1), (LABEL, TOP), (BNEZ, T0, TOP)], None, NotProved, "after 1,000 instructions"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named(name):
    steps, on_integers, kind, message = FAULTS[name]
    with pytest.raises(kind, match=message):
        on_terms([*steps, (RET,)])
    if on_integers:
        with pytest.raises(MachineFault, match=on_integers):
            toy.Interpreter(*program([*steps, (RET,)])).run("routine", R, A)


@pytest.mark.parametrize("look", [bool, lambda x: x == 0, lambda x: x != 0, lambda x: x < 1, lambda x: x in {0}])
def test_a_core_that_looks_at_a_value_is_not_compiled_for_one_outcome(look):
    with pytest.raises(TypeError):
        compiled(toy.Interpreter(*program(SUM)), lambda core: look(core.registers[T0]))


def test_compiled_code_checks_each_access():
    interpreter = toy.Interpreter(*program([(LABEL, TOP), (LW, T0, Address(A1)), (ADD, A1, A1, 4), (BNEZ, A1, TOP)]))
    interpreter.compiles_after = 1
    with pytest.raises(MachineFault, match=f"a read at {OPERANDS.stop:#x}"):
        interpreter.run("routine", R, A)
