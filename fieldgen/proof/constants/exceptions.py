"""Whether enough of a secret multiplication's last steps use the complete addition.

The usual addition fails if the sum so far is 0, the entry or its negative. The multiplier of each such difference is a
sum of distinct powers of the base with signs, or is odd, so it is not 0. It can then stand for the neutral element only
if it is long, and it is long only in the last steps, when few powers of the base have been divided out.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.lattice import lattice_of
from fieldgen.proof.constants.tau import SIZE_OF_SIGNS, SLACK
from fieldgen.proof.verdicts import NotProved
from fieldgen.reference.curves import Edwards


def check_in_base_two(file: CurveFile, macro: str, steps: int, step_bits: int, rows: int = 1) -> None:
    """Step i has the weight 2^(i * step_bits), and adds terms in rows that lie `steps * step_bits` bits apart."""
    if isinstance(file.curve, Edwards):  # Its addition has no exception in a group of odd order.
        return
    # Lengths count basis vectors of the multipliers that stand for 0. `unit` bounds the length of 1 in each part.
    reach, unit = Fraction(1), Fraction(1, file.curve.order)
    if file.is_set("GLV"):
        lattice = lattice_of(file)
        reach, unit = lattice.reach, unit * max(abs(v.x) + abs(v.y) for v in (lattice.first, lattice.second))
    # This bounds the terms from a step on, over its weight. The entry is no larger.
    left = sum(1 << row * steps * step_bits for row in range(rows)) << step_bits
    _check(file, macro, [reach / (1 << step * step_bits) + 2 * left * unit > 1 for step in range(steps)])


def check_columns_in_base_tau(file: CurveFile, size: float, columns: int, rows: int) -> None:
    """`size` bounds the split scalar's. Besides the entry, this column's terms and all later ones are left."""
    entry = sum(2 ** (row * columns / 2) for row in range(rows))
    sizes = [size / 2 ** (column / 2) + entry * (2 + SIZE_OF_SIGNS) for column in range(columns)]
    check_in_base_tau(file, "COMB_RISKY_COLUMNS", sizes)


def check_in_base_tau(file: CurveFile, macro: str, sizes: Sequence[float]) -> None:
    """The order divides the norm of a number that stands for 0."""
    _check(file, macro, [size * SLACK >= isqrt(file.curve.order) for size in sizes])


def _check(file: CurveFile, macro: str, are_risky: Sequence[bool]) -> None:
    """The last step comes first."""
    needed = max((step + 1 for step, is_risky in enumerate(are_risky) if is_risky), default=0)
    if (found := file.number(macro, range(1 << 15))) < needed:
        raise NotProved(f"{macro} is {found}, but only steps before the last {needed} are shown to meet no exception")
