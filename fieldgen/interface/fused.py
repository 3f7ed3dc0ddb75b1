"""Routines that do several steps of a formula at once. A prime field has those that are quicker on its target.

Each is tested and proved as the public functions are. `plan/formulas/fusing.py` says which steps it replaces.
"""

from functools import partial

from fieldgen.interface.functions import Function, Kind, Role

_part = partial(Function, role=Role.PART)
_UNARY = {"r": Kind.OUT, "a": Kind.IN}
_BINARY = {**_UNARY, "b": Kind.IN}

DOUBLE = _part("double", _UNARY, "r = a + a.")
SUB_FROM = _part("sub_from", _BINARY, "r = b - a.")
MUL_SMALL_ADD = _part("mul_small_add", {**_BINARY, "k": Kind.UINT32}, "r = a * k + b.")
ADD_MULTIPLE = _part("add_multiple", {"r": Kind.IN_OUT, "a": Kind.IN, "k": Kind.UINT32}, "r = r + a * k.")
SUM_DIFFERENCE = _part(
    "sum_difference",
    {"r": Kind.OUT, "s": Kind.OUT, "a": Kind.IN, "b": Kind.IN},
    "r = a + b, and s = a - b. s must lie apart from the others.",
    apart=("s",),
)
# Where p leaves three bits to spare, one factor of a wide product may be a sum that is not reduced.
ADD_LOOSE = _part("add_loose", {**_BINARY, "r": Kind.LOOSE_OUT}, "r = a + b, with no reduction.")
MUL_LOOSE = _part(
    "mul_loose", {"t": Kind.WIDE_OUT, "a": Kind.LOOSE_IN, "b": Kind.IN}, "t = a * b, not yet reduced.", apart=("a",)
)

FUSED = {
    function.name: function
    for function in (
        ADD_LOOSE,
        MUL_LOOSE,
        DOUBLE,
        SUB_FROM,
        MUL_SMALL_ADD,
        ADD_MULTIPLE,
        SUM_DIFFERENCE,
    )
}
