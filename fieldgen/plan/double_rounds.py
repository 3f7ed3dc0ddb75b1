"""The divsteps of `plan.inversion` in double rounds, for 16-bit cores with a 32-bit multiplier.

Two batches of 15 steps make one matrix, whose entries are limbs of two words. That halves the passes over the long
numbers, so loops are as quick as unrolled code for single rounds. One copy of them serves a field and its order.
A state has the limbs of f, g, d and e in turn. Only the top limb of a number is signed.
"""

from dataclasses import dataclass, replace

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan import looped
from fieldgen.plan.inversion import MATRIX_ENTRIES, D, Divsteps, F, steps_per_round
from fieldgen.plan.program import Constant, Program

WORD_BITS, LIMB_WORDS = 16, 2
LIMB_BITS, ROUND_STEPS = WORD_BITS * LIMB_WORDS, 2 * steps_per_round(WORD_BITS)
STRIDE = 4 * LIMB_WORDS  # words from one limb of a number to the next
# A round's matrix is followed by that of the last batch, which ends with zeta.
BATCH_AT = MATRIX_ENTRIES * LIMB_WORDS
MATRIX_WORDS = BATCH_AT + looped.MATRIX_WORDS
# Between the batches, the low words of f and g lie as in a state. The first batch's entries follow them, as limbs.
FIRST_AT = LIMB_WORDS + 1
HALFWAY_WORDS = FIRST_AT + BATCH_AT
# Where a plan has the limbs of f and g, those of d and e, -1/p modulo a limb, and a modulus. The first e comes last.
EXACT_LIMBS, MODULAR_LIMBS, FACTOR, MODULUS = 0, 1, 2, 4

_STATE = Kind.STATE
_ROW = {"out": _STATE, "pair": _STATE, "row": _STATE, "plan": Kind.FIELD}


def _shared(name: str, formula: str, returns: str = "void", /, **parameters: Kind) -> Function:
    return Function(f"gcd32_{name}", parameters, formula, returns, role=Role.LOOP)


START = _shared(
    "start",
    "(f, g, d, e) = (p, a, 0, a constant) and delta = 1/2. A plan holds the limbs of f and of d, -1/p modulo 2^32, a "
    "modulus and that constant. A state holds the 32-bit limbs of the four numbers in turn.",
    state=_STATE,
    matrix=_STATE,
    a=Kind.WORDS_IN,
    plan=Kind.FIELD,
)
ROUND = _shared("round", f"{ROUND_STEPS} divsteps.", next=_STATE, state=_STATE, matrix=_STATE, plan=Kind.FIELD)
STEPS = _shared("steps", f"Finds the matrix of {ROUND_STEPS} divsteps, and updates delta.", matrix=_STATE, state=_STATE)
BATCH = replace(looped.GCD_STEPS, stem="gcd32_batch")
HALFWAY = _shared(
    "halfway", "Applies a batch to the low limbs of f and g, and keeps it.", halfway=_STATE, state=_STATE, batch=_STATE
)
COMPOSE = _shared("compose", "matrix = the last batch times the one that was kept.", matrix=_STATE, halfway=_STATE)
EXACT_ROW = _shared("exact_row", f"out = (u * f + v * g) / 2^{ROUND_STEPS}, for the row (u, v).", **_ROW)
MODULAR_ROW = _shared("modular_row", f"out = (u * d + v * e + q * p) / 2^{LIMB_BITS}, for the row (u, v).", **_ROW)
SIGN = _shared("sign", "row = (f, 0), if f is 1 or -1.", row=_STATE, state=_STATE)
GATHER = _shared("gather", looped.GCD_GATHER.formula, "int", r=Kind.WORDS_OUT, number=_STATE, plan=Kind.FIELD)
RESULT = _shared(
    "result",
    f"r = d times the sign of f, over 2^{LIMB_BITS}, modulo p. Overwrites the spare state.",
    r=Kind.WORDS_OUT,
    spare=_STATE,
    state=_STATE,
    plan=Kind.FIELD,
)


def limbs(p: int) -> tuple[int, int]:
    """Of f and g, whose size is p at most, and of d and e, which a round takes from below 2p to below 1.5p."""
    return -(-(p.bit_length() + 1) // LIMB_BITS), -(-(p.bit_length() + 2) // LIMB_BITS)


def plan_words(p: int) -> tuple[int, ...]:
    """All that a row reads."""
    high, low = divmod(pow(-p, -1, 1 << LIMB_BITS), 1 << WORD_BITS)
    return *limbs(p), low, high, *looped.modulus_words(p, -(-p.bit_length() // WORD_BITS), WORD_BITS)


@dataclass(frozen=True)
class DoubleRounds(Divsteps):
    @property
    def steps(self) -> int:
        return ROUND_STEPS

    @property
    def words(self) -> int:
        return LIMB_WORDS * max(limbs(self.field.prime))

    @property
    def scale(self) -> int:
        """Each round takes two bits off s, and the product by f's sign takes a limb."""
        return (1 << 2 * (self.field.radix_bits + self.rounds) + LIMB_BITS) % self.field.prime

    @property
    def constant(self) -> Constant:
        words = plan_words(self.field.prime)
        value = sum(word << WORD_BITS * index for index, word in enumerate((*words, self.scale)))
        return Constant("inversion_plan", value, len(words) + self.words)


def programs(plan: DoubleRounds) -> list[Program]:
    return [_inversion(plan), _round(), _steps(), _result()]


def _inversion(plan: DoubleRounds) -> Program:
    field, constant = plan.field, plan.constant
    program = Program(fn.INV, f"{plan.rounds} rounds of {plan.steps} Bernstein-Yang divsteps")
    r, a = program.parameters
    matrix = program.local("matrix", MATRIX_WORDS)
    # A row also stores the limb that it drops, below the others.
    even, odd = (program.local(name, STRIDE + 4 * plan.words).part("f", STRIDE) for name in ("even", "odd"))
    if field.bound > field.prime:
        program.call(fn.CANONICAL, r, a)
    program.call(START, even, matrix, r if field.bound > field.prime else a, constant)
    with program.loop("rounds", plan.rounds // 2):
        program.call(ROUND, odd, even, matrix, constant)
        program.call(ROUND, even, odd, matrix, constant)
    if plan.rounds % 2:
        program.call(ROUND, odd, even, matrix, constant)
    program.call(RESULT, r, *((even, odd) if plan.rounds % 2 else (odd, even)), constant)
    return program


def _round() -> Program:
    program = Program(ROUND, "")
    new, old, matrix, plan = program.parameters
    program.call(STEPS, matrix, old)
    for apply, first in ((EXACT_ROW, F), (MODULAR_ROW, D)):
        for row, number in enumerate((first, first + 1)):
            out, pair = new.part("fgde"[number], LIMB_WORDS * number), old.part("fgde"[first], LIMB_WORDS * first)
            program.call(apply, out, pair, matrix.part(f"row{row}", 2 * LIMB_WORDS * row), plan)
    return program


def _steps() -> Program:
    """A batch gives its matrix negated, so the product of two has the true sign."""
    program = Program(STEPS, "")
    matrix, state = program.parameters
    batch, halfway = matrix.part("batch", BATCH_AT), program.local("halfway", HALFWAY_WORDS)
    program.call(BATCH, batch, state)
    program.call(HALFWAY, halfway, state, batch)
    program.call(BATCH, batch, halfway)
    program.call(COMPOSE, matrix, halfway)
    return program


def _result() -> Program:
    program = Program(RESULT, "")
    r, spare, state, plan = program.parameters
    modulus, row = plan.part("modulus", MODULUS), program.local("row", 2 * LIMB_WORDS)
    program.call(SIGN, row, state)
    program.call(MODULAR_ROW, spare, state.part("d", LIMB_WORDS * D), row, plan)
    top = program.evaluate("top", GATHER, r, spare, plan)
    program.call(looped.CORRECT, r, program.evaluate("top", looped.RESTORE, r, top, 0, modulus), modulus)
    return program
