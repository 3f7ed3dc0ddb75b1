"""What one step of a formula can do, with its types, and the field's function that does it."""

from enum import Enum, unique
from typing import NamedTuple

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.fused import FUSED
from fieldgen.plan.formulas.types import FE, FLAG, MULTIPLES, SMALL, WIDE, Type


@unique
class Operation(Enum):
    """The value is how comments show it: r and s are the results, and a, b and c the operands."""

    ZERO = "{r} = 0"
    ONE = "{r} = 1"
    COPY = "{r} = {a}"
    NEG = "{r} = -{a}"
    ADD = "{r} = {a} + {b}"
    SUB = "{r} = {a} - {b}"
    HALF = "{r} = {a} / 2"
    MUL = "{r} = {a} * {b}"
    SQR = "{r} = {a}^2"
    MUL_SMALL = "{r} = {a} * {b}, a short factor"
    INV = "{r} = 1 / {a}, or 0"
    REDUCE = "{r} = {a}, reduced"
    IS_ZERO = "{r} = whether {a} is 0"
    CMOV = "{r} = {b} if {c}"
    CSWAP = "swap {r} and {s} if {c}"

    # Only where a field has the fused routine.
    ADD_LOOSE = "{r} = {a} + {b}, only for a factor"
    MUL_LOOSE = "{r} = {a} * {b}, where the first need not be reduced"
    TWICE = "{r} = 2 {a}"
    SUB_FROM = "{r} = {b} - {a}"
    MUL_SMALL_ADD = "{r} = {a} * {c} + {b}"
    ADD_MULTIPLE = "{r} = {a} + {b} * {c}"
    MUL_APART = "{r} = {a} * {b}, apart from both"
    MUL_SUB = "{r} = {a} * {b} - {c}"

    # In a tower, and where a field has the fused routine.
    THRICE_PLUS = "{r} = 3 {a} + 2 {b}"
    THRICE_MINUS = "{r} = 3 {a} - 2 {b}"

    # Only in a binary field.
    FLIP = "{r} = {a} + 1 if {b}"
    TABULATE = "{r} = the table of {a}"
    MUL_TABULATED = "{r} = {a} * the factor in {b}"

    # Only in a tower.
    XI = "{r} = {a} * xi"
    THREE_B = "{r} = {a} * 3 b', for the twist's b'"
    SCALE = "{r} = {a} * {b}, a factor in Fp"
    CONJUGATE = "{r} = {a}^p"
    NORM = "{r}.c0 = {a}^(p + 1)"
    PREPARE = "{r} = the sums that products by {a} share"
    MUL_PREPARED = "{r} = {a} * {b}, with {c} prepared from {b}"
    UNLESS_ZERO = "{r} = {a}, or {c} if {b} is 0"
    ADD_V = "{r} = {a} + {b} v"
    SUB_V = "{r} = {a} - {b} v"
    ADD_REST_OF_XI = "{r} = {a} + {b} (xi - 1)"

    def notation(self, results: list[str], operands: list[str]) -> str:
        return self.value.format_map(dict(zip("rs", results, strict=False)) | dict(zip("abc", operands, strict=False)))

    @property
    def updated_operands(self) -> int:
        """So many of the first operands are changed in place. Each shares one argument with its result."""
        return {Operation.CMOV: 1, Operation.FLIP: 1, Operation.ADD_MULTIPLE: 1, Operation.CSWAP: 2}.get(self, 0)

    @property
    def commutes(self) -> bool:
        return self in (Operation.ADD, Operation.MUL)

    @property
    def needs_separate_result(self) -> bool:
        """Whether the result must lie apart from the operands. To allow an overlap would cost these a copy."""
        return self in (Operation.XI, Operation.ADD_REST_OF_XI, Operation.PREPARE, Operation.MUL_APART)

    @property
    def destroys_operand(self) -> bool:
        return self is Operation.REDUCE


class Method(NamedTuple):
    """An operation on one type. A field's function does it, or a formula of the tower's level below, or the C."""

    type: Type
    operation: Operation

    @property
    def name(self) -> str:
        """In C."""
        return f"{self.type.name}_{self.operation.name.lower()}"

    @property
    def function(self) -> Function | None:
        """The field's own, if it is one of those."""
        return FIELD_FUNCTIONS.get(self)

    @property
    def result_types(self) -> tuple[Type, ...]:
        special = {Operation.IS_ZERO: (FLAG,), Operation.TABULATE: (MULTIPLES,), Operation.CSWAP: (self.type,) * 2}
        return special.get(self.operation, (self.type,))

    @property
    def operand_types(self) -> tuple[Type, ...]:
        own, factor = self.type, self.type.reduced
        match self.operation:
            case Operation.ZERO | Operation.ONE:
                return ()
            case operation if operation in _SUMS:
                return own, own
            case Operation.MUL_SMALL_ADD | Operation.ADD_MULTIPLE:
                return own, own, SMALL
            case Operation.SQR:
                return (factor,)
            case Operation.MUL | Operation.MUL_LOOSE | Operation.MUL_APART:
                return factor, factor
            case Operation.MUL_SUB:
                return factor, factor, own
            case Operation.MUL_PREPARED | Operation.UNLESS_ZERO:
                return factor, factor, factor
            case Operation.REDUCE:
                return (own.wide,)
            case Operation.CMOV | Operation.CSWAP:
                return own, own, FLAG
            case operation if operation in _SECOND_OPERANDS:
                return own, _SECOND_OPERANDS[operation]
        return (own,)


# These, and the towers' formulas that have them, run too seldom to gain by the convention of bare routines.
RARE = (Operation.ZERO, Operation.ONE, Operation.COPY, Operation.INV, Operation.IS_ZERO, Operation.CSWAP)
_SUMS = (
    *(Operation.ADD, Operation.SUB, Operation.ADD_LOOSE, Operation.SUB_FROM),
    *(Operation.ADD_V, Operation.SUB_V, Operation.ADD_REST_OF_XI, Operation.THRICE_PLUS, Operation.THRICE_MINUS),
)
_SECOND_OPERANDS = {
    Operation.MUL_SMALL: SMALL,
    Operation.SCALE: FE,
    Operation.FLIP: FLAG,
    Operation.MUL_TABULATED: MULTIPLES,
}

FIELD_FUNCTIONS = {
    Method(FE, Operation.ZERO): fn.ZERO,
    Method(FE, Operation.ONE): fn.ONE,
    Method(FE, Operation.COPY): fn.COPY,
    Method(FE, Operation.ADD): fn.ADD,
    Method(FE, Operation.SUB): fn.SUB,
    Method(FE, Operation.NEG): fn.NEG,
    Method(FE, Operation.HALF): fn.HALF,
    Method(FE, Operation.MUL): fn.MUL,
    Method(FE, Operation.SQR): fn.SQR,
    Method(FE, Operation.MUL_SMALL): fn.MUL_SMALL,
    Method(FE, Operation.INV): fn.INV,
    Method(FE, Operation.IS_ZERO): fn.IS_ZERO,
    Method(FE, Operation.CMOV): fn.CMOV,
    Method(FE, Operation.CSWAP): fn.CSWAP,
    Method(FE, Operation.TABULATE): fn.PREPARE,
    Method(FE, Operation.MUL_TABULATED): fn.MUL_PREPARED,
    Method(WIDE, Operation.ADD): fn.ADD_WIDE,
    Method(WIDE, Operation.SUB): fn.SUB_WIDE,
    Method(WIDE, Operation.MUL): fn.MUL_WIDE,
    Method(WIDE, Operation.SQR): fn.SQR_WIDE,
    Method(FE, Operation.REDUCE): fn.REDUCE,
    **{Method(FE if "r" in f.parameters else WIDE, Operation[f.stem.upper()]): f for f in FUSED.values()},
}


def frequent_functions(*, is_lazy: bool = False) -> list[Function]:
    """Those that formulas call so often that a bare form pays. Only lazy reduction has wide values."""
    return [
        function
        for method, function in FIELD_FUNCTIONS.items()
        if method.operation not in RARE and (is_lazy or WIDE not in (method.type, *method.operand_types))
    ]
