"""The functions of a field: their C signatures and their contracts. Headers, kernels and checks all read this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from functools import cache
from typing import Literal, NamedTuple

BARE = "bare_"
_FOREIGN = "@"  # before the name of a function that the firmware defines


class Status(IntEnum):
    """The values of fg_status, as in templates/status.h.j2."""

    OK = 0
    ENCODING = 1
    NO_ROOT = 2
    POINT = 3
    SECRET = 4
    SIGNATURE = 5
    LENGTH = 6
    RANDOM = 7
    SELFTEST = 8
    IDENTITY = 9
    FAULT = 10


FIELD_STATUSES = (Status.OK, Status.ENCODING, Status.NO_ROOT)


class Kind(Enum):
    """A parameter's role and its C declaration, in which {0} stands for the set's prefix."""

    OUT = ("result", "{0}fe *")
    IN = ("operand", "const {0}fe *")
    IN_OUT = ("operand and result", "{0}fe *")
    WIDE_OUT = ("wide result", "{0}wide *")
    WIDE_IN = ("wide operand", "{0}wide *")
    WIDE_TERM = ("wide operand that is kept", "const {0}wide *")
    BYTES_OUT = ("encoded result", "uint8_t *")
    BYTES_IN = ("encoded operand", "const uint8_t *")
    STATE = ("private working state", "void *")
    WORDS_OUT = ("result of any length", "uint16_t *")
    WORDS_IN = ("operand of any length", "const uint16_t *")
    PM_FIELD = ("descriptor", "const fg_pm_field *")
    FIELD = ("private descriptor, whose first word is the length", "const void *")
    TABLE = ("private table", "const void *")
    ROM = ("address of a constant table", "uint32_t ")
    RNG = ("random source", "const fg_rng *")
    VERIFIER = ("private state of a verification", "{0}eddsa_verifier *")
    G1_OUT = ("resulting point of G1", "{0}g1 *")
    G1_IN = ("point of G1", "const {0}g1 *")
    G2_OUT = ("resulting point of G2", "{0}g2 *")
    G2_IN = ("point of G2", "const {0}g2 *")
    GT_OUT = ("resulting value of GT", "{0}gt *")
    GT_IN = ("value of GT", "const {0}gt *")
    KEY_OUT = ("resulting key of a cipher", "{0}key *")
    KEY_IN = ("key of a cipher", "const {0}key *")
    SIZE = ("length", "size_t ")
    INT = ("number", "int ")
    UINT32 = ("long number", "uint32_t ")

    @property
    def is_pointer(self) -> bool:
        return self.value[1].endswith("*")

    @property
    def is_address(self) -> bool:
        return self.is_pointer or self is Kind.ROM

    @property
    def is_writable(self) -> bool:
        return self.is_pointer and not self.value[1].startswith("const")

    @property
    def is_element(self) -> bool:
        return self in (Kind.OUT, Kind.IN, Kind.IN_OUT)

    @property
    def is_wide(self) -> bool:
        return self in (Kind.WIDE_OUT, Kind.WIDE_IN, Kind.WIDE_TERM)

    @property
    def group(self) -> str | None:
        """G1, G2 or GT, for a struct that holds a member of it."""
        return self.name[:2] if self.name[:3] in ("G1_", "G2_", "GT_") else None


class Extent(NamedTuple):
    """What an address leads to. It is aligned to its unit, or to a word if that is shorter."""

    length: int
    unit: Literal["bytes", "halfwords", "words", "elements", "wides"]

    @property
    def is_of_field(self) -> bool:
        return self.unit in ("elements", "wides")

    @property
    def kind(self) -> Kind:
        """Of one unit, if that is the field's."""
        return Kind.WIDE_TERM if self.unit == "wides" else Kind.IN


def is_shared(name: str) -> bool:
    """Whether a routine serves all sets, and so has no set's name in its symbol."""
    return name.startswith(("pm_", "loop_", "kernel_"))


def symbol_name(prefix: str, name: str) -> str:
    return name[1:] if name.startswith(_FOREIGN) else ("fg_" if is_shared(name) else prefix) + name


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    parameters: dict[str, Kind]
    formula: str
    returns: str = "void"
    is_bare: bool = False  # whether it may change the registers that the calling convention preserves
    extents: Mapping[str, Extent] = field(default_factory=dict)  # of each address, unless the function is a field's

    @property
    def is_private(self) -> bool:
        return not self.name.startswith(("fe_", "pm_"))

    @property
    def is_foreign(self) -> bool:
        return self.name.startswith(_FOREIGN)

    @property
    def may_coincide(self) -> list[str]:
        """The parameters that may be one object."""
        adds_wide = Kind.WIDE_TERM in self.parameters.values()
        return [name for name, kind in self.parameters.items() if kind.is_element or (adds_wide and kind.is_wide)]

    def prototype(self, prefix: str) -> str:
        parameters = ", ".join(kind.value[1].format(prefix) + name for name, kind in self.parameters.items())
        return f"{self.returns} {symbol_name(prefix, self.name)}({parameters or 'void'})"


@cache
def bare(function: Function) -> Function:
    """The same, for generated callers, which save the registers once for many calls."""
    formula = f"{function.formula} It restores no register, so C must not call it."
    return replace(function, name=BARE + function.name, formula=formula, is_bare=True)


def foreign_function(symbol: str, parameters: dict[str, Kind]) -> Function:
    """One that goes by its whole symbol, such as the firmware's own."""
    return Function(_FOREIGN + symbol, parameters, "")


def hook_function(symbol: str) -> Function:
    return foreign_function(symbol, {})


_UNARY = {"r": Kind.OUT, "a": Kind.IN}
_BINARY = {**_UNARY, "b": Kind.IN}

FROM_BYTES = Function(
    "fe_from_bytes",
    {"r": Kind.OUT, "in": Kind.BYTES_IN},
    "r = the big-endian value at in. If that is outside the field, r = 0 and the status is FG_ERROR_ENCODING.",
    "fg_status",
)
TO_BYTES = Function("fe_to_bytes", {"out": Kind.BYTES_OUT, "a": Kind.IN}, "out = a, big-endian and fully reduced.")
ZERO = Function("fe_zero", {"r": Kind.OUT}, "r = 0.")
ONE = Function("fe_one", {"r": Kind.OUT}, "r = 1.")
ADD = Function("fe_add", _BINARY, "r = a + b.")
SUB = Function("fe_sub", _BINARY, "r = a - b.")
NEG = Function("fe_neg", _UNARY, "r = -a.")
MUL = Function("fe_mul", _BINARY, "r = a * b.")
SQR = Function("fe_sqr", _UNARY, "r = a * a.")
MUL_WIDE = Function("fe_mul_wide", {"t": Kind.WIDE_OUT, "a": Kind.IN, "b": Kind.IN}, "t = a * b, not yet reduced.")
SQR_WIDE = Function("fe_sqr_wide", {"t": Kind.WIDE_OUT, "a": Kind.IN}, "t = a * a, not yet reduced.")
REDUCE = Function("fe_reduce", {"r": Kind.OUT, "t": Kind.WIDE_IN}, "r = the product in t. May overwrite t.")
_WIDE_TERMS = {"t": Kind.WIDE_OUT, "a": Kind.WIDE_TERM, "b": Kind.WIDE_TERM}
ADD_WIDE = Function("fe_add_wide", _WIDE_TERMS, "t = a + b, not yet reduced.")
SUB_WIDE = Function("fe_sub_wide", _WIDE_TERMS, "t = a - b, not yet reduced.")
MUL_SMALL = Function("fe_mul_small", {**_UNARY, "k": Kind.UINT32}, "r = a * k.")
INV = Function("fe_inv", _UNARY, "r = 1 / a, or 0 if a = 0.")
SQRT = Function(
    "fe_sqrt", _UNARY, "r = the even root of a. If a has none, r = 0 and the status is FG_ERROR_NO_ROOT.", "fg_status"
)
IS_ZERO = Function("fe_is_zero", {"a": Kind.IN}, "Returns 1 if a = 0, and otherwise 0.", "int")
EQUAL = Function("fe_equal", {"a": Kind.IN, "b": Kind.IN}, "Returns 1 if a = b, and otherwise 0.", "int")
CMOV = Function("fe_cmov", {"r": Kind.IN_OUT, "a": Kind.IN, "flag": Kind.INT}, "r = a, unless flag is 0.")
CSWAP = Function("fe_cswap", {"a": Kind.IN_OUT, "b": Kind.IN_OUT, "flag": Kind.INT}, "Swaps a and b, unless flag is 0.")

BINARY_SQRT = Function(SQRT.name, _UNARY, "r = the root of a. There is always one: the status is FG_OK.", "fg_status")
TRACE = Function("fe_trace", {"a": Kind.IN}, "Returns the trace of a: 0 if x^2 + x = a has a solution, else 1.", "int")
HALF_TRACE = Function("fe_half_trace", _UNARY, "r = the half-trace of a, so that r^2 + r = a + the trace of a.")

SELFTEST = Function(
    "selftest",
    {},
    "Checks carry cases in the field, and a known answer of each protocol without a pairing. Run it on the board.",
    "fg_status",
)
FIELD_SELFTEST = Function("fe_selftest", {}, "Checks every field function, and links no protocol.", "fg_status")
# Each scheme over a pairing has its own, since a part may not hold them all.
SCHEME_SELFTESTS = {
    scheme: Function(f"{scheme}_selftest", {}, f"Checks the field, and known answers of {title}.", "fg_status")
    for scheme, title in (("pairing", "the pairing"), ("sok", "SOK"), ("zss", "ZSS"), ("bls", "BLS"))
}
SELFTESTS = {function.name: function for function in (SELFTEST, FIELD_SELFTEST, *SCHEME_SELFTESTS.values())}

_ARITHMETIC = (FROM_BYTES, TO_BYTES, ZERO, ONE, ADD, SUB, NEG, MUL, SQR, MUL_WIDE, SQR_WIDE, REDUCE)
_SELECTION = (IS_ZERO, EQUAL, CMOV, CSWAP)
LONG = (INV, SQRT, BINARY_SQRT, HALF_TRACE)  # each takes hundreds of products
PRIME_FUNCTIONS = (*_ARITHMETIC, MUL_SMALL, INV, SQRT, *_SELECTION)
LAZY_FUNCTIONS = (*PRIME_FUNCTIONS, ADD_WIDE, SUB_WIDE)


def binary_functions(degree: int) -> tuple[Function, ...]:
    """The half-trace exists only for an odd degree."""
    return (*_ARITHMETIC, INV, BINARY_SQRT, TRACE, *[HALF_TRACE] * (degree % 2), *_SELECTION)


# The parts that the longer functions are made of. They work on stored integers, not on the elements those stand for.
DECODE = Function(
    "part_decode",
    FROM_BYTES.parameters,
    "r = the big-endian integer at in. If that is p or more, r = 0 and the status is FG_ERROR_ENCODING.",
    "fg_status",
)
ENCODE = Function("part_encode", TO_BYTES.parameters, "out = the integer a, big-endian. Needs a < p.")
CANONICAL = Function("part_canonical", _UNARY, "r = the integer a modulo p, below p.")
HALF = Function("part_half", _UNARY, "r = a / 2. Point formulas call it.")
COPY = Function("part_copy", _UNARY, "r = a.")
LOW_BIT = Function("part_low_bit", {"a": Kind.IN}, "Returns bit 0 of the integer a.", "int")
POWER_STEP = Function(
    "part_power_step", {**_BINARY, "count": Kind.INT}, "r = a^(2^(count + 1)) * b. r may not be b; count is public."
)
SQUARES = Function("part_squares", {**_UNARY, "count": Kind.INT}, "r = a^(2^(count + 1)). count is public.")
ROOT_RESULT = Function(
    "part_root_result",
    {**_UNARY, "found": Kind.INT},
    "r = a if found is 1. If it is 0, r = 0 and the status is FG_ERROR_NO_ROOT.",
    "fg_status",
)
SPLIT = Function(
    "part_split", {"even": Kind.OUT, "odd": Kind.OUT, "a": Kind.IN}, "a = even^2 + z * odd^2. No two may coincide."
)
PREPARE = Function(
    "part_prepare", {"table": Kind.STATE, "b": Kind.IN}, "table = b times each polynomial of four bits, not reduced."
)
MUL_PREPARED = Function(
    "part_mul_prepared", {**_UNARY, "table": Kind.TABLE}, "r = a * b, for the b that the table was prepared from."
)
GCD_START = Function(
    "part_gcd_start",
    {"state": Kind.STATE, "matrix": Kind.STATE, "a": Kind.IN},
    "(f, g, d, e) = (p, a, 0, the scale that the rounds divide out), and delta = 1/2. Needs a < p.",
)
GCD_STEPS = Function(
    "part_gcd_steps",
    {"matrix": Kind.STATE, "state": Kind.STATE},
    "Runs one round of divsteps on the low words of f and g. Updates delta and writes their matrix, negated.",
)
_ROW = {"out": Kind.STATE, "pair": Kind.STATE, "row": Kind.STATE}
GCD_EXACT_ROW = Function(
    "part_gcd_exact_row", _ROW, "out = (u * f + v * g) / 2^steps, for the row (u, v). All are signed."
)
GCD_MODULAR_ROW = Function(
    "part_gcd_modular_row",
    _ROW,
    "out = (u * d + v * e) / 2^(steps + 1) modulo p, for the row (u, v). d, e and out lie between -2p and 2p.",
)
GCD_RESULT = Function(
    "part_gcd_result", {"r": Kind.OUT, "state": Kind.STATE}, "r = d times the sign of f, below p. Overwrites d."
)

IN_FORMULAS = (ADD, SUB, NEG, HALF, MUL, SQR, MUL_SMALL, CMOV, PREPARE, MUL_PREPARED)  # each may have a bare form
IN_TOWERS = (ADD_WIDE, SUB_WIDE, MUL_WIDE, SQR_WIDE, REDUCE)  # and these, where reduction is lazy


def multiples_words(element_words: int) -> int:
    """Of PREPARE's table, whose 16 rows are a word longer than an element, and lie in panels of 8 words."""
    return 16 * 8 * (element_words // 8 + 1)
