"""Concrete values for terms. They suggest lemmas and expose faults; they never prove anything."""

from collections.abc import Iterable, Sequence
from random import Random

from fieldgen.machine.terms import Input, Row, Term, Value, cone

MOST_EVALUATIONS = 5_000_000  # of terms, in one search for a fault


class Samples:
    """One column of values per term. An input that a row leaves open is drawn from its range."""

    def __init__(self, rows: Sequence[Row], random: Random) -> None:
        self.count = len(rows)
        self._rows, self._random = rows, random
        self._columns: dict[Term, list[int]] = {}

    def __getitem__(self, value: Value) -> list[int]:
        if isinstance(value, int):
            return [value] * self.count
        if value not in self._columns:
            self.evaluate([value])
        return self._columns[value]

    def evaluate(self, roots: Iterable[Value]) -> None:
        for term in cone(roots, self._columns):
            if term in self._columns:
                continue
            if isinstance(term, Input):
                self._columns[term] = [row[term] if term in row else self._draw(term) for row in self._rows]
            else:
                self._columns[term] = term.compute(*(self[operand] for operand in term.operands))

    def _draw(self, term: Input) -> int:
        inside = self._random.randint(term.low, term.high)
        return self._random.choice((inside, inside, inside, inside, term.low, term.high))
