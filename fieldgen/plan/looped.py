"""The routines that all compact fields share, and those of them that are programs.

Each takes a descriptor whose first word is n, the length of an element in words. In the descriptor of a modulus,
n is followed by -1/p modulo a word, by p, and by two zero words. In an fg_pm_field it is followed by c, for
p = 2^(16n - 1) - c.
"""

from dataclasses import replace

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan.inversion import D, F, matrix_words
from fieldgen.plan.program import Local, Program, Variable

MODULUS_HEADER_WORDS, MODULUS_PADDING_WORDS, MATRIX_WORDS = 2, 2, matrix_words(16)
# An inversion's two states of four numbers are interleaved word by word, so that all offsets are constants.
GCD_STRIDE = 8

_OUT, _IN, _INT, _STATE = Kind.WORDS_OUT, Kind.WORDS_IN, Kind.INT, Kind.STATE


def _loop(name: str, formula: str, returns: str = "void", **parameters: Kind) -> Function:
    return Function(name, {**parameters, "field": Kind.FIELD}, formula, returns, role=Role.LOOP)


SET = _loop("set", "r = the integer k.", r=_OUT, k=Kind.UINT32)
COPY = _loop("copy", "r = a.", r=_OUT, a=_IN)
XOR = _loop("xor", "r = a XOR b.", r=_OUT, a=_IN, b=_IN)
CMOV = _loop("cmov", fn.CMOV.formula, r=_OUT, a=_IN, flag=_INT)
CSWAP = _loop("cswap", fn.CSWAP.formula, a=_OUT, b=_OUT, flag=_INT)
IS_ZERO = _loop("is_zero", "Returns 1 if all words of a are 0, and otherwise 0.", "int", a=_IN)
REVERSE = Function(
    "reverse",
    {"out": Kind.BYTES_OUT, "in": Kind.BYTES_IN, "unused": _INT, "field": Kind.FIELD},
    "Copies 2n - unused bytes in reverse order. No overlap.",
    role=Role.LOOP,
)
CHECK = _loop("check", "Unless r < limit, r = 0 and the status is FG_ERROR_ENCODING.", "fg_status", r=_OUT, limit=_IN)
ROOT_RESULT = _loop("root_result", fn.ROOT_RESULT.formula, "fg_status", r=_OUT, a=_IN, found=_INT)
MUL_WIDE = _loop("mul_wide", "t = a * b, in 2n words. t overlaps neither.", t=_OUT, a=_IN, b=_IN)
SQR_WIDE = _loop("sqr_wide", "t = a * a, in 2n words. No overlap.", t=_OUT, a=_IN)
ADD = _loop("add", "r = a + b. Returns the carry.", "int", r=_OUT, a=_IN, b=_IN)
SUB = _loop("sub", "r = a - b. Returns -1 on a borrow, and otherwise 0.", "int", r=_OUT, a=_IN, b=_IN)
RESTORE = _loop(
    "restore",
    "Adds p to r if its top word, top + borrow, is negative. Returns the new top word.",
    "int",
    r=_OUT,
    top=_INT,
    borrow=_INT,
)
CORRECT = _loop("correct", "Subtracts p from r, whose top word is top, unless it is below p.", r=_OUT, top=_INT)
MONTGOMERY = _loop(
    "montgomery", "r = (t + q * p) / R, below 2p. Returns its top word. Overwrites t.", "int", r=_OUT, t=_OUT
)
INVERT = _loop(
    "invert", "r = 1 / a, below 1.01 p, or 0 if a = 0. Returns its top word. Needs a < p.", "int", r=_OUT, a=_IN
)
GCD_START = _loop(
    "gcd_start",
    "(f, g, d, e) = (p, a, 0, 2^15) and delta = 1/2. Returns half the rounds, which are at least 2.5 n.",
    "int",
    state=_STATE,
    matrix=_STATE,
    a=_IN,
)
GCD_ROUND = _loop("gcd_round", "One round of divsteps.", next=_STATE, state=_STATE, matrix=_STATE)
GCD_STEPS = replace(fn.GCD_STEPS, role=Role.LOOP)
GCD_ROW = _loop(
    "gcd_row",
    "out = (2 (u * x + v * y) + q * p) / 2^16, signed, for the row (u, v). q is 0 where x and y are f and g.",
    out=_STATE,
    pair=_STATE,
    row=_STATE,
)
GCD_GATHER = _loop("gcd_gather", "r = a number of the state. Returns its top word.", "int", r=_OUT, number=_STATE)
WORD_PRODUCT = Function(
    "word_product", {}, "r4:r5 = r4 * r5. Keeps all other registers, and is not for C.", role=Role.LOOP
)
CARRYLESS_PRODUCT = Function(
    "carryless_product", {}, "r4:r5 = r4 * r6, as polynomials. Overwrites r7 too, and is not for C.", role=Role.LOOP
)


def _pm(function: Function) -> Function:
    """The form of a field's function that takes arrays of words, and the descriptor as its last argument."""
    kinds = {Kind.IN: _IN} | dict.fromkeys((Kind.OUT, Kind.IN_OUT, Kind.WIDE_OUT, Kind.WIDE_IN), _OUT)
    parameters = {name: kinds.get(kind, kind) for name, kind in function.parameters.items()}
    return replace(function, role=Role.PSEUDO_MERSENNE, parameters={**parameters, "field": Kind.PM_FIELD})


# A square root needs a chain made for its prime, so it is the one function that a descriptor cannot give.
PM = {function: _pm(function) for function in (*fn.PRIME_FUNCTIONS, fn.CANONICAL) if function is not fn.SQRT}
PM_MODULUS = Function(
    "pm_modulus", {"modulus": _STATE, "field": Kind.PM_FIELD}, "Writes the field's modulus.", role=Role.LOOP
)


def modulus_words(p: int, length: int, word_bits: int) -> tuple[int, ...]:
    """The descriptor of a modulus."""
    radix = 1 << word_bits
    return length, pow(-p, -1, radix), *(p // radix**index % radix for index in range(length + MODULUS_PADDING_WORDS))


def prime_of(modulus: Variable) -> Variable:
    return modulus.part("p", MODULUS_HEADER_WORDS)


def modular_programs() -> list[Program]:
    return [_correct(), _invert(), _gcd_round()]


def _correct() -> Program:
    program = Program(CORRECT, "")
    r, top, modulus = program.parameters
    program.call(RESTORE, r, top, program.evaluate("borrow", SUB, r, r, prime_of(modulus), modulus), modulus)
    return program


def _invert() -> Program:
    """Unlike the unrolled form, d and e are divided exactly as f and g are, so they may grow by p a round."""
    program = Program(INVERT, "Bernstein-Yang divsteps")
    r, a, modulus = program.parameters
    matrix = program.local("matrix", MATRIX_WORDS)
    program.local("the low word that a row drops", GCD_STRIDE)
    even = program.last_local("even", modulus, GCD_STRIDE, GCD_STRIDE * MODULUS_PADDING_WORDS)
    odd = Local("odd", even.offset + GCD_STRIDE // 2)
    with program.loop("rounds", program.evaluate("count", GCD_START, even, matrix, a, modulus)):
        program.call(GCD_ROUND, odd, even, matrix, modulus)
        program.call(GCD_ROUND, even, odd, matrix, modulus)
    # The low words of f and g are now the row (1 or -1, 0). It sets the sign, and brings d to within p/256 of [0, p).
    program.call(GCD_ROW, odd, even.part("d", D), even.part("f", F), modulus)
    top = program.evaluate("top", GCD_GATHER, r, odd, modulus)
    program.result = program.evaluate("top", RESTORE, r, top, 0, modulus)
    return program


def _gcd_round() -> Program:
    program = Program(GCD_ROUND, "")
    new, old, matrix, modulus = program.parameters
    program.call(GCD_STEPS, matrix, old)
    for first in (F, D):
        for row in range(2):
            out, pair = new.part("fgde"[first + row], first + row), old.part("fgde"[first], first)
            program.call(GCD_ROW, out, pair, matrix.part(f"row{row}", 2 * row), modulus)
    return program


def pseudo_mersenne_programs() -> list[Program]:
    programs: list[Program] = []

    def define(function: Function) -> tuple[Program, list[Variable]]:
        programs.append(program := Program(PM[function], ""))
        return program, program.parameters

    def modulus_for(program: Program, field: Variable) -> Local:
        modulus = program.last_local("modulus", field, 1, MODULUS_HEADER_WORDS + MODULUS_PADDING_WORDS)
        program.call(PM_MODULUS, modulus, field)
        return modulus

    for function, wide in ((fn.MUL, MUL_WIDE), (fn.SQR, SQR_WIDE)):
        program, (r, *operands, field) = define(function)
        program.call(wide, t := program.last_local("t", field, 2), *operands, field)
        program.call(PM[fn.REDUCE], r, t, field)

    for function, value in ((fn.ZERO, 0), (fn.ONE, 1)):
        program, (r, field) = define(function)
        program.call(SET, r, value, field)

    for function, shared in ((fn.MUL_WIDE, MUL_WIDE), (fn.SQR_WIDE, SQR_WIDE), (fn.CMOV, CMOV), (fn.CSWAP, CSWAP)):
        program, parameters = define(function)
        program.call(shared, *parameters)

    program, (r, a, field) = define(fn.NEG)
    program.call(SET, zero := program.last_local("zero", field, 1), 0, field)
    program.call(PM[fn.SUB], r, zero, a, field)

    for function in (fn.CANONICAL, fn.INV):
        program, (r, a, field) = define(function)
        program.call(COPY, r, a, field)
        modulus = modulus_for(program, field)
        for _ in range(2):  # 2^(16n) is a little over 2p
            program.call(CORRECT, r, 0, modulus)
        if function is fn.INV:
            program.call(INVERT, r, r, modulus)  # whose top word is 0, thanks to the spare bit

    program, (r, source, field) = define(fn.FROM_BYTES)
    program.call(REVERSE, r, source, 0, field)
    prime = modulus_for(program, field).part("p", MODULUS_HEADER_WORDS)
    program.result = program.evaluate("status", CHECK, r, prime, field)

    program, (out, a, field) = define(fn.TO_BYTES)
    program.call(PM[fn.CANONICAL], reduced := program.last_local("value", field, 1), a, field)
    program.call(REVERSE, out, reduced, 0, field)

    program, (a, field) = define(fn.IS_ZERO)
    program.call(PM[fn.CANONICAL], reduced := program.last_local("value", field, 1), a, field)
    program.result = program.evaluate("zero", IS_ZERO, reduced, field)

    program, (a, b, field) = define(fn.EQUAL)
    program.call(PM[fn.SUB], difference := program.last_local("difference", field, 1), a, b, field)
    program.result = program.evaluate("zero", PM[fn.IS_ZERO], difference, field)
    return programs
