"""The macros by which a set's source tells the runtime's C about itself."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from gmpy2 import bit_scan1

from fieldgen.interface.protocols import OPERATIONS
from fieldgen.plan.curves.multiplication import Multiplication
from fieldgen.sets import BinaryField, SupersingularCurve

_SMALL_COFACTOR = 8


class Macro(NamedTuple):
    """A value that depends on the tables is a function, which is called only if the C uses it. No #if may test one."""

    value: int | Callable[[], int]
    meaning: str
    spelling: str = "{:d}"

    def number(self) -> int:
        return self.value() if callable(self.value) else self.value

    @property
    def text(self) -> str:
        return self.spelling.format(self.number())


def switches(macros: Mapping[str, Macro]) -> dict[str, int]:
    """Those that a condition may test."""
    return {name: macro.value for name, macro in macros.items() if not callable(macro.value)}


def operation_macros(operations: Collection[str]) -> dict[str, Macro]:
    return {
        f"WITH_{name.upper().replace('-', '_')}": Macro(name in operations, f"whether the set offers {name}")
        for name in OPERATIONS
    }


def curve_macros(plan: Multiplication) -> dict[str, Macro]:
    model, field, coordinates = plan.model, plan.model.parameters.field, plan.model.coordinates
    is_edwards, is_binary = coordinates.is_complete, isinstance(field, BinaryField)
    order_bits = model.order.bit_length()
    keeps_z = bool(model.tau) or isinstance(model.parameters.curve, SupersingularCurve)
    return {
        "FE_BITS": Macro(field.bits, "the bits of a field element"),
        "FE_BYTES": Macro(plan.layout.byte_length, "the bytes of an encoded element"),
        "BINARY_FIELD": Macro(is_binary, "whether the field is GF(2^m)"),
        "SCALAR_BITS": Macro(order_bits, "the bits of the order n"),
        "SCALAR_BYTES": Macro(-(-order_bits // 8), "the bytes of a number modulo n"),
        "CLAMPS_SCALARS": Macro(is_edwards, "whether secrets are clamped, and so are as long as an element"),
        "MULTIPLIER_BYTES": Macro(-(-model.multiplier_bits // 8), "the bytes of a secret that multiplies a point"),
        "SCALAR_WORDS": Macro(lambda: plan.scalar_words, "the words of a scalar while it is recoded"),
        "PRIME_ORDER": Macro(model.cofactor == 1, "whether the cofactor is 1"),
        "SMALL_COFACTOR": Macro(model.cofactor <= _SMALL_COFACTOR, "whether r + n, r + 2n... are few enough to try"),
        "COFACTOR_TWOS": Macro(int(bit_scan1(model.cofactor)), "how often 2 divides the cofactor"),
        "HALVINGS": Macro(
            {2: 1, 4: 2}.get(model.cofactor, 0) if is_binary else 0,
            "the halvings that show a point to be in the subgroup, or 0",
        ),
        "BY_SECOND_TRACE": Macro(bool(plan.second_trace), "whether a quadratic form replaces the second halving"),
        "JACOBIAN": Macro(model.is_jacobian, "whether points are in Jacobian coordinates"),
        "A_IS_ZERO": Macro(not model.constants.get("CURVE_A"), "whether the curve's a is 0"),
        "LAMBDA_COORDINATES": Macro(coordinates.holds_slopes, "whether points hold x + y/x in place of y"),
        "COMPLETE_ADDITION": Macro(is_edwards, "whether point_add is right for any two points"),
        "COMPLETES_BY_DOUBLING": Macro(coordinates.mends_sums, "whether add_complete is point_add and a doubling"),
        "GLV": Macro(model.has_glv, "whether an endomorphism splits each scalar into two halves"),
        "PARTS": Macro(plan.parts.count, "the parts of a scalar: 2 with GLV, or else 1"),
        "HALF_WORDS": Macro(lambda: plan.half_words, "the words of each half of a split scalar, or 0"),
        "TAU_RESIDUE": Macro(model.tau.residue if model.tau else 0, "tau modulo tau^9, or 0 if scalars are in base 2"),
        "NEXT_POSITION_KEEPS_Z": Macro(keeps_z, "whether multiplying an affine point by the base leaves Z = 1"),
        "COMB_TABLES": Macro(lambda: plan.comb.tables, "the tables of the generator's comb"),
        "COMB_TEETH": Macro(lambda: plan.comb.teeth, "the bits of a scalar that pick one entry of a table"),
        "COMB_COLUMNS": Macro(lambda: plan.comb.columns, "the entries that are added from each table"),
        "COMB_RISKY_COLUMNS": Macro(
            lambda: plan.risky_columns(plan.comb), "how many of the last columns need the complete addition"
        ),
        "USES_LADDER": Macro(plan.model.uses_ladder, "whether a ladder multiplies a peer's point, rather than windows"),
        "LADDER_BITS": Macro(model.multiplier_bits, "the bits of the ladder's scalar"),
        "WINDOW_BITS": Macro(lambda: plan.budget.window_bits, "the digits of a secret that one window takes"),
        "WINDOWS": Macro(lambda: plan.windows[0], "the windows in each part of a secret"),
        "RISKY_WINDOWS": Macro(lambda: plan.windows[1], "how many of the last windows need the complete addition"),
        "SPARSE_POSITIONS": Macro(lambda: plan.sparse_positions, "the most digits in one part of a public scalar"),
        "POSITION_UNIT": Macro(lambda: plan.position_unit, "a power of two above any digit of a public scalar", "{}u"),
        "LOW_S": Macro(model.parameters.low_s, "whether ECDSA signs with the smaller of s and n - s"),
    }
