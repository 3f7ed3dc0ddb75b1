"""Named points on logarithmic axes. `charts.svg.j2` draws them.

Across, places are shares of the width, so that the chart fits any screen while its text keeps its size.
"""

from collections.abc import Iterable, Iterator
from math import ceil, floor, log10
from typing import NamedTuple

_CHARACTER, _LINE, _GAP, _RADIUS = 6.7, 12, 7, 4  # in pixels, for a monospaced font of 11
_OVERHANG = 12  # of a label, into the right margin
_HEIGHTS, _PER_POINT = (180, 420), 14


class Axis(NamedTuple):
    low: float  # as powers of ten
    high: float

    @classmethod
    def around(cls, values: Iterable[int]) -> "Axis":
        """It has at least one tick."""
        powers = [*map(log10, values)]
        margin = max(max(powers) - min(powers), 1) / 16
        return cls(min(min(powers) - margin, floor(max(powers))), max(powers) + margin)

    def share(self, value: float) -> float:
        return (log10(value) - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> dict[str, float]:
        steps = (1, 2, 5) if self.high - self.low < 2 else (1,)
        values = (step * 10**power for power in range(max(0, floor(self.low)), ceil(self.high)) for step in steps)
        return {_short(value): self.share(value) for value in values if 0 <= self.share(value) <= 1}


class Point(NamedTuple):
    name: str
    across: float  # a share of the width
    y: float


class Label(NamedTuple):
    point: Point
    dx: int  # it ends at this offset if that is negative, and else starts there
    dy: int


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "_Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )


class Scatter:
    def __init__(self, values: dict[str, tuple[int, int]]) -> None:
        self.values, self.height = values, min(max(_HEIGHTS[0], _PER_POINT * len(values)), _HEIGHTS[1])
        self.across, self.up = (Axis.around(column) for column in zip(*values.values(), strict=True))
        points = (Point(name, self.across.share(x), self.y(self.up.share(y))) for name, (x, y) in values.items())
        self.points = sorted(points, key=lambda point: point.y)

    def y(self, share: float) -> float:
        return round(self.height * (1 - share), 1)

    def labels(self, width: int) -> Iterator[Label]:
        """The labels that cover nothing at this width or more. The costliest points choose their places first."""
        taken = [
            _Box(p.across * width - _RADIUS, p.y - _RADIUS, p.across * width + _RADIUS, p.y + _RADIUS)
            for p in self.points
        ]
        for point in self.points:
            x, length = point.across * width, len(point.name) * _CHARACTER
            for dx, dy in ((dx, dy) for dy in (0, -6, 6, -12, 12) for dx in (_GAP, -_GAP)):
                left, top = x + dx - (length if dx < 0 else 0), point.y + dy - _LINE / 2
                box = _Box(left, top, left + length, top + _LINE)
                is_inside = min(left, top) >= 0 and box.right <= width + _OVERHANG and box.bottom <= self.height
                if is_inside and not any(map(box.meets, taken)):
                    taken.append(box)
                    yield Label(point, dx, dy)
                    break


def _short(value: int) -> str:
    thousands = (len(str(value)) - 1) // 3
    return f"{value // 1000**thousands}{' kMGT'[thousands]}".strip()
