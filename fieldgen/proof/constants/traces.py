"""The constants by which a binary curve solves quadratic equations and tests for its subgroup."""

from functools import partial

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.values import Specification, Value
from fieldgen.reference import polynomials

_SECOND_TRACE = "the quadratic form Tr(x H(x)) + Tr(x)"


def specifications(file: CurveFile) -> dict[str, Specification]:
    if file.entry.kind != "binary":
        return {}
    found = {"TRACE_ONE": Specification("fe", "an element of trace 1", partial(_check_trace_one, file))}
    if file.field_bits % 2:
        found["SECOND_TRACE"] = Specification("bit_products[]", _SECOND_TRACE, partial(_check_second_trace, file))
    return found


def _check_trace_one(file: CurveFile, value: Value) -> None:
    value.require(polynomials.trace(file.field.element(value), file.curve.modulus) == 1, "of trace 1")


def _check_second_trace(file: CurveFile, value: Value) -> None:
    """The form is the sum of the products of x's conjugates in pairs, and three properties single it out.

    Its polar form is Tr(u v) + Tr(u) Tr(v), which leaves a term Tr(c x) open. It is the same for x and x^2, so c is 0
    or 1. In odd degree Tr(1) is 1, so its value at 1 decides c.
    """
    degree, modulus = file.field_bits, file.curve.modulus
    rows, columns = [0] * degree, [0] * degree  # Bit j of row i, and bit i of column j, stand for the term x_i x_j.
    for run in value.members():
        low, high, length = run.numbers(range(degree), 3)
        run.require(low + length <= degree and length <= high + 1, "within the bits of an element")
        for step in range(length):
            rows[low + step] ^= 1 << high - step
            columns[high - step] ^= 1 << low + step

    def form(x: int) -> int:
        return sum((row & x).bit_count() for i, row in enumerate(rows) if x >> i & 1) % 2

    powers, mask = [polynomials.remainder(1 << i, modulus) for i in range(2 * degree - 1)], (1 << degree) - 1
    traces = sum(polynomials.trace(power, modulus) << i for i, power in enumerate(powers))
    for i in range(degree):
        polar = (traces >> i ^ traces * (traces >> i & 1)) & mask
        value.require(rows[i] ^ columns[i] == polar, f"{_SECOND_TRACE}, in its terms with bit {i}")
    is_invariant = all(form(powers[i]) == form(powers[2 * i]) for i in range(degree))
    pairs_of_ones = degree * (degree - 1) // 2
    value.require(is_invariant and form(1) == pairs_of_ones % 2, f"{_SECOND_TRACE}, in its linear terms")
