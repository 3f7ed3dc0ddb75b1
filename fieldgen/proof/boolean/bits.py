"""Evaluates terms bit by bit, in any Boolean algebra."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from itertools import groupby, permutations, product
from operator import and_, xor
from typing import Generic, TypeVar

from fieldgen.machine.terms import Carryless, Field, Input, Logic, Lookup, Product, Sum, Term, Value, bounds, cone
from fieldgen.proof.verdicts import NotProved

Bit = TypeVar("Bit", bound=Hashable)

_MOST_ADDENDS = 3  # in a column whose carries are followed
_MOST_RUNS = 2  # of equal bits, in the factor of a product whose carries are followed


class Algebra(ABC, Generic[Bit]):
    """Equal functions must be equal values, and only zero may be false."""

    zero: Bit
    one: Bit
    skips_carries = False  # whether a tall sum's are taken as unknown

    @abstractmethod
    def variable(self, operand: Input, position: int) -> Bit: ...

    @abstractmethod
    def xor(self, x: Bit, y: Bit) -> Bit: ...

    @abstractmethod
    def both(self, x: Bit, y: Bit) -> Bit: ...

    def unknown(self) -> Bit:
        """A bit that could be anything."""
        raise NotProved("it multiplies integers where only logic is expected")

    def total(self, bits: Iterable[Bit]) -> Bit:
        return reduce(self.xor, bits, self.zero)

    def either(self, x: Bit, y: Bit) -> Bit:
        return self.xor(self.xor(x, y), self.both(x, y))

    def constant(self, value: int, width: int) -> list[Bit]:
        return [self.one if value >> position & 1 else self.zero for position in range(width)]

    def add(self, total: list[Bit], term: Sequence[Bit], at: int, *, subtract: bool) -> Bit:
        """Adds term * 2^at in place. Returns the carry or borrow."""
        carry = self.zero
        for position in range(at, len(total)):
            if position - at >= len(term) and not carry:
                break
            x, y = total[position], term[position - at] if position - at < len(term) else self.zero
            if y or carry:
                odd = self.xor(y, carry)
                total[position] = self.xor(x, odd)
                carry = self.xor(self.both(y, carry), self.both(self.xor(x, self.one) if subtract else x, odd))
        return carry

    def evaluate(self, values: Sequence[Value], width: int) -> list[list[Bit]]:
        """The low `width` bits of each value."""
        evaluation = _Evaluation(self, values)
        return [evaluation.bits(value, width) for value in values]


class _Evaluation(Generic[Bit]):
    def __init__(self, algebra: Algebra[Bit], roots: Sequence[Value]) -> None:
        self._algebra = algebra
        self._bits: dict[Term, list[Bit]] = {}  # in two's complement
        self._tables: dict[tuple[Value, ...], dict[int, list[Bit]]] = {}
        self._columns: dict[Value, list[list[Bit]]] = {}  # the addends of each integer product
        terms = cone(roots)
        uses = Counter([*roots, *(operand for term in terms for operand in term.operands)])
        for term in terms:
            self._bits[term] = self._compute(term, max(term.high, ~term.low).bit_length() + (term.low < 0))
            for operand in term.operands:  # the partial sums of a long product would fill the memory
                uses[operand] -= 1
                if not uses[operand] and isinstance(operand, Term):
                    del self._bits[operand]
                    self._columns.pop(operand, None)

    def bits(self, value: Value, width: int) -> list[Bit]:
        if isinstance(value, int):
            return self._algebra.constant(value, width)
        bits = self._bits[value]
        return bits[:width] + [bits[-1] if value.low < 0 else self._algebra.zero] * (width - len(bits))

    def _compute(self, term: Term, width: int) -> list[Bit]:
        algebra = self._algebra
        match term:
            case Input():
                return [algebra.variable(term, position) for position in range(width)]
            case Field():
                return self.bits(term.base, term.start + width)[term.start :]
            case Logic():
                operation = {xor: algebra.xor, and_: algebra.both}.get(term.operation, algebra.either)
                return list(map(operation, *(self.bits(operand, width) for operand in term.operands)))
            case Product() if not algebra.skips_carries and (by_runs := self._product_by_runs(term, width)):
                return by_runs
            case Carryless() | Product() if min(bounds(operand)[0] for operand in term.operands) >= 0:
                columns = self._partial_products(term, width)
                if isinstance(term, Carryless):
                    return [*map(algebra.total, columns)]
                self._columns[term] = columns
                return self._without_carries(columns)
            case Sum() if algebra.skips_carries and (addends := self._addends(term, width)):
                return self._without_carries(addends)
            case Sum():
                total = algebra.constant(term.constant, width)
                for part, factor in term.parts:
                    bits = self.bits(part, width) if part.low < 0 else self._bits[part]
                    for at in range(abs(factor).bit_length()):
                        if abs(factor) >> at & 1:
                            algebra.add(total, bits, at, subtract=factor < 0)
                return total
            case Lookup():
                return self._look_up(term, width)
        raise NotProved("it multiplies integers where only logic is expected")

    def _product_by_runs(self, term: Term, width: int) -> list[Bit] | None:
        """If a factor is -1, 0 or 1 as a word, its bits form two runs. Each run is a difference of two powers of 2."""
        algebra = self._algebra
        for x, y in permutations(term.operands):
            runs = [(bit, len([*alike])) for bit, alike in groupby(self.bits(x, width))]
            if sum(bool(bit) for bit, _ in runs) <= _MOST_RUNS:
                total, start = algebra.constant(0, width), 0
                for bit, length in runs:
                    chosen = [algebra.both(bit, other) for other in self.bits(y, width)]
                    algebra.add(total, chosen, start, subtract=length > 1)
                    start += length
                    algebra.add(total, chosen if length > 1 else [], start, subtract=False)
                return total
        return None

    def _partial_products(self, term: Term, width: int) -> list[list[Bit]]:
        """The bits to add for a product, column by column."""
        xs, ys = ([*enumerate(self.bits(x, bounds(x)[1].bit_length()))] for x in term.operands)
        columns: list[list[Bit]] = [[] for _ in range(width)]
        for (i, x), (j, y) in product(*([pair for pair in bits if pair[1]] for bits in (xs, ys))):
            columns[i + j].append(self._algebra.both(x, y))
        return columns

    def _addends(self, term: Sum, width: int) -> list[list[Bit]] | None:
        """The bits to add for a sum, column by column, if some column has too many for a chain of carries."""
        if term.constant < 0 or any(factor < 0 or part.low < 0 for part, factor in term.parts):
            return None
        columns = [[bit] if bit else [] for bit in self._algebra.constant(term.constant, width)]
        for part, factor in term.parts:
            own = self._columns.get(part) or [[bit] if bit else [] for bit in self._bits[part]]
            for at in range(factor.bit_length()):
                for column, bits in zip(columns[at:], own, strict=False) if factor >> at & 1 else ():
                    column += bits
        has_product = any(part in self._columns for part in term.operands)
        return columns if has_product or max(map(len, columns)) > _MOST_ADDENDS else None

    def _without_carries(self, columns: Sequence[Sequence[Bit]]) -> list[Bit]:
        """A column's bit is the XOR of its addends if no carry can reach it. The other bits are left unknown."""
        bits, most = [], 0
        for column in columns:
            bits.append(self._algebra.unknown() if most else self._algebra.total(column))
            most = most + len(column) >> 1
        return bits

    def _look_up(self, term: Lookup, width: int) -> list[Bit]:
        algebra, index = self._algebra, self._bits[term.index]
        if term.entries not in self._tables:
            self._tables[term.entries] = self._as_polynomial([self.bits(entry, width) for entry in term.entries])
        total = [algebra.zero] * width
        for positions, coefficient in self._tables[term.entries].items():
            chosen = algebra.one
            for position, bit in enumerate(index):
                chosen = algebra.both(chosen, bit) if positions >> position & 1 else chosen
            total = [algebra.xor(x, algebra.both(chosen, y)) for x, y in zip(total, coefficient, strict=True)]
        return total

    def _as_polynomial(self, entries: list[list[Bit]]) -> dict[int, list[Bit]]:
        """The coefficient of each product of the index's bits. A linear table has none for two bits or more."""
        size = 1 << (len(entries) - 1).bit_length()
        entries += entries[:1] * (size - len(entries))
        for step in (1 << position for position in range(size.bit_length() - 1)):
            for index in range(size):
                if index & step:
                    entries[index] = list(map(self._algebra.xor, entries[index], entries[index ^ step]))
        return {positions: coefficient for positions, coefficient in enumerate(entries) if any(coefficient)}
