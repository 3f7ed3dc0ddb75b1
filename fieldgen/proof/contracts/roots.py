"""Square roots modulo p, followed in the multiplicative group.

With p - 1 = 2^s q and q odd, every a but 0 is h times the product of g^(-2^i l_i): h has odd order, g has order 2^s,
and the bits l_i are those of a logarithm. It is a square exactly if l_0 is 0. Products, comparisons and selections keep
each element in that form, so one run covers all squares, whichever way Tonelli-Shanks turns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from typing import Generic, NamedTuple, TypeVar

from gmpy2 import bit_scan1, legendre, mpz

from fieldgen.checks.trial import aliasings
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import RETURNED, Function, Kind, Status
from fieldgen.machine.terms import Pool, Sum, Term, Value, bounds
from fieldgen.proof.contracts.chains import Chain, Operations
from fieldgen.proof.contracts.prime import radix
from fieldgen.proof.subject import Call, Effects, Subject
from fieldgen.proof.verdicts import NotProved

T = TypeVar("T")


@dataclass(frozen=True)
class Element:
    """scale * h^exponent, times the factor of each bit that is set. The order of a factor is a power of two."""

    scale: int
    exponent: int = 0
    factors: dict[Value, int] = field(default_factory=dict)
    is_reduced: bool = field(default=False, compare=False)  # whether it is stored below p


class Group:
    def __init__(self, p: int) -> None:
        self.p: int = mpz(p)
        self.twos = int(bit_scan1(p - 1))
        self.odd_part = p - 1 >> self.twos
        self._log_order = cache(self._squarings_to_one)  # The same few roots of unity come up again and again.

    def operand(self, pool: Pool, *, is_square: bool) -> Element:
        """The form of every square but zero, or of every non-square."""
        non_square = next(z for z in count(2) if legendre(z, self.p) < 0)
        powers = [pow(non_square, -1 << i, self.p) for i in range(self.twos)]
        projection = self.odd_part * pow(self.odd_part, -1, 1 << self.twos)  # which removes the part of odd order
        first, *others = (pow(power, projection, self.p) for power in powers)
        bits = (pool.input(f"bit {i} of the logarithm", 0, 1) for i in count(1))
        return Element(1 if is_square else first, 1 % self.odd_part, dict(zip(bits, others, strict=False)))

    def product(self, x: Element, y: Element) -> Element:
        if not x.scale or not y.scale:
            return Element(0)
        factors = x.factors | {bit: x.factors.get(bit, 1) * factor % self.p for bit, factor in y.factors.items()}
        exponent = (x.exponent + y.exponent) % self.odd_part
        return Element(x.scale * y.scale % self.p, exponent, {bit: f for bit, f in factors.items() if f != 1})

    def ratio(self, x: Element, y: Element) -> Element:
        factors = {bit: pow(factor, -1, self.p) for bit, factor in y.factors.items()}
        return self.product(x, Element(pow(y.scale, -1, self.p), -y.exponent, factors))

    def equal(self, x: Element, y: Element) -> Value:
        """The outcome of a comparison, if it is fixed or depends on one bit of the logarithm alone."""
        if not x.scale or not y.scale:
            return int(x.scale == y.scale)
        ratio = self.ratio(x, y)
        if not ratio.exponent:
            if len(ratio.factors) <= 1:
                bit: Value
                bit, factor = next(iter(ratio.factors.items()), (0, 1))
                if_clear, if_set = ratio.scale == 1, ratio.scale * factor % self.p == 1
                return bit * (if_set - if_clear) + int(if_clear)
            if self._log_order(ratio.scale) > max(map(self._log_order, ratio.factors.values())):
                return 0
        raise NotProved("it compares two elements that more than one bit of the logarithm tells apart")

    def select(self, kept: Element, taken: Element, flag: Value) -> Element:
        """A conditional move keeps the form if it multiplies by a fixed root of unity under one bit."""
        if isinstance(flag, int) or kept == taken:
            return replace(taken if isinstance(flag, int) and flag else kept, is_reduced=False)
        if flag.operands:  # it is 1 - bit
            kept, taken, flag = taken, kept, 1 - flag
        if isinstance(flag, Term) and not flag.operands and flag.high == 1 and kept.scale and taken.scale:
            ratio = self.ratio(taken, kept)
            if ratio == Element(ratio.scale) and self._log_order(ratio.scale) <= self.twos:
                return self.product(kept, Element(1, 0, {flag: ratio.scale}))
        raise NotProved("it selects between elements that do not differ by a fixed root of unity")

    def _squarings_to_one(self, x: int) -> int:
        """More than `twos` if none take x to 1."""
        for squarings in range(self.twos + 1):
            if x == 1:
                return squarings
            x = x * x % self.p
        return self.twos + 1


class Cases(NamedTuple, Generic[T]):
    """What something is for each kind of operand. The path is the same for all three, so one run follows them all."""

    square: T
    non_square: T
    zero: T


def _in_each_case(operation: Callable[..., T]) -> Callable[..., Cases[T]]:
    return lambda *operands: Cases(*(operation(*(x[case] for x in operands)) for case in range(len(Cases._fields))))


class _Root:
    """Stands in for the callees in one run."""

    def __init__(self, subject: Subject, group: Group, operand: Cases[Element]) -> None:
        self._subject, self._group, self._operand = subject, group, operand
        self._chain = Chain(operand, self._constant)
        self._flags: dict[Value, Cases[Value]] = {}  # what each bit that a callee returned stands for
        self._parities: dict[Value, Cases[Element]] = {}  # each bit with the plain integer that it is the lowest of

    @property
    def effects(self) -> Effects:
        group = self._group
        operations: Operations = {
            fn.ONE: lambda: Element(1),
            fn.MUL: group.product,
            fn.SQR: lambda x: group.product(x, x),
            fn.NEG: lambda x: group.product(x, Element(group.p - 1)),
            fn.CANONICAL: lambda x: replace(x, is_reduced=True),
        }
        in_each_case: Operations = {function: _in_each_case(operation) for function, operation in operations.items()}
        effects = self._chain.effects({**in_each_case, fn.CMOV: self._select})
        return {**effects, fn.EQUAL: self._equal, fn.LOW_BIT: self._low_bit, fn.ROOT_RESULT: self._finish}

    def require_right(self, call: Call) -> None:
        group, roots = self._group, self._chain.meaning(call, call.outputs["r"])
        statuses = self._in_cases(*call.outputs[RETURNED])
        for case, has_root in enumerate(Cases(square=True, non_square=False, zero=True)):
            if statuses[case] != (Status.OK if has_root else Status.NO_ROOT):
                raise NotProved(f"the status is not shown to be right for a {'square' if has_root else 'non-square'}")
            if group.product(root := roots[case], root) != (self._operand[case] if has_root else Element(0)):
                raise NotProved(f"r is not shown to be {'a root of a' if has_root else '0 where there is no root'}")
            parities = self._parities.items()
            negated_if_odd = (group.product(x[case], Element(1, 0, {odd: group.p - 1})) for odd, x in parities)
            if root.scale and root not in negated_if_odd:
                raise NotProved("r is not shown to be the even root")

    def _constant(self, stored: int) -> Cases[Element]:
        element = Element(self._subject.storage.meaning(Kind.IN, stored))
        return Cases(element, element, element)

    def _in_cases(self, number: Value) -> Cases[Value]:
        """For a number that is linear in the bits which callees returned."""
        parts: Sequence[tuple[Value, int]] = [(number, 1)]
        if isinstance(number, Sum):
            parts = [*number.parts, (number.constant, 1)]
        by_part = ([factor * x for x in self._flags.get(part, (part, part, part))] for part, factor in parts)
        return Cases(*map(sum, zip(*by_part, strict=True)))

    def _select(self, kept: Cases[Element], taken: Cases[Element], flag: Value) -> Cases[Element]:
        return _in_each_case(self._group.select)(kept, taken, self._in_cases(flag))

    def _equal(self, call: Call, a: Value, b: Value) -> Value:
        flag = call.memory.unknown(1)
        self._flags[flag] = self._chain.apply(fn.EQUAL, _in_each_case(self._group.equal), call, a, b)
        return flag

    def _low_bit(self, call: Call, a: Value) -> Value:
        x, storage = self._chain.meaning(call, call.read(a)), self._subject.storage
        if not all(case.is_reduced for case in x) and storage.bound > storage.modulus:
            raise NotProved("it takes the parity of an element that is not fully reduced")
        odd, factor = call.memory.unknown(1), Element(radix(self._subject))
        self._parities[odd] = Cases(*(self._group.product(case, factor) for case in x))
        return odd

    def _finish(self, call: Call, r: Value, a: Value, found: Value) -> Value:
        if not {*(is_found := self._in_cases(found)), *bounds(found)} <= {0, 1}:
            raise NotProved("whether it finds a root is not shown to depend on a being a square alone")
        kept_if = _in_each_case(lambda root, is_kept: root if is_kept else Element(0))
        self._chain.apply(fn.ROOT_RESULT, lambda root, _: kept_if(root, is_found), call, r, a, found)
        return found * (Status.OK - Status.NO_ROOT) + int(Status.NO_ROOT)


def square_root(subject: Subject, function: Function) -> str:
    group, pool = Group(subject.storage.modulus), Pool()
    operand = Cases(group.operand(pool, is_square=True), group.operand(pool, is_square=False), Element(0))
    for shared in aliasings(function):
        root = _Root(subject, group, operand)
        root.require_right(Call(subject, function, pool, root.effects).run(shared))
    steps = "the chain's exponent" if group.twos == 1 else "the chain's exponent, and each step of Tonelli-Shanks"
    return f"through its parts: {steps}"
