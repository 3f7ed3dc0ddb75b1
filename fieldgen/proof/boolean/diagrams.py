"""Bits as ordered binary decision diagrams (Bryant 1986). Comparisons, selections and additions stay small in them."""

import sys
from collections.abc import Iterable

from fieldgen.machine.terms import Input, Term, Value, bounds
from fieldgen.proof.boolean.bits import Algebra
from fieldgen.proof.verdicts import NotProved

_MOST_STEPS = 1_500_000
_DEEPEST = 20_000

Level = tuple[int, int]  # a bit's position, then its operand's age; the highest is tested first


class Diagrams(Algebra[int]):
    zero, one = 0, 1

    def __init__(self) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST))
        self._nodes: list[tuple[Level, int, int]] = [((-1, 0), 0, 0), ((-1, 0), 1, 1)]
        self._numbers: dict[tuple[Level, int, int], int] = {}
        self._results: dict[tuple[bool, int, int], int] = {}
        self._operands: dict[int, Input] = {}

    def variable(self, operand: Input, position: int) -> int:
        self._operands[operand.age] = operand
        return self._node((position, operand.age), 0, 1)

    def xor(self, x: int, y: int) -> int:
        if x == y or not x or not y:
            return 0 if x == y else x or y
        return self._combine(True, x, y)

    def both(self, x: int, y: int) -> int:
        if x == y or x <= 1 or y <= 1:
            return max(x, y) if x and y else 0
        return self._combine(False, x, y)

    def require_equal(self, pairs: Iterable[tuple[Value, Value]], claim: str) -> None:
        """For values that are not negative, and for all operands within their ranges."""
        values = [value for pair in pairs if pair[0] is not pair[1] for value in pair]
        bits = self.evaluate(values, max((bounds(value)[1].bit_length() for value in values), default=0))
        valid = None
        for first, second in zip(bits[::2], bits[1::2], strict=True):
            for difference in filter(None, map(self.xor, first, second)):
                valid = self._in_range() if valid is None else valid
                if counterexamples := self.both(difference, valid):
                    raise NotProved(claim, [self._one_of(counterexamples)])

    def _in_range(self) -> int:
        valid = self.one
        for operand in list(self._operands.values()):
            assert operand.low >= 0
            bits = [self.variable(operand, position) for position in range(operand.high.bit_length())]
            low, high = (self.constant(end, len(bits)) for end in (operand.low, operand.high))
            for greater, less in ((high, bits), (list(bits), low)):
                valid = self.both(valid, self.xor(self.add(greater, less, 0, subtract=True), self.one))
        return valid

    def _one_of(self, node: int) -> dict[Term, int]:
        row: dict[Term, int] = dict.fromkeys(self._operands.values(), 0)
        while node != self.one:
            (position, age), if_clear, if_set = self._nodes[node]
            row[self._operands[age]] |= (not if_clear) << position
            node = if_clear or if_set
        return row

    def _combine(self, exclusive: bool, x: int, y: int) -> int:
        key = (exclusive, x, y) if x < y else (exclusive, y, x)
        if (result := self._results.get(key)) is None:
            if len(self._results) > _MOST_STEPS:
                raise NotProved("its decision diagrams grow too large")
            first, second = self._nodes[x], self._nodes[y]
            level = max(first[0], second[0])
            _, x_clear, x_set = first if first[0] == level else (level, x, x)
            _, y_clear, y_set = second if second[0] == level else (level, y, y)
            operation = self.xor if exclusive else self.both
            result = self._results[key] = self._node(level, operation(x_clear, y_clear), operation(x_set, y_set))
        return result

    def _node(self, level: Level, if_clear: int, if_set: int) -> int:
        if if_clear == if_set:
            return if_clear
        number = self._numbers.setdefault(node := (level, if_clear, if_set), len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append(node)
        return number
