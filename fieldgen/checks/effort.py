"""How many random cases a function gets. It goes by cycles and never by the clock, so a seed repeats on any computer.

Where a target counts instructions, those stand for cycles. A cost of None means that nothing is counted.
"""

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function

# A slower function gets fewer cases in proportion. Each of its calls is many cases for the routines under it.
_FIELD_CYCLES, _PROTOCOL_CYCLES = 30_000, 3_000_000
_MOST_SLOWDOWN, _UNCOUNTED_SLOWDOWN = 1000, 10
_CASES_PER_PROTOCOL_CASE, _CASES_PER_MESSAGE = 500, 20
_VERY_SLOW_CYCLES, _MOST_CYCLES_FOR_EVERY_ALIASING = 10_000_000, 100_000_000
_CASES_PER_SLOW_EDGE, _FEWEST_EDGES = 50, 4

FEWEST_PROTOCOL_CASES = 2  # since traces are compared


def field_cases(cases: int, function: Function, cost: int | None) -> int:
    if cost is None:
        return -(-cases // _UNCOUNTED_SLOWDOWN) if function in fn.LONG else cases
    return _scaled(cases, cost, _FIELD_CYCLES)


def protocol_cases(cases: int, cost: int | None = None) -> int:
    return FEWEST_PROTOCOL_CASES + _scaled(cases // _CASES_PER_PROTOCOL_CASE, cost or 0, _PROTOCOL_CYCLES)


def cipher_cases(cases: int) -> int:
    return cases // _CASES_PER_MESSAGE


def is_very_slow(cost: int | None) -> bool:
    """Whether a field function's edge cases alone would keep one core busy for long."""
    return (cost or 0) >= _VERY_SLOW_CYCLES


def affords_every_aliasing(cost: int | None) -> bool:
    """Otherwise each edge case runs once, and the aliasings take turns."""
    return (cost or 0) <= _MOST_CYCLES_FOR_EVERY_ALIASING


def edge_values(cases: int, cost: int | None) -> int | None:
    """How many of an operand's edge values are tried, or None for all. The default number of cases affords all."""
    return None if affords_every_aliasing(cost) else max(cases // _CASES_PER_SLOW_EDGE, _FEWEST_EDGES)


def _scaled(cases: int, cost: int, allowance: int) -> int:
    return -(-cases * allowance // min(max(cost, allowance), allowance * _MOST_SLOWDOWN))
