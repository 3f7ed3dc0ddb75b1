from hypothesis import given
from hypothesis import strategies as st

from fieldgen.plan.interval import Interval


@st.composite
def members(draw):
    """An interval, and one of its values."""
    low, value, high = sorted(draw(st.lists(st.integers(-(2**40), 2**40), min_size=3, max_size=3)))
    return Interval(low, high), value


def holds(interval, value):
    return interval.low <= value <= interval.high


@given(members(), members(), st.integers(-9, 9), st.integers(0, 40), st.integers(1, 20))
def test_no_operation_loses_a_value(first, second, factor, start, width):
    (xs, x), (ys, y) = first, second
    assert holds(xs.plus(ys), x + y)
    assert holds(xs.times(ys), x * y)
    assert holds(xs.scaled(factor), x * factor)
    assert holds(xs >> start, x >> start)
    assert holds(xs.field(start, width), x >> start & (1 << width) - 1)


def test_bits_are_the_fewest_that_hold_both_ends():
    ends = [(0, 0), (0, 255), (0, 256), (-1, 0), (-128, 127), (-129, 0), (-1, 128), (-9, -3)]
    assert [Interval(*pair).bits for pair in ends] == [0, 8, 9, 1, 8, 9, 9, 5]
