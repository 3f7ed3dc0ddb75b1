"""Symbolic integers. They take Python's operators, so an instruction table that computes on ints computes on them.

Terms are unbounded, and each knows a range. Equal terms of one pool are one object, and a constant is a plain int.
"""

import operator
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, TypeAlias, TypeVar, Union

Value: TypeAlias = Union[int, "Term"]
Row: TypeAlias = Mapping["Term", int]  # values for some inputs
Bitwise = Callable[[Any, Any], Any]
T = TypeVar("T", bound="Term")

_LONG_SUM = 64  # operands
_OPERANDS_PER_TERM = 4  # take about as much memory as a term does


class Pool:
    def __init__(self) -> None:
        self._terms: dict[Hashable, Term] = {}
        self._extra = 0
        self.fields_of_logic: dict[tuple[Term, int, int], Value] = {}  # by the term, the start and the width

    def __len__(self) -> int:
        """It measures memory, so a long sum counts as several terms. A loop that only adds makes ever longer ones."""
        return len(self._terms) + self._extra

    def get(self, kind: type[T], *fields: Hashable) -> T:
        key = kind, *fields
        if (term := self._terms.get(key)) is None:
            term = self._terms[key] = kind(*fields)
            term.pool, term.age, term.key = self, len(self._terms), key
            if kind is Sum and len(term.operands) > _LONG_SUM:
                self._extra += len(term.operands) // _OPERANDS_PER_TERM
        return term  # type: ignore[return-value]

    def input(self, name: str, low: int, high: int) -> Value:
        return low if low == high else self.get(Input, name, low, high)


class Term:
    pool: Pool
    age: int  # greater than its operands'
    key: tuple[Hashable, ...]  # its class, and all that it was made from
    low: int
    high: int
    operands: Sequence[Value] = ()

    def compute(self, *operands: list[int]) -> list[int]:
        """Its value in each of several cases, from those of its operands."""
        raise NotImplementedError

    def __add__(self, other: Value) -> Value:
        if isinstance(other, Term):
            return combination(((self, 1), (other, 1)))
        if not other:
            return self
        # Every access to memory adds a constant to an address, so that takes a short cut.
        parts, constant = (self.parts, self.constant + other) if isinstance(self, Sum) else (((self, 1),), other)
        is_one_term = not constant and len(parts) == 1 and parts[0][1] == 1
        return parts[0][0] if is_one_term else self.pool.get(Sum, parts, constant)

    def __sub__(self, other: Value) -> Value:
        return combination(((self, 1), (other, -1))) if isinstance(other, Term) else self + -other

    def __rsub__(self, other: int) -> Value:
        return combination(((self, -1), (other, 1)))

    def __mul__(self, other: Value) -> Value:
        if isinstance(other, int):
            return combination(((self, other),))
        return self.pool.get(Product, *sorted((self, other), key=age))

    def __lshift__(self, bits: int) -> Value:
        return self * (1 << bits)

    def __rshift__(self, bits: int) -> Value:
        return field(self, bits)

    def __and__(self, other: Value) -> Value:
        if isinstance(other, Term):
            return _logic(operator.and_, self, other)
        if other > 0 and not other & other + 1:  # the commonest mask, of the low bits
            return field(self, 0, other.bit_length())
        return combination((field(self, start, width), 1 << start) for start, width in _runs(other))

    def __or__(self, other: Value) -> Value:
        return _logic(operator.or_, self, other)

    def __xor__(self, other: Value) -> Value:
        return _logic(operator.xor, self, other)

    def __bool__(self) -> bool:
        raise TypeError("a symbolic value cannot decide a branch")

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__


class Input(Term):
    """Any integer of its range."""

    def __init__(self, name: str, low: int, high: int) -> None:
        self.name, self.low, self.high = name, low, high


class Sum(Term):
    """A constant plus some terms, each times a factor. None of those terms is itself a sum."""

    def __init__(self, parts: tuple[tuple[Term, int], ...], constant: int) -> None:
        self.parts, self.constant = parts, constant
        self.operands = [term for term, _ in parts]
        self.low = self.high = constant
        for term, factor in parts:
            self.low += factor * (term.low if factor > 0 else term.high)
            self.high += factor * (term.high if factor > 0 else term.low)

    def compute(self, *operands: list[int]) -> list[int]:
        addends = (map(operator.mul, values, repeat(k)) for (_, k), values in zip(self.parts, operands, strict=True))
        return list(map(sum, zip(repeat(self.constant), *addends, strict=False)))

    @cached_property
    def seam(self) -> tuple[Value, int, Value] | None:
        """(below, k, above) for the lowest k that no carry crosses: the sum is below + above * 2^k."""
        for k in sorted({_twos(factor) for _, factor in self.parts} - {0}):
            below = combination([*(part for part in self.parts if _twos(part[1]) < k), (self.constant, 1)])
            low, high = bounds(below)
            if low >> k == high >> k:
                above = [(term, factor >> k) for term, factor in self.parts if _twos(factor) >= k]
                return below - (low >> k << k) if low >> k else below, k, combination([*above, (low >> k, 1)])
        return None


class Product(Term):
    def __init__(self, x: Term, y: Term) -> None:
        self.operands = x, y
        corners = [first * second for first in (x.low, x.high) for second in (y.low, y.high)]
        self.low, self.high = min(corners), max(corners)

    def compute(self, *operands: list[int]) -> list[int]:
        return list(map(operator.mul, *operands))


class Field(Term):
    """`width` bits of `base` from bit `start` up. With no width it is all of them, and keeps the sign."""

    def __init__(self, base: Term, start: int, width: int | None) -> None:
        self.base, self.start, self.width, self.operands = base, start, width, (base,)
        self.low, self.high = (0, (1 << width) - 1) if width else (base.low >> start, base.high >> start)

    def compute(self, *operands: list[int]) -> list[int]:
        start, mask = self.start, self.high if self.width else -1
        return [value >> start & mask for value in operands[0]]


class Logic(Term):
    """AND, OR or XOR, of values that are not negative."""

    def __init__(self, operation: Bitwise, x: Term, y: Value) -> None:
        self.operation, self.operands, self.low = operation, (x, y), 0
        self.high = min(x.high, bounds(y)[1]) if operation is operator.and_ else _ones(x) | _ones(y)

    def compute(self, *operands: list[int]) -> list[int]:
        return list(map(self.operation, *operands))


class Carryless(Term):
    """The product of two polynomials over GF(2), each with its coefficients as bits."""

    def __init__(self, x: Value, y: Value) -> None:
        self.operands, self.low = (x, y), 0
        self.high = (1 << bounds(x)[1].bit_length() + bounds(y)[1].bit_length() - 1) - 1

    def compute(self, *operands: list[int]) -> list[int]:
        return list(map(_carryless_product, *operands))


class Lookup(Term):
    """The entry that an index picks. It counts from 0."""

    def __init__(self, index: Term, entries: tuple[Value, ...]) -> None:
        self.index, self.entries, self.operands = index, entries, (index, *entries)
        self.low, self.high = 0, max(bounds(entry)[1] for entry in entries)

    def compute(self, *operands: list[int]) -> list[int]:
        return [operands[1 + index][case] for case, index in enumerate(operands[0])]


class Residue(Term):
    """Some integer below `bound` that is congruent to a value. The `serial` tells two such choices apart."""

    def __init__(self, value: Value, modulus: int, bound: int, serial: int) -> None:
        self.operands, self.modulus, self.low, self.high = (value,), modulus, 0, bound - 1

    def compute(self, *operands: list[int]) -> list[int]:
        return list(map(self._chosen, operands[0]))

    def _chosen(self, value: int) -> int:
        quotient, least = divmod(value, self.modulus)
        return least + quotient % ((self.high - least) // self.modulus + 1) * self.modulus


age: Callable[[Term], int] = operator.attrgetter("age")


def bounds(value: Value) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value.low, value.high)


def combination(parts: Iterable[tuple[Value, int]]) -> Value:
    """The sum of values times factors."""
    factors: dict[Term, int] = {}
    constant = 0
    for value, factor in parts:
        if isinstance(value, int):
            constant += value * factor
        elif isinstance(value, Sum):
            constant += value.constant * factor
            for term, inner in value.parts:
                factors[term] = factors.get(term, 0) + inner * factor
        else:
            factors[value] = factors.get(value, 0) + factor
    terms = [term for term in sorted(factors, key=age) if factors[term]]
    if not terms:
        return constant
    if len(terms) == 1 and factors[terms[0]] == 1 and not constant:
        return terms[0]
    return terms[0].pool.get(Sum, tuple([(term, factors[term]) for term in terms]), constant)


def carryless(x: Value, y: Value) -> Value:
    term = x if isinstance(x, Term) else y
    if isinstance(term, int) or 0 in (x, y):
        return _carryless_product(x, y) if isinstance(x, int) and isinstance(y, int) else 0
    return term.pool.get(Carryless, x, y)


def _carryless_product(x: int, y: int) -> int:
    product = 0
    while y:
        product ^= x * (y & -y)
        y &= y - 1
    return product


def joined(parts: Iterable[Value], bits: int) -> Value:
    """The number that these words or bytes make, lowest first."""
    return combination((part, 1 << bits * index) for index, part in enumerate(parts))


def split(value: Value, count: int, bits: int) -> tuple[Value, ...]:
    """The low words or bytes of a number, in two's complement."""
    return tuple(field(value, index * bits, bits) for index in range(count))


def field(value: Value, start: int, width: int | None = None) -> Value:
    """Some bits of a value. They are traced to where they arose, so that all cuts of one sum share their base."""
    if not isinstance(value, Term):
        return value >> start if width is None else value >> start & (1 << width) - 1
    low, high = value.low >> start, value.high >> start
    if width is not None and low >> width == high >> width:
        rest, above = field(value, start), low >> width << width
        return rest - above if above else rest
    if low == high:
        return low
    if width is not None and width <= 0:
        return 0
    if start == 0 and width is None:
        return value
    if isinstance(value, Field):
        widths = [w for w in (width, value.width and value.width - start) if w is not None]
        return field(value.base, value.start + start, min(widths, default=None))
    if isinstance(value, Logic) and width:
        return _field_of_logic(value, start, width)
    if isinstance(value, Sum) and (traced := _field_of_sum(value, start, width)) is not None:
        return traced
    return value.pool.get(Field, value, start, width)


def named(value: Term) -> tuple[Term, Term]:
    """The same value twice over: as one piece of itself, and in a form whose own pieces are cut from that one."""
    whole = value.pool.get(Field, value, 0, None)
    return whole, value.pool.get(Field, value.pool.get(Sum, ((whole, 1),), 0), 0, None)


def signed(word: Value, bits: int) -> Value:
    """What a word stands for in two's complement. If it was cut from a number that fits it, that is the number."""
    half = 1 << bits - 1
    if bounds(word)[1] < half:
        return word
    if isinstance(word, Sum) and len(word.parts) == 1 and not word.constant:
        ((term, factor),) = word.parts
        if factor == 1 << _twos(factor):
            return factor * signed(term, bits - _twos(factor))
    if isinstance(word, Field) and word.width == bits:
        low, high = bounds(whole := field(word.base, word.start))
        if -half <= low and high < half:
            return whole
    return field(word + half, 0, bits) - half


def _field_of_logic(value: Logic, start: int, width: int) -> Value:
    """A loop of shifts and XORs makes a chain that branches at every link, so each answer is kept."""
    known = value.pool.fields_of_logic
    if (key := (value, start, width)) not in known:
        if any(_is_fixed(operand, start, width) for operand in value.operands):
            known[key] = value.operation(*(field(operand, start, width) for operand in value.operands))
        else:
            known[key] = value.pool.get(Field, *key)
    return known[key]


def _is_fixed(value: Value, start: int, width: int) -> bool:
    """It does not look into logic, whose chains can be long."""
    return not isinstance(value, Logic) and isinstance(field(value, start, width), int)


def _field_of_sum(value: Sum, start: int, width: int | None) -> Value | None:
    if choice := _as_choice(value):
        bit, *cases = choice
        return _choose(bit, *(field(case, start, width) for case in cases))
    if value.seam:
        below, k, above = value.seam
        if start >= k:
            return field(above, start - k, width)
        if width is not None and start + width <= k:
            return field(below, start, width)
        return field(below, start) + field(above, 0, width and width - (k - start)) * (1 << k - start)
    (term, factor), *others = value.parts
    if not others and factor == -1 and term.low >= 0 and not _ones(term) & ~value.constant:  # a complement
        return field(value.constant, start, width) - field(term, start, width)
    return None


def _logic(operation: Bitwise, x: Term, y: Value) -> Value:
    assert min(x.low, bounds(y)[0]) >= 0, "words are unsigned"
    if x is y:
        return 0 if operation is operator.xor else x
    if not _ones(x) & _ones(y):
        return 0 if operation is operator.and_ else x + y
    if isinstance(y, int) and not _ones(x) & ~y:
        assert operation is not operator.and_, "a constant mask cuts fields"
        return y - x if operation is operator.xor else y
    if (first := _as_choice(x)) and (second := (first[0], y, y) if isinstance(y, int) else _as_choice(y)):  # noqa: SIM102
        if first[0] is second[0]:
            return _choose(first[0], *map(operation, first[1:], second[1:]))
    return x.pool.get(Logic, operation, *((x, y) if isinstance(y, int) or x.age < y.age else (y, x)))


def _as_choice(value: Term) -> tuple[Term, int, int] | None:
    """If one bit decides the value, as it does a mask: that bit, and the values for 0 and 1."""
    (bit, factor), *others = value.parts if isinstance(value, Sum) else ((value, 1),)
    constant = value.constant if isinstance(value, Sum) else 0
    return None if others or (bit.low, bit.high) != (0, 1) else (bit, constant, constant + factor)


def _choose(bit: Term, if_clear: Value, if_set: Value) -> Value:
    return if_clear + bit * (if_set - if_clear)


def _twos(number: int) -> int:
    return (number & -number).bit_length() - 1


def _ones(value: Value) -> int:
    """The bits that may be set."""
    if isinstance(value, int):
        return value
    numbers = [*(factor for _, factor in value.parts), value.constant] if isinstance(value, Sum) else [1]
    return (1 << value.high.bit_length()) - (1 << min(_twos(number) for number in numbers if number))


def _runs(mask: int) -> Iterator[tuple[int, int]]:
    """Where each run of ones starts, and its length."""
    assert mask >= 0, "words are unsigned"
    while mask:
        start = _twos(mask)
        width = _twos(~(mask >> start))
        yield start, width
        mask ^= ((1 << width) - 1) << start


def cone(roots: Iterable[Value], leaves: Container[Term] = ()) -> list[Term]:
    """The terms that the roots depend on, operands first. Nothing below a leaf counts."""
    found, waiting = set[Term](), list(roots)
    while waiting:
        if isinstance(term := waiting.pop(), Term) and term not in found:
            found.add(term)
            waiting += () if term in leaves else term.operands
    return sorted(found, key=age)


def pattern(values: Sequence[Value]) -> Hashable:
    """Is equal for two sequences only if they differ in nothing but the names of their inputs."""
    places = {term: ("term", place) for place, term in enumerate(cone(values))}

    def unnamed(part: Hashable) -> Hashable:
        if isinstance(part, Term):
            return places[part]
        return tuple(map(unnamed, part)) if isinstance(part, tuple) else part

    keys = ((Input, term.low, term.high) if isinstance(term, Input) else term.key for term in places)
    return unnamed((*keys, tuple(values)))
