"""Bars of our figures over the baselines'. `charts.svg.j2` draws them."""

from dataclasses import dataclass
from math import ceil
from statistics import geometric_mean

_FIRST_ROW, _ROW, _AXIS = 35, 22, 11  # in pixels
_LONGEST = 2  # a bar is cut off here, so that one bad miss does not flatten the others


@dataclass(frozen=True)
class Row:
    """Several ratios are drawn as a dot each, over a bar for their mean."""

    label: str
    ratios: tuple[float, ...]
    verdict: str = ""  # as a `Result` gives it

    @property
    def mean(self) -> float:
        return geometric_mean(self.ratios)


@dataclass(frozen=True)
class RatioChart:
    groups: dict[str, list[Row]]  # by heading, all to one scale

    @property
    def end(self) -> float:
        highest = max(ratio for rows in self.groups.values() for row in rows for ratio in row.ratios)
        return min(max(1, ceil(4 * highest) / 4), _LONGEST)

    @property
    def ticks(self) -> list[float]:
        return [half / 2 for half in range(int(2 * self.end) + 1)]

    def x(self, ratio: float) -> str:
        return f"{min(ratio / self.end, 1):.1%}"

    def y(self, row: int) -> int:
        """The height of the row's middle."""
        return _FIRST_ROW + _ROW * row

    def height(self, heading: str) -> int:
        return self.y(len(self.groups[heading])) + _AXIS
