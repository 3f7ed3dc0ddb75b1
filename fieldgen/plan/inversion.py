"""Inversion by the divsteps of Bernstein and Yang (2019), starting from delta = 1/2.

The state is four signed numbers (f, g, d, e) with d * a = f * s and e * a = g * s modulo p, for a public scale s.
A round finds the matrix of its steps from the low words of f and g, and applies it to both pairs. When g reaches 0,
f is 1 or -1, and d is the inverse up to that sign. For a = 0, d stays a multiple of p.
"""

from dataclasses import dataclass

from fieldgen.interface import functions as fn
from fieldgen.plan.powers import Slots, raise_to
from fieldgen.plan.program import Local, Program
from fieldgen.plan.representation import Representation

F, G, D, E = range(4)  # the order of the numbers in a state
MATRIX_ENTRIES = 4
_ZETA_BITS = 16


def matrix_words(word_bits: int) -> int:
    """The matrix holds its two rows, and after them zeta = -(delta + 1/2)."""
    return MATRIX_ENTRIES + -(-_ZETA_BITS // word_bits)


def steps_per_round(word_bits: int) -> int:
    """Entries of the matrix lie in (-2^steps, 2^steps], so their negatives just fit a signed word."""
    return word_bits - 1


@dataclass(frozen=True)
class Divsteps:
    field: Representation

    @property
    def steps(self) -> int:
        return steps_per_round(self.field.word_bits)

    @property
    def rounds(self) -> int:
        """Enough for 0 <= g <= f <= 2^bits, by the bound proved in HOL Light (DIVSTEP_ENDTOEND_BITS_SIMPLE)."""
        needed = -(-(9437 * self.field.prime.bit_length() + 1) // 4096)
        return -(-needed // self.steps)

    @property
    def words(self) -> int:
        """The length of each of the four numbers.

        A round takes |d|, |e| < 2p to between -p and 2p, which needs a sign and one more bit.
        """
        return -(-(self.field.prime.bit_length() + 2) // self.field.word_bits)

    @property
    def scale(self) -> int:
        """The first s. Each round halves it, since d and e lose a whole word where f and g lose a bit less."""
        return (1 << 2 * self.field.radix_bits + self.rounds) % self.field.prime


def inversion(field: Representation) -> Program:
    plan = Divsteps(field)
    program = Program(fn.INV, f"{plan.rounds} rounds of {plan.steps} Bernstein-Yang divsteps")
    r, a = program.parameters
    matrix = program.local("matrix", matrix_words(field.word_bits))
    even, odd = program.local("even", 4 * plan.words), program.local("odd", 4 * plan.words)

    def one_round(old: Local, new: Local) -> None:
        def number(state: Local, index: int) -> Local:
            return state.part("fgde"[index], index * plan.words)

        program.call(fn.GCD_STEPS, matrix, old)
        for apply, first in ((fn.GCD_EXACT_ROW, F), (fn.GCD_MODULAR_ROW, D)):
            for row in range(2):
                program.call(apply, number(new, first + row), number(old, first), matrix.part(f"row{row}", 2 * row))

    if field.bound > field.prime:
        program.call(fn.CANONICAL, odd, a)
    program.call(fn.GCD_START, even, matrix, odd if field.bound > field.prime else a)
    with program.loop("rounds", plan.rounds // 2):
        one_round(even, odd)
        one_round(odd, even)
    if plan.rounds % 2:
        one_round(even, odd)
    program.call(fn.GCD_RESULT, r, odd if plan.rounds % 2 else even)
    return program


def inversion_by_power(field: Representation) -> Program:
    """Several times slower, but it needs no kernel of its own."""
    program = Program(fn.INV, "a^(p - 2)")
    r, a = program.parameters
    program.call(fn.COPY, r, raise_to(program, Slots(program, field.words), a, field.prime - 2))
    return program
