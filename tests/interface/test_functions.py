"""Names, symbols and declarations follow from a function's facts."""

import pytest

from fieldgen.interface import functions as fn
from fieldgen.interface import protocols
from fieldgen.interface.functions import Function, Kind, Role, bare, hook_function, symbol_name
from fieldgen.interface.pairings import pairing_sizes
from fieldgen.plan import looped


@pytest.mark.parametrize(
    ("function", "symbol", "is_private"),
    [
        (protocols.ECDH, "fg_x_ecdh", False),
        (fn.MUL, "fg_x_fe_mul", False),
        (bare(fn.MUL), "fg_x_bare_fe_mul", True),
        (fn.HALF, "fg_x_part_half", True),
        (looped.PM[fn.MUL], "fg_pm_mul", False),
        (looped.GCD_STEPS, "fg_loop_gcd_steps", True),
        (Function("clear", {}, "", role=Role.KERNEL), "fg_kernel_clear", True),
        (hook_function("loop_once"), "loop_once", False),
    ],
)
def test_the_role_decides_the_symbol_and_who_may_call_it(function, symbol, is_private):
    assert function.symbol("fg_x_") == symbol_name("fg_x_", function.name) == symbol
    assert function.is_private == is_private


def test_a_name_cannot_stand_in_for_a_role():
    with pytest.raises(ValueError, match="as if it had a role"):
        Function("loop_copy", {}, "")


def test_a_declaration_follows_from_content_and_access():
    function = Function("f", {"r": Kind.OUT, "a": Kind.WIDE_TERM, "table": Kind.ROM, "state": Kind.STATE}, "", "int")
    assert function.prototype("fg_x_") == "int fg_x_f(fg_x_fe *r, const fg_x_wide *a, uint32_t table, void *state)"


@pytest.mark.parametrize("name", protocols.OPERATIONS)
def test_each_byte_string_has_either_a_length_parameter_or_a_macro(name):
    macros = protocols.sizes([name], 32, 256) | pairing_sizes("sec1", 32, 256)
    for function in protocols.OPERATIONS[name].functions:
        kinds = [*function.parameters.values(), None]
        strings = (each for index, each in enumerate(function.parameters) if kinds[index + 1] is not Kind.SIZE)
        assert {each for each in strings if function.parameters[each].is_bytes} == function.lengths.keys()
        assert set(function.lengths.values()) <= macros.keys()
