"""Binary fields in a polynomial basis: what follows from the modulus, and the functions that are programs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Status
from fieldgen.plan.layout import Layout
from fieldgen.plan.powers import Slots, raise_to, square_repeatedly
from fieldgen.plan.program import Constant, Program
from fieldgen.sets.binary_algebra import BinaryElement, Residues


@dataclass(frozen=True)
class Polynomials(Layout):
    """Bit i of an element is its coefficient of z^i. Elements are always fully reduced."""

    kind = "binary"
    exponents: tuple[int, ...]  # of the modulus, falling
    word_bits: int

    @property
    def degree(self) -> int:
        return self.exponents[0]

    @property
    def modulus(self) -> int:
        return sum(1 << exponent for exponent in self.exponents)

    @property
    def order(self) -> int:
        return 1 << self.degree

    @property
    def bound(self) -> int:
        return self.order

    @property
    def wide_bound(self) -> int:
        return 1 << 2 * self.degree - 1

    @property
    def functions(self) -> tuple[Function, ...]:
        return fn.binary_functions(self.degree)

    def stored(self, value: int) -> int:
        return value

    def quotient_passes(self, bits: int) -> list[list[int]]:
        """For each pass, the right shifts to add. Together they turn t div z^m, of that many bits, into t div f.

        With x the sum of the shifts by m - e, the quotient is the high part over 1 + x, and 1/(1 + x) is
        (1 + x)(1 + x^2)(1 + x^4)... So a second term close to the top costs only a few more passes.
        """
        passes, gaps = [], [self.degree - exponent for exponent in self.exponents[1:]]
        while gaps := [gap for gap in gaps if gap < bits]:
            passes.append(gaps)
            gaps = [2 * gap for gap in gaps]
        return passes

    @cached_property
    def root_of_z(self) -> int:
        z = BinaryElement(0, Residues(self.modulus)).sibling(0b10)
        return z.squared(self.degree - 1).numbers[0]

    @cached_property
    def trace_mask(self) -> int:
        """Bit k is the trace of z^k."""
        return sum(total % 2 << k for k, total in enumerate(power_sums(self.exponents)[: self.degree]))

    @property
    def definition(self) -> str:
        return "f = " + " + ".join({0: "1", 1: "z"}.get(exponent, f"z^{exponent}") for exponent in self.exponents)

    @property
    def description(self) -> str:
        return "shifts and XORs"

    @property
    def meaning(self) -> str:
        return "its coefficients, that of z^i in bit i"

    @property
    def bound_text(self) -> str:
        return f"2^{self.degree}"

    @property
    def wide_text(self) -> str:
        return f"< 2^{2 * self.degree - 1}"


def power_sums(exponents: Sequence[int]) -> list[int]:
    """Of the modulus's roots, as a polynomial over the integers modulo 4, by Newton's identities."""
    degree, sums = exponents[0], [exponents[0] % 4]
    gaps = [degree - exponent for exponent in exponents[1:]]
    for k in range(1, 2 * degree - 1):
        sums.append(-sum(sums[k - gap] if gap < k else k for gap in gaps if gap <= k) % 4)
    return sums


def spread(value: int) -> int:
    """The square of a polynomial: a zero goes between each two bits."""
    return int(f"{value:b}", 4)


def inversion(field: Polynomials) -> Program:
    """Itoh and Tsujii (1988): the chain for a^(2^m - 2) is made of runs of ones, each about twice the last."""
    program = Program(fn.INV, "Itoh-Tsujii")
    r, a = program.parameters
    program.call(fn.SQR, r, raise_to(program, Slots(program, field.words), a, field.order // 2 - 1))
    return program


def half_trace(field: Polynomials) -> Program:
    program = Program(fn.HALF_TRACE, "the sum of a^(4^i), by Horner's rule")
    r, a = program.parameters
    term = program.local("a", field.words)
    program.call(fn.COPY, term, a)
    program.call(fn.COPY, r, a)
    with program.loop("terms", field.degree // 2):
        program.call(fn.SQR, r, r)
        program.call(fn.SQR, r, r)
        program.call(fn.ADD, r, r, term)
    return program


def root_by_product(field: Polynomials) -> Program:
    program = Program(fn.BINARY_SQRT, "even + odd * sqrt(z), by fe_mul", result=Status.OK)
    r, a = program.parameters
    even, odd = program.local("even", field.words), program.local("odd", field.words)
    program.call(fn.SPLIT, even, odd, a)
    program.call(fn.MUL, odd, odd, Constant("root_of_z", field.root_of_z))
    program.call(fn.ADD, r, even, odd)
    return program


def root_by_squaring(field: Polynomials) -> Program:
    program = Program(fn.BINARY_SQRT, "a^(2^(m - 1))", result=Status.OK)
    r, a = program.parameters
    program.call(fn.SQR, r, a)
    square_repeatedly(program, r, field.degree - 2)
    return program
