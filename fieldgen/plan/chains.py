"""Addition chains for the fixed exponents of square roots."""

from typing import NamedTuple

# A squaring costs about three quarters of a product.
_SQUARE_COST, _PRODUCT_COST = 3, 4
# Each further bit doubles the table on the stack and saves under 3%.
_WIDEST_WINDOW = 4


class Step(NamedTuple):
    """x^`source`, squared `squarings` times, times x^`factor`. A factor of 0 means no product."""

    source: int
    squarings: int
    factor: int

    @property
    def exponent(self) -> int:
        return (self.source << self.squarings) + self.factor


def addition_chain(exponent: int) -> list[Step]:
    """Steps that lead from x to x^`exponent`, each using only earlier results."""
    leading_ones = len(f"{exponent:b}".split("0")[0])
    tables = [_odd_powers(width) + runs for width in range(1, _WIDEST_WINDOW + 1) for runs in ([], _runs(leading_ones))]
    return min((_needed(table + _scan(exponent, table), exponent) for table in tables), key=cost)


def cost(chain: list[Step]) -> int:
    return sum(step.squarings * _SQUARE_COST + bool(step.factor) * _PRODUCT_COST for step in chain)


def _odd_powers(width: int) -> list[Step]:
    return [Step(1, 1, 0), *(Step(odd - 2, 0, 2) for odd in range(3, 1 << width, 2))]


def _runs(length: int) -> list[Step]:
    """Exponents of the form 2^n - 1, up to n = `length`."""
    if length == 1:
        return []
    shorter = length - 1 if length % 2 else length // 2
    return [*_runs(shorter), Step((1 << shorter) - 1, length - shorter, (1 << length - shorter) - 1)]


def _scan(exponent: int, table: list[Step]) -> list[Step]:
    """Consume the exponent from the top, always by the longest entry of the table that matches."""
    patterns = sorted({"1"} | {f"{step.exponent:b}" for step in table if step.exponent % 2}, key=len, reverse=True)
    bits = f"{exponent:b}"
    steps = []
    done = 0
    while (start := bits.find("1", done)) >= 0:
        pattern = next(pattern for pattern in patterns if bits.startswith(pattern, start))
        end = start + len(pattern)
        if done:
            steps.append(Step(int(bits[:done], 2), end - done, int(pattern, 2)))
        done = end
    if done < len(bits):
        steps.append(Step(int(bits[:done], 2), len(bits) - done, 0))
    return steps


def _needed(steps: list[Step], exponent: int) -> list[Step]:
    """The steps that `exponent` depends on, in rising order."""
    making = {step.exponent: step for step in reversed(steps)}
    needed, wanted = set(), {exponent}
    while wanted := wanted - {0, 1}:
        step = making[wanted.pop()]
        if step not in needed:
            needed.add(step)
            wanted |= {step.source, step.factor}
    return sorted(needed, key=lambda step: step.exponent)
