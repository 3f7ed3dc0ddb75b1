"""Square roots modulo p, followed in the multiplicative group.

With p - 1 = 2^s q and q odd, every a but 0 is h times the product of g^(-2^i l_i): h has odd order, g has order 2^s,
and the bits l_i are those of a logarithm. It is a square exactly if l_0 is 0. Products, comparisons and selections keep
each element in that form, so one run covers all squares, whichever way Tonelli-Shanks turns.
"""

from dataclasses import dataclass, field, replace
from itertools import count

from gmpy2 import bit_scan1, legendre

from fieldgen.checks.trial import aliasings
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import RETURNED, Function, Kind, Status
from fieldgen.machine.terms import Pool, Term, Value
from fieldgen.proof.contracts.chains import Chain, Operations
from fieldgen.proof.contracts.prime import radix
from fieldgen.proof.subject import Call, Effects, Subject, require_same_path
from fieldgen.proof.verdicts import NotProved


@dataclass(frozen=True)
class Element:
    """scale * h^exponent, times the factor of each bit that is set. The order of a factor is a power of two."""

    scale: int
    exponent: int = 0
    factors: dict[Value, int] = field(default_factory=dict)
    is_reduced: bool = field(default=False, compare=False)  # whether it is stored below p


class Group:
    def __init__(self, p: int) -> None:
        self.p, self.twos = p, int(bit_scan1(p - 1))
        self.odd_part = p - 1 >> self.twos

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

    def _log_order(self, x: int) -> int:
        """How many squarings take x to 1. More than `twos` if none do."""
        for squarings in range(self.twos + 1):
            if x == 1:
                return squarings
            x = x * x % self.p
        return self.twos + 1


class _Root:
    """Stands in for the callees in one run, whose operand is zero, any square, or any other element."""

    def __init__(self, subject: Subject, group: Group, operand: Element) -> None:
        self._subject, self._group, self._operand = subject, group, operand
        self._chain = Chain(operand, lambda stored: Element(subject.storage.meaning(Kind.IN, stored)))
        self._parities: dict[Value, Element] = {}  # each bit with the plain integer that it is the lowest of

    @property
    def effects(self) -> Effects:
        group = self._group
        operations: Operations = {
            fn.ONE: lambda: Element(1),
            fn.MUL: group.product,
            fn.SQR: lambda x: group.product(x, x),
            fn.NEG: lambda x: group.product(x, Element(group.p - 1)),
            fn.CANONICAL: lambda x: replace(x, is_reduced=True),
            fn.EQUAL: group.equal,
            fn.CMOV: group.select,
        }
        return {**self._chain.effects(operations), fn.LOW_BIT: self._low_bit, fn.ROOT_RESULT: self._finish}

    def require_right(self, call: Call, *, has_root: bool) -> None:
        group, root = self._group, self._chain.meaning(call, call.outputs["r"])
        if call.outputs[RETURNED] != (Status.OK if has_root else Status.NO_ROOT,):
            raise NotProved(f"the status is not shown to be right for a {'square' if has_root else 'non-square'}")
        if group.product(root, root) != (self._operand if has_root else Element(0)):
            raise NotProved(f"r is not shown to be {'a root of a' if has_root else '0 where there is no root'}")
        negated_if_odd = (group.product(x, Element(1, 0, {odd: group.p - 1})) for odd, x in self._parities.items())
        if root.scale and root not in negated_if_odd:
            raise NotProved("r is not shown to be the even root")

    def _low_bit(self, call: Call, a: Value) -> Value:
        x, storage = self._chain.meaning(call, call.read(a)), self._subject.storage
        if not x.is_reduced and storage.bound > storage.modulus:
            raise NotProved("it takes the parity of an element that is not fully reduced")
        odd = call.memory.unknown(1)
        self._parities[odd] = self._group.product(x, Element(radix(self._subject)))
        return odd

    def _finish(self, call: Call, r: Value, a: Value, found: Value) -> Value:
        if found not in (0, 1):
            raise NotProved("whether it finds a root is not shown to depend on a being a square alone")
        self._chain.apply(fn.ROOT_RESULT, lambda root, _: root if found else Element(0), call, r, a, found)
        return Status.OK if found else Status.NO_ROOT


def square_root(subject: Subject, function: Function) -> str:
    group, pool = Group(subject.storage.modulus), Pool()
    square, non_square = (group.operand(pool, is_square=is_square) for is_square in (True, False))
    for shared in aliasings(function):
        calls = []
        for operand in (square, non_square, Element(0)):
            root = _Root(subject, group, operand)
            calls.append(Call(subject, function, pool, root.effects).run(shared))
            root.require_right(calls[-1], has_root=operand is not non_square)
        require_same_path(calls)
    steps = "the chain's exponent" if group.twos == 1 else "the chain's exponent, and each step of Tonelli-Shanks"
    return f"through its parts: {steps}"
