"""Routines that do several steps of a formula at once. A prime field has those that are quicker on its target.

Each is tested and proved as the public functions are. `plan/formulas/fusing.py` says which steps it replaces.
"""

from functools import partial

from fieldgen.interface.functions import Function, Kind, Role

_part = partial(Function, role=Role.PART)
_UNARY = {"r": Kind.OUT, "a": Kind.IN}
_BINARY = {**_UNARY, "b": Kind.IN}

TWICE = _part("twice", _UNARY, "r = a + a.")  # In released AVR directories, part_double shifts an integer.
SUB_FROM = _part("sub_from", _BINARY, "r = b - a.")
MUL_SMALL_ADD = _part("mul_small_add", {**_BINARY, "k": Kind.UINT32}, "r = a * k + b.")
ADD_MULTIPLE = _part("add_multiple", {"r": Kind.IN_OUT, "a": Kind.IN, "k": Kind.UINT32}, "r = r + a * k.")
THRICE_PLUS = _part("thrice_plus", _BINARY, "r = 3 a + 2 b.")
THRICE_MINUS = _part("thrice_minus", _BINARY, "r = 3 a - 2 b.")
MUL_APART = _part("mul_apart", _BINARY, "r = a * b, where r lies apart from a and b.", apart=("r",))
MUL_SUB = _part(
    "mul_sub",
    {"t": Kind.WIDE_OUT, "a": Kind.LOOSE_IN, "b": Kind.IN, "c": Kind.WIDE_TERM},
    "t = a * b - c, not yet reduced. Only t and c may be one object.",
    apart=("a", "b"),
)
# Where p leaves bits to spare, one factor of a wide product may be a sum that is not fully reduced.
ADD_LOOSE = _part("add_loose", {**_BINARY, "r": Kind.LOOSE_OUT}, "r = a + b, reduced only as far as a factor must be.")
MUL_LOOSE = _part(
    "mul_loose", {"t": Kind.WIDE_OUT, "a": Kind.LOOSE_IN, "b": Kind.IN}, "t = a * b, not yet reduced.", apart=("a",)
)

_LINEAR = ADD_LOOSE, TWICE, SUB_FROM, MUL_SMALL_ADD, ADD_MULTIPLE, THRICE_PLUS, THRICE_MINUS
PRODUCTS = MUL_LOOSE, MUL_APART, MUL_SUB
FUSED = {function.name: function for function in (*_LINEAR, *PRODUCTS)}
