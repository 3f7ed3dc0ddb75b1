"""The numbers a + b tau, where tau is the Frobenius map of a Koblitz curve, and tau^2 = mu tau - 2."""

from dataclasses import dataclass
from itertools import product
from math import isqrt, sqrt

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.verdicts import Refuted
from fieldgen.reference import polynomials
from fieldgen.reference.curves import Binary, Point

Number = tuple[int, int]

# A number's size is the root of its norm. Bounds on sizes are floats, whose rounding errors are far below this.
SLACK = 1 + 2**-20
SIZE_OF_SIGNS = 1 / (sqrt(2) - 1)  # bounds any sum of 1 or -1 over tau, tau^2 and so on


@dataclass(frozen=True)
class Tau:
    mu: int
    modulus: int  # of the curve's field

    def norm(self, number: Number) -> int:
        a, b = number
        return a * a + self.mu * a * b + 2 * b * b

    def times_tau(self, number: Number) -> Number:
        a, b = number
        return -2 * b, a + self.mu * b

    def divides(self, exponent: int, number: Number) -> bool:
        """Whether this power of tau does. Tau divides just the numbers whose a is even."""
        a, b = number
        for _ in range(exponent):
            if a % 2:
                return False
            a, b = b + self.mu * a // 2, -a // 2
        return True

    def up_to(self, norm: int) -> list[Number]:
        """The square of either coordinate is at most 8/7 of the norm."""
        reach = isqrt(8 * norm // 7)
        span = range(-reach, reach + 1)
        return [number for number in product(span, span) if self.norm(number) <= norm]

    def image(self, point: Point, times: int = 1) -> Point:
        for _ in range(times):
            point = point and (polynomials.square(point[0], self.modulus), polynomials.square(point[1], self.modulus))
        return point


def tau_of(file: CurveFile) -> Tau | None:
    """None if the C writes scalars in base 2."""
    curve = file.curve
    if not file.is_set("TAU_RESIDUE"):
        return None
    if not (type(curve) is Binary and curve.a in (0, 1) and curve.b == 1):
        raise Refuted("TAU_RESIDUE is set, but the curve is not a Koblitz curve")
    return Tau(1 if curve.a else -1, curve.modulus)
