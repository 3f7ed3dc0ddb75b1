"""The functions of a field: their C signatures and their contracts. Headers, kernels and checks all read this."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from functools import cache, cached_property, partial
from typing import Literal, NamedTuple

BARE, WRAPPED = "bare_", "wrapped_"
RETURNED = "return"  # names the returned value among a function's outputs
MOST_COUNT = 8  # The prover tries each count, so there are few.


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


class Content(Enum):
    """What a parameter holds or points to. Its value is the C type, in which {0} stands for the set's prefix."""

    ELEMENT = "{0}fe"
    WIDE = "{0}wide"
    BYTES = "uint8_t"
    WORDS = "uint16_t"
    PRIVATE = "void"
    PM_FIELD = "fg_pm_field"
    RNG = "fg_rng"
    VERIFIER = "{0}eddsa_verifier"
    G1 = "{0}g1"
    G2 = "{0}g2"
    GT = "{0}gt"
    KEY = "{0}key"
    SIZE = "size_t"
    INT = "int"
    UINT32 = "uint32_t"


class Access(Enum):
    """How a function uses a parameter. All but the first are pointers."""

    BY_VALUE = auto()
    READS = auto()
    WRITES = auto()
    UPDATES = auto()  # it may do both


class Kind(Enum):
    """What a parameter is. Its C declaration follows from its content and its access."""

    OUT = ("result", Content.ELEMENT, Access.WRITES)
    IN = ("operand", Content.ELEMENT, Access.READS)
    IN_OUT = ("operand and result", Content.ELEMENT, Access.UPDATES)
    LOOSE_OUT = ("result that is only fit to be a factor", Content.ELEMENT, Access.WRITES)
    LOOSE_IN = ("operand that is only fit to be a factor", Content.ELEMENT, Access.READS)
    WIDE_OUT = ("wide result", Content.WIDE, Access.WRITES)
    WIDE_IN = ("wide operand that may be overwritten", Content.WIDE, Access.UPDATES)
    WIDE_TERM = ("wide operand that is kept", Content.WIDE, Access.READS)
    BYTES_OUT = ("encoded result", Content.BYTES, Access.WRITES)
    BYTES_IN = ("encoded operand", Content.BYTES, Access.READS)
    STATE = ("private working state", Content.PRIVATE, Access.UPDATES)
    WORDS_OUT = ("result of any length, which may be an operand too", Content.WORDS, Access.UPDATES)
    WORDS_IN = ("operand of any length", Content.WORDS, Access.READS)
    PM_FIELD = ("descriptor", Content.PM_FIELD, Access.READS)
    FIELD = ("private descriptor, whose first word is the length", Content.PRIVATE, Access.READS)
    TABLE = ("private table", Content.PRIVATE, Access.READS)
    ROM = ("address of a constant table that no pointer reaches", Content.UINT32, Access.BY_VALUE)
    RNG = ("random source", Content.RNG, Access.READS)
    VERIFIER = ("private state of a verification", Content.VERIFIER, Access.UPDATES)
    G1_OUT = ("resulting point of G1", Content.G1, Access.WRITES)
    G1_IN = ("point of G1", Content.G1, Access.READS)
    G2_OUT = ("resulting point of G2", Content.G2, Access.WRITES)
    G2_IN = ("point of G2", Content.G2, Access.READS)
    GT_OUT = ("resulting value of GT", Content.GT, Access.WRITES)
    GT_IN = ("value of GT", Content.GT, Access.READS)
    KEY_OUT = ("resulting key of a cipher", Content.KEY, Access.WRITES)
    KEY_IN = ("key of a cipher", Content.KEY, Access.READS)
    SIZE = ("length", Content.SIZE, Access.BY_VALUE)
    INT = ("number", Content.INT, Access.BY_VALUE)
    COUNT = (f"public number from 1 to {MOST_COUNT}", Content.INT, Access.BY_VALUE)
    UINT32 = ("long number", Content.UINT32, Access.BY_VALUE)

    def __init__(self, description: str, content: Content, access: Access) -> None:
        self.content, self.access = content, access
        self.is_pointer = access is not Access.BY_VALUE
        self.is_writable = access in (Access.WRITES, Access.UPDATES)
        self.is_input = access is not Access.WRITES
        self.is_element = content is Content.ELEMENT
        self.is_wide = content is Content.WIDE
        self.is_bytes = content is Content.BYTES
        self.is_group_member = content in (Content.G1, Content.G2, Content.GT)

    @property
    def is_loose(self) -> bool:
        return self in (Kind.LOOSE_OUT, Kind.LOOSE_IN)

    @property
    def is_address(self) -> bool:
        return self.is_pointer or self is Kind.ROM

    def declaration(self, prefix: str, name: str) -> str:
        qualifier = "const " if self.access is Access.READS else ""
        return f"{qualifier}{self.content.value.format(prefix)} {'*' if self.is_pointer else ''}{name}"


class Extent(NamedTuple):
    """What an address leads to. It is aligned to its unit, or to a word if that is shorter."""

    length: int
    unit: Literal["bytes", "halfwords", "words", "elements", "wides"]

    @property
    def is_of_field(self) -> bool:
        return self.unit in ("elements", "wides")

    @property
    def kind(self) -> Kind:
        """The kind of one unit, if the units are a field's elements or wide values."""
        return Kind.WIDE_TERM if self.unit == "wides" else Kind.IN


class Role(Enum):
    """Whom a function serves. That decides who may call it, and how its name and its symbol are spelled."""

    PUBLIC = ""  # a protocol, a cipher's function or a self-test
    FIELD = "fe_"  # a field's public arithmetic
    PART = "part_"  # a step of a field's longer functions
    FORMULA = "formula_"  # a formula on points, or in a tower of fields
    PSEUDO_MERSENNE = "pm_"  # public arithmetic in the field that a descriptor gives
    LOOP = "loop_"  # a step that all compact fields share
    KERNEL = "kernel_"  # what the runtime's C needs in assembly besides a field
    FOREIGN = "@"  # the firmware defines it, so its stem is its whole symbol

    @property
    def is_private(self) -> bool:
        return self in (Role.PART, Role.FORMULA, Role.LOOP, Role.KERNEL)

    @property
    def is_shared(self) -> bool:
        """Whether one copy serves all sets, so that its symbol has no set's name."""
        return self in (Role.PSEUDO_MERSENNE, Role.LOOP, Role.KERNEL)


_SHARED_NAMES = tuple(role.value for role in Role if role.is_shared)
_ROLES_NAMES = tuple(role.value for role in Role if role is not Role.PUBLIC)


def symbol_name(prefix: str, name: str) -> str:
    """Resolves a name by which an instruction, or the manifest's record of one, refers to a routine or a constant.

    With a `Function` at hand, ask it for its `symbol`.
    """
    if name.startswith(Role.FOREIGN.value):
        return name.removeprefix(Role.FOREIGN.value)
    return ("fg_" if name.startswith(_SHARED_NAMES) else prefix) + name


@dataclass(frozen=True, eq=False)
class Function:
    stem: str  # such as "mul", which its role makes "fe_mul"
    parameters: dict[str, Kind]
    formula: str
    returns: str = "void"
    role: Role = Role.PUBLIC
    is_bare: bool = False  # whether it may change the registers that the calling convention preserves
    is_wrapped: bool = False  # whether it calls the bare form, where the usual one does not
    is_beside_held: bool = False  # whether it stands for a bare form, without what that has in the accumulator
    extents: Mapping[str, Extent] = field(default_factory=dict)  # of each address, unless the function is a field's
    # For each byte string of a protocol that has a fixed length, the NAME of that length's macro FG_SET_NAME_BYTES.
    lengths: Mapping[str, str] = field(default_factory=dict)
    apart: tuple[str, ...] = ()  # the elements that may not be the same object as another

    def __post_init__(self) -> None:
        if self.role is Role.PUBLIC and self.stem.startswith(_ROLES_NAMES):
            raise ValueError(f"{self.stem} is spelled as if it had a role; pass its stem, and role=Role.NAME")

    @cached_property
    def name(self) -> str:
        """What instructions, the manifest and messages call it. It is unique within a set."""
        return (BARE if self.is_bare else WRAPPED if self.is_wrapped else "") + self.role.value + self.stem

    def symbol(self, prefix: str) -> str:
        """What the linker calls it, in the set that has this prefix."""
        if self.role is Role.FOREIGN:
            return self.stem
        return ("fg_" if self.role.is_shared else prefix) + self.name

    @property
    def is_private(self) -> bool:
        return self.is_bare or self.is_wrapped or self.role.is_private

    @cached_property
    def held(self) -> tuple[str | None, str | None]:
        """The element that a bare form takes in the accumulator, and the one that it leaves there, if there is one."""
        elements = [(name, kind) for name, kind in self.parameters.items() if kind.is_element]
        if not self.is_bare or self.is_beside_held:
            return None, None
        operand = next((name for name, kind in elements if kind.is_input), None)
        return operand, next((name for name, kind in elements if kind.is_writable), None)

    @cached_property
    def beside_held(self) -> "Function":
        """The same routine, with only the parameters that are passed besides the accumulator."""
        others = {name: kind for name, kind in self.parameters.items() if name not in self.held}
        return replace(self, parameters=others, is_beside_held=True) if any(self.held) else self

    @property
    def may_coincide(self) -> list[str]:
        """The parameters that may be one object."""
        adds_wide = Kind.WIDE_TERM in self.parameters.values()
        alike = (name for name, kind in self.parameters.items() if kind.is_element or (adds_wide and kind.is_wide))
        return [name for name in alike if name not in self.apart]

    def prototype(self, prefix: str) -> str:
        parameters = ", ".join(kind.declaration(prefix, name) for name, kind in self.parameters.items())
        return f"{self.returns} {self.symbol(prefix)}({parameters or 'void'})"


@cache
def bare(function: Function) -> Function:
    """The form that saves no registers. Its callers are generated, and save them once for many calls."""
    return replace(
        function, formula=f"{function.formula} It restores no register, so C must not call it.", is_bare=True
    )


@cache
def wrapped(function: Function) -> Function:
    """The form by which the runtime's C calls the bare one, so that a protocol does not link the usual one too."""
    return replace(function, is_wrapped=True)


def forms(function: Function) -> tuple[Function, ...]:
    """All that a field's function may have. They meet one contract."""
    return function, bare(function), wrapped(function)


def form_for_runtime(function: Function, routines: Container[str]) -> Function:
    return wrapped(function) if wrapped(function).name in routines else function


def foreign_function(symbol: str, parameters: dict[str, Kind]) -> Function:
    """One that goes by its whole symbol, such as the firmware's own."""
    return Function(symbol, parameters, "", role=Role.FOREIGN)


def hook_function(symbol: str) -> Function:
    return foreign_function(symbol, {})


_field, _part = partial(Function, role=Role.FIELD), partial(Function, role=Role.PART)
_UNARY = {"r": Kind.OUT, "a": Kind.IN}
_BINARY = {**_UNARY, "b": Kind.IN}

FROM_BYTES = _field(
    "from_bytes",
    {"r": Kind.OUT, "in": Kind.BYTES_IN},
    "r = the big-endian value at in. If that is outside the field, r = 0 and the status is FG_ERROR_ENCODING.",
    "fg_status",
)
TO_BYTES = _field("to_bytes", {"out": Kind.BYTES_OUT, "a": Kind.IN}, "out = a, big-endian and fully reduced.")
ZERO = _field("zero", {"r": Kind.OUT}, "r = 0.")
ONE = _field("one", {"r": Kind.OUT}, "r = 1.")
ADD = _field("add", _BINARY, "r = a + b.")
SUB = _field("sub", _BINARY, "r = a - b.")
NEG = _field("neg", _UNARY, "r = -a.")
MUL = _field("mul", _BINARY, "r = a * b.")
SQR = _field("sqr", _UNARY, "r = a * a.")
MUL_WIDE = _field("mul_wide", {"t": Kind.WIDE_OUT, "a": Kind.IN, "b": Kind.IN}, "t = a * b, not yet reduced.")
SQR_WIDE = _field("sqr_wide", {"t": Kind.WIDE_OUT, "a": Kind.IN}, "t = a * a, not yet reduced.")
REDUCE = _field("reduce", {"r": Kind.OUT, "t": Kind.WIDE_IN}, "r = the product in t. May overwrite t.")
_WIDE_TERMS = {"t": Kind.WIDE_OUT, "a": Kind.WIDE_TERM, "b": Kind.WIDE_TERM}
ADD_WIDE = _field("add_wide", _WIDE_TERMS, "t = a + b, not yet reduced.")
SUB_WIDE = _field("sub_wide", _WIDE_TERMS, "t = a - b, not yet reduced.")
MUL_SMALL = _field("mul_small", {**_UNARY, "k": Kind.UINT32}, "r = a * k.")
INV = _field("inv", _UNARY, "r = 1 / a, or 0 if a = 0.")
SQRT = _field(
    "sqrt", _UNARY, "r = the even root of a. If a has none, r = 0 and the status is FG_ERROR_NO_ROOT.", "fg_status"
)
IS_ZERO = _field("is_zero", {"a": Kind.IN}, "Returns 1 if a = 0, and otherwise 0.", "int")
EQUAL = _field("equal", {"a": Kind.IN, "b": Kind.IN}, "Returns 1 if a = b, and otherwise 0.", "int")
CMOV = _field("cmov", {"r": Kind.IN_OUT, "a": Kind.IN, "flag": Kind.INT}, "r = a, unless flag is 0.")
CSWAP = _field("cswap", {"a": Kind.IN_OUT, "b": Kind.IN_OUT, "flag": Kind.INT}, "Swaps a and b, unless flag is 0.")

BINARY_SQRT = _field(SQRT.stem, _UNARY, "r = the root of a. There is always one: the status is FG_OK.", "fg_status")
TRACE = _field("trace", {"a": Kind.IN}, "Returns the trace of a: 0 if x^2 + x = a has a solution, else 1.", "int")
HALF_TRACE = _field("half_trace", _UNARY, "r = the half-trace of a, so that r^2 + r = a + the trace of a.")

SELFTEST = Function(
    "selftest",
    {},
    "Checks carry cases in the field, and a known answer of each protocol without a pairing. Run it on the board.",
    "fg_status",
)
FIELD_SELFTEST = _field("selftest", {}, "Checks every field function, and links no protocol.", "fg_status")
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
    return (*_ARITHMETIC, INV, BINARY_SQRT, TRACE, *([HALF_TRACE] if degree % 2 else []), *_SELECTION)


# The parts that the longer functions are made of. They work on stored integers, not on the elements those stand for.
DECODE = _part(
    "decode",
    FROM_BYTES.parameters,
    "r = the big-endian integer at in. If that is p or more, r = 0 and the status is FG_ERROR_ENCODING.",
    "fg_status",
)
ENCODE = _part("encode", TO_BYTES.parameters, "out = the integer a, big-endian. Needs a < p.")
CANONICAL = _part("canonical", _UNARY, "r = the integer a modulo p, below p.")
HALF = _part("half", _UNARY, "r = a / 2. Point formulas call it.")
COPY = _part("copy", _UNARY, "r = a.")
LOW_BIT = _part("low_bit", {"a": Kind.IN}, "Returns bit 0 of the integer a.", "int")
POWER_STEP = _part(
    "power_step", {**_BINARY, "count": Kind.INT}, "r = a^(2^(count + 1)) * b. r may not be b; count is public."
)
SQUARES = _part("squares", {**_UNARY, "count": Kind.INT}, "r = a^(2^(count + 1)). count is public.")
ROOT_RESULT = _part(
    "root_result",
    {**_UNARY, "found": Kind.INT},
    "r = a if found is 1. If it is 0, r = 0 and the status is FG_ERROR_NO_ROOT.",
    "fg_status",
)
SPLIT = _part(
    "split", {"even": Kind.OUT, "odd": Kind.OUT, "a": Kind.IN}, "a = even^2 + z * odd^2. No two may coincide."
)
PREPARE = _part(
    "prepare", {"table": Kind.STATE, "b": Kind.IN}, "table = b times each polynomial of four bits, not reduced."
)
MUL_PREPARED = _part(
    "mul_prepared", {**_UNARY, "table": Kind.TABLE}, "r = a * b, for the b that the table was prepared from."
)
GCD_START = _part(
    "gcd_start",
    {"state": Kind.STATE, "matrix": Kind.STATE, "a": Kind.IN},
    "(f, g, d, e) = (p, a, 0, the scale that the rounds divide out), and delta = 1/2. Needs a < p.",
)
GCD_STEPS = _part(
    "gcd_steps",
    {"matrix": Kind.STATE, "state": Kind.STATE},
    "Runs one round of divsteps on the low words of f and g. Updates delta and writes their matrix, negated.",
)
_ROW = {"out": Kind.STATE, "pair": Kind.STATE, "row": Kind.STATE}
GCD_EXACT_ROW = _part("gcd_exact_row", _ROW, "out = (u * f + v * g) / 2^steps, for the row (u, v). All are signed.")
GCD_MODULAR_ROW = _part(
    "gcd_modular_row",
    _ROW,
    "out = (u * d + v * e) / 2^(steps + 1) modulo p, for the row (u, v). d, e and out lie between -2p and 2p.",
)
GCD_RESULT = _part(
    "gcd_result", {"r": Kind.OUT, "state": Kind.STATE}, "r = d times the sign of f, below p. Overwrites d."
)


def multiples_words(element_words: int) -> int:
    """The length of PREPARE's table. Its 16 rows are a word longer than an element, and are cut into 8-word pieces."""
    return 16 * 8 * (element_words // 8 + 1)
