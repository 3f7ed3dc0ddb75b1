"""The divsteps of `plan.inversion` on limbs of 30 bits, for 32-bit cores with quick signed products.

A round is two batches of 15 steps, in each of which a row of the matrix fits one word. Limbs and the matrix's entries
are stored doubled. So each product comes out times 4, and a word ends where a limb does. Only the top limb is signed.
The limbs of f and g alternate in memory, as do those of d and e, and each pair is updated in place.
"""

from dataclasses import dataclass, replace

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, Role, bare
from fieldgen.plan.inversion import Divsteps, matrix_words
from fieldgen.plan.program import Program

BATCHES, BATCH_STEPS = 2, 15
LIMB_BITS = BATCHES * BATCH_STEPS
PAIR = 2  # words from one limb of a number to the next

_PAIR_AND_MATRIX = {"pair": Kind.STATE, "matrix": Kind.STATE}
_LIMBS = f"The two numbers alternate in limbs of {LIMB_BITS} bits. Limbs and entries are stored doubled."

STEPS = replace(
    fn.GCD_STEPS,
    stem="gcd_packed_steps",
    formula=f"Runs {LIMB_BITS} divsteps on the low limbs of f and g. Updates delta and writes their matrix, times -2.",
)
EXACT_PAIR = Function(
    "gcd_exact_pair", _PAIR_AND_MATRIX, f"(f, g) = matrix * (f, g) / 2^{LIMB_BITS}. {_LIMBS}", role=Role.PART
)
MODULAR_PAIR = Function(
    "gcd_modular_pair",
    _PAIR_AND_MATRIX,
    f"(d, e) = matrix * (d, e) / 2^{LIMB_BITS} modulo p, which makes them at most p/2 larger. {_LIMBS}",
    role=Role.PART,
)
SIGN = replace(fn.GCD_STEPS, stem="gcd_sign", formula="Writes the matrix that takes (d, e) to (d times f's sign, 0).")
RESULT = Function(
    "gcd_from_limbs",
    {"r": Kind.OUT, "pair": Kind.STATE},
    "r = d, or d + p if d is negative. Needs |d| < p.",
    role=Role.PART,
)


@dataclass(frozen=True)
class LimbDivsteps(Divsteps):
    @property
    def steps(self) -> int:
        return LIMB_BITS

    @property
    def words(self) -> int:
        return limbs(self.field.prime, self.rounds)

    @property
    def scale(self) -> int:
        """The rounds keep s as it is, and the product by f's sign takes a limb off it."""
        return (1 << 2 * self.field.radix_bits + LIMB_BITS) % self.field.prime


def limbs(p: int, rounds: int) -> int:
    """d and e start below p, grow by up to p/2 in each round, and have a sign."""
    return -(-(((rounds + 2) * (p + 1) // 2).bit_length() + 1) // LIMB_BITS)


def inversion(plan: LimbDivsteps) -> Program:
    """The routines of a round take all registers, so they are bare, and those are saved once."""
    field = plan.field
    program = Program(fn.INV, f"{plan.rounds} rounds of {plan.steps} Bernstein-Yang divsteps")
    r, a = program.parameters
    matrix, state = program.local("matrix", matrix_words(field.word_bits)), program.local("state", 4 * plan.words)
    exact, modular = state.part("fg", 0), state.part("de", PAIR * plan.words)
    if field.bound > field.prime:
        program.call(fn.CANONICAL, r, a)
    program.call(fn.GCD_START, state, matrix, r if field.bound > field.prime else a)
    with program.loop("rounds", plan.rounds):
        program.call(bare(STEPS), matrix, exact, comment="matrix = one round of divsteps on (f, g)")
        program.call(bare(EXACT_PAIR), exact, matrix, comment="(f, g) = matrix times (f, g)")
        program.call(bare(MODULAR_PAIR), modular, matrix, comment="(d, e) = matrix times (d, e), modulo p")
    program.call(SIGN, matrix, exact)
    program.call(bare(MODULAR_PAIR), modular, matrix, comment="give d the sign of f; the division brings it below p")
    program.call(RESULT, r, modular)
    return program
