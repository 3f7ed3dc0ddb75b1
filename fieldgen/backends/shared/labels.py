"""GNU as's local labels: a number, to which a jump refers with `b` for backward or `f` for forward."""

from collections.abc import Hashable, Mapping


class LocalLabels:
    def __init__(self, positions: Mapping[Hashable, int]) -> None:
        """`positions` has the index of each of a routine's labels among its instructions, in order."""
        self._positions = positions
        self._numbers = {label: number for number, label in enumerate(positions, 1)}

    def definition(self, label: Hashable) -> str:
        return f"{self._numbers[label]}:"

    def reference(self, label: Hashable, index: int) -> str:
        """From the instruction at this index."""
        return f"{self._numbers[label]}{'b' if self._positions[label] < index else 'f'}"
