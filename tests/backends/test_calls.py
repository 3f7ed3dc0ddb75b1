"""The lowering of programs, on a made-up core whose instructions are lines of text."""

from contextlib import contextmanager
from itertools import product

import pytest

from fieldgen.codegen.calls import CallWriter
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Kind
from fieldgen.plan.program import Program, Variable


class Writer(CallWriter):
    def __init__(self, program, long_registers):
        self.code, self._long_registers = [], long_registers
        super().__init__(program, "a0", ["s0", "s1", "s2", "s3"])

    def argument_registers(self, function):
        free = iter(["a0", "a1", "a2", "a3"])
        counts = (self._long_registers if kind is Kind.UINT32 else 1 for kind in function.parameters.values())
        return [[next(free) for _ in range(count)] for count in counts]

    def comment(self, text):
        pass

    def copy(self, to, source, offset=0):
        if to != source or offset:
            self.code.append(f"{to} = {source} + {offset}" if offset else f"{to} = {source}")

    def point_at_local(self, to, offset):
        self.copy(to, "sp", offset)

    def point_at_constant(self, to, constant):
        self.code.append(f"{to} = &{constant.name}")

    def set_number(self, to, number):
        self.code.append(f"{to} = {number:#x}")

    def call(self, function):
        self.code.append(function.name)

    @contextmanager
    def counting(self, loop):
        self.put(self.preserved_register(loop.counter), loop.times)
        self.code.append("do")
        yield
        self.code.append("end")


def lowered(program, long_registers=1):
    writer = Writer(program, long_registers)
    writer.receive_parameters()
    writer.write_body()
    return "; ".join(writer.code)


def test_no_argument_is_overwritten_before_it_is_read():
    program = Program(fn.SQR, "")
    r, a = program.parameters
    program.call(fn.MUL, program.local("t", 4), r, a)
    assert lowered(program) == "a2 = a1; a1 = a0; a0 = sp; fe_mul"


def test_parameters_that_change_places_are_saved():
    program = Program(fn.SQR, "")
    r, a = program.parameters
    program.call(fn.SQR, a, r)
    assert lowered(program) == "s0 = a0; s1 = a1; a0 = s1; a1 = s0; fe_sqr"


@pytest.mark.parametrize("is_called_again", [False, True])
def test_a_first_call_may_take_the_parameters_in_any_order(is_called_again):
    for order in product(range(3), repeat=3):
        program = Program(fn.MUL, "")
        program.call(fn.MUL, *(program.parameters[index] for index in order))
        if is_called_again:
            program.call(fn.ZERO, program.parameters[0])
        registers = {"a0": 0, "a1": 1, "a2": 2}
        for move in filter(None, lowered(program).partition("fe_mul")[0].split("; ")):
            to, source = move.split(" = ")
            registers[to] = registers[source]
        assert (registers["a0"], registers["a1"], registers["a2"]) == order


def test_only_what_is_read_after_a_call_is_saved():
    program = Program(fn.SQRT, "")
    r, a = program.parameters
    program.result = program.evaluate("zero", fn.IS_ZERO, a)
    program.call(fn.ZERO, Variable(r.name, 3))
    assert lowered(program) == "s0 = a0; a0 = a1; fe_is_zero; s1 = a0; a0 = s0 + 3; fe_zero; a0 = s1"


def test_a_loop_reads_its_variables_from_where_they_are_saved():
    program = Program(fn.ZERO, "")
    with program.loop("i", 5):
        program.call(fn.ONE, *program.parameters)
    assert lowered(program) == "s0 = a0; s1 = 0x5; do; a0 = s0; fe_one; end"


def test_a_long_number_is_split_only_where_registers_are_narrow():
    program = Program(fn.MUL_SMALL, "")
    r, a, k = program.parameters
    program.call(fn.MUL_SMALL, r, a, 0x1_0002)
    program.call(fn.MUL_SMALL, r, r, k)
    assert lowered(program) == "s0 = a0; s1 = a2; a2 = 0x10002; fe_mul_small; a0 = s0; a1 = s0; a2 = s1; fe_mul_small"
    assert lowered(program, 2) == (
        "s0 = a0; s1 = a2; s2 = a3; a2 = 0x2; a3 = 0x1; fe_mul_small; a0 = s0; a1 = s0; a2 = s1; a3 = s2; fe_mul_small"
    )
