"""The check that runs before anything is written must be able to fail."""

import pytest

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.fields.prime import generate
from fieldgen.backends.msp430.multiplier import CONTROL
from fieldgen.backends.registry import find_target
from fieldgen.codegen.field_code import Needs
from fieldgen.support.errors import CheckFailed


def is_nop(instruction):
    return instruction.destination is isa.CG


def drop_carries(code):
    for instruction in code:
        if instruction.operation is isa.ADDC:
            instruction.operation = isa.ADD


def drop_waits(code):
    code[:] = [instruction for instruction in code if not is_nop(instruction)]


def drop_masking(code):
    code[:] = [i for i in code if not (i.operation is isa.BIC and i.destination is isa.SR)]


def drop_clearing(code):
    code[:] = [i for i in code if not (isa.word_of(i.destination) is CONTROL and i.source == isa.constant(0))]


def drop_restoring(code):
    next(i for i in reversed(code) if isa.word_of(i.destination) is CONTROL).destination = isa.REGISTERS[15]


def spoil_a_saved_register(code):
    code.insert(-1, isa.Instruction(isa.ADD, isa.constant(1), isa.REGISTERS[4]))


@pytest.mark.parametrize(
    ("routine", "spoil", "message"),
    [
        ("fe_add", drop_carries, "fe_add .* reference gives"),
        ("part_gcd_modular_row", drop_carries, "fe_inv"),
        ("fe_mul_wide", drop_waits, "busy|before it is ready"),
        ("fe_sqr", drop_masking, "interrupts are enabled"),
        ("fe_sqr", drop_clearing, "mode bits of MPY32CTL0 may be set"),
        ("fe_sqr", drop_restoring, "mode bits of MPY32CTL0 were not restored"),
        ("fe_neg", spoil_a_saved_register, "r4"),
    ],
)
def test_a_faulty_routine_is_caught(routine, spoil, message):
    field = generate(2**255 - 19, CHIPS["msp430x-mpy32"], Needs("speed"))
    spoil(field.routines[routine].code)
    with pytest.raises(CheckFailed, match=message):
        find_target("msp430x-mpy32").self_check(field, field.representation.manifest_entry("x").storage)
