"""Counts are exact, so each figure that stands beside a baseline is held to what figures.csv states."""

from tools.performance.figures import Figures, read
from tools.performance.summary import all_ours

FIGURES = Figures(read())
STATED = all_ours(FIGURES)


def assert_as_stated(measured):
    """`measured` has our count for some baselines."""
    changed = {row: f"{count:,}, not {STATED[row]:,}" for row, count in measured.items() if count != STATED[row]}
    assert measured and not changed, f"{changed}; if that is meant, run `make performance`. The C is Debian's GCC's."
