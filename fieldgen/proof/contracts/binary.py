"""Arithmetic in GF(2^m): each bit of a result is the right polynomial in the bits of the operands."""

from collections import defaultdict
from collections.abc import Callable, MutableMapping
from functools import partial
from itertools import zip_longest
from random import Random
from typing import Any

from fieldgen.checks.trial import Shared, aliasings
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import RETURNED, Function, Status
from fieldgen.machine.terms import Pool, Value, bounds, cone, split
from fieldgen.proof.boolean.polynomials import Polynomial, Polynomials
from fieldgen.proof.contracts.chains import Chain
from fieldgen.proof.samples import Samples
from fieldgen.proof.subject import Call, Subject, Words
from fieldgen.proof.verdicts import NotProved, Unsupported
from fieldgen.reference import polynomials

Bits = list[Polynomial]  # the coefficients of 1, z, z^2 and so on
Exponents = frozenset[int]  # of the powers of a that are summed; they run from 1 to 2^m - 1

_ZERO = Polynomials.zero
_SAMPLES = 48


def _sum(a: Bits, b: Bits) -> Bits:
    return [x ^ y for x, y in zip_longest(a, b, fillvalue=_ZERO)]


def _product(a: Bits, b: Bits) -> Bits:
    columns = (range(max(k - len(b) + 1, 0), min(k + 1, len(a))) for k in range(len(a) + len(b) - 1))
    algebra = Polynomials()
    return [algebra.total(algebra.both(a[i], b[k - i]) for i in column) for k, column in enumerate(columns)]


def _square(a: Bits) -> Bits:
    return [bit for coefficient in a for bit in (coefficient, _ZERO)]


FORMULAS: dict[Function, Callable[..., Bits]] = {
    fn.ZERO: list,
    fn.ONE: lambda: [Polynomials.one],
    fn.ADD: _sum,
    fn.SUB: _sum,
    fn.NEG: list,
    fn.TO_BYTES: list,
    fn.REDUCE: list,
    fn.MUL: _product,
    fn.MUL_WIDE: _product,
    fn.SQR: _square,
    fn.SQR_WIDE: _square,
}


def arithmetic(subject: Subject, function: Function) -> None:
    for call in subject.every_call(function):
        (name,) = call.outputs
        algebra = Polynomials()
        expected = FORMULAS[function](*_operands(call, algebra))
        _require_congruent(call, algebra, name, _result(call, algebra, name), expected)


def product(subject: Subject, function: Function) -> None:
    """It may prepare a table, and multiply by that where it lies: the layout may depend on the address."""
    if not subject.calls(function, fn.MUL_PREPARED):
        return arithmetic(subject, function)

    def prepare(call: Call, table: Value, b: Value) -> None:
        factor, content = call.read(b), call.fresh_words(subject.code.multiples_words(subject.storage))
        call.write(table, content)
        call.notes += [(fn.PREPARE, factor), (fn.PREPARE, (table, *content))]

    def multiply(call: Call, r: Value, a: Value, table: Value) -> None:
        call.require_same_or_apart(r, a)
        operand, content, result = (
            call.read(a),
            call.read(table, subject.code.multiples_words(subject.storage)),
            call.fresh_words(subject.words),
        )
        call.write(r, result)
        call.notes += [(fn.MUL_PREPARED, words) for words in ((table, *content), operand, result)]

    for call in subject.every_call(function, effects={fn.PREPARE: prepare, fn.MUL_PREPARED: multiply}):
        a, b = (tuple(split(call.inputs[name], subject.words, subject.word_bits)) for name in "ab")
        steps = [step for step, _ in call.notes]
        factor, table, *rest = [words for _, words in call.notes] or [(), ()]
        if steps != [fn.PREPARE] * 2 + [fn.MUL_PREPARED] * 3 or (factor, *rest) != (b, table, a, call.outputs["r"]):
            raise NotProved("it is not shown to prepare b's table, and to return a's product by that")
    return None


def product_by_table(subject: Subject, function: Function) -> None:
    """Proves PREPARE and then MUL_PREPARED. The latter may not write the table, so one table serves many products."""
    word, size = subject.code.word_bytes, subject.storage.element_bytes

    def drive(in_place: bool, call: Call) -> None:
        call.inputs = {name: call.world.pool.input(name, 0, subject.storage.bound - 1) for name in "ab"}
        a, b = (call.constant(name, split(x, subject.words, subject.word_bits)) for name, x in call.inputs.items())
        extent = range(subject.code.multiples_words(subject.storage) * word)
        table = call.memory.add("the table", extent, word, writable=True, secret_index=call.world.tables)
        call.enter([table.address, b.address], fn.PREPARE)
        table.writable, a.writable, b.extent = False, in_place, range(0)
        r = a if in_place else call.memory.add("r", range(size), word, writable=True)
        call.enter([r.address, a.address, table.address])
        call.outputs["r"] = call.read(r.address)

    for in_place in (False, True):
        call, algebra = subject.run(function, Pool(), partial(drive, in_place), None), Polynomials()
        _require_congruent(call, algebra, "r", _result(call, algebra, "r"), _product(*_operands(call, algebra)))


def table(subject: Subject, function: Function) -> None:
    if (verdict := subject.verdict(fn.MUL_PREPARED)).fails:
        raise Unsupported(
            f"it is proved with {subject.symbol(fn.MUL_PREPARED)}, which is {verdict.outcome.value}", fn.MUL_PREPARED
        )


def trace(subject: Subject, function: Function) -> None:
    for call in subject.every_call(function):
        algebra = Polynomials()
        (a,) = _operands(call, algebra)
        expected = algebra.total(bit for k, bit in enumerate(a) if polynomials.trace(1 << k, subject.storage.modulus))
        (returned,) = algebra.evaluate(call.outputs[RETURNED], 8 * subject.code.int_bytes)
        algebra.require_zero(_sum(returned, [expected]), "the returned value is not the trace")


def square_root(subject: Subject, function: Function) -> str | None:
    if subject.calls(function, fn.SQR):
        return power(subject, function)
    for call in subject.every_call(function):
        algebra = Polynomials()
        _require_congruent(call, algebra, "r", _square(_result(call, algebra, "r")), *_operands(call, algebra))
        _require_success(call)
    return None


def power(subject: Subject, function: Function) -> str:
    order = subject.storage.order
    degree = order.bit_length() - 1
    name, expected = {
        fn.INV: ("a^(2^m - 2)", {order - 2}),
        fn.BINARY_SQRT: ("a^(2^(m - 1))", {order // 2}),
        fn.HALF_TRACE: ("the sum of a^(4^i)", {1 << k for k in range(0, degree, 2)}),
    }[function]

    def wrapped(exponent: int) -> int:
        return (exponent - 1) % (order - 1) + 1

    def multiply(x: Exponents, y: Exponents) -> Exponents:
        if min(len(x), len(y)) > 1:
            raise NotProved("it multiplies two sums of powers")
        return frozenset(wrapped(i + j) for i in x for j in y)

    def constant(stored: int) -> Exponents:
        raise NotProved("a constant enters the chain")

    def square(x: Exponents) -> Exponents:
        return frozenset(wrapped(2 * i) for i in x)

    def repeatedly(chain: Chain[Exponents], call: Call, r: Value, a: Value, count: Value) -> None:
        if not isinstance(count, int) or count > degree:
            raise NotProved("it does not square a fixed number of times")
        if count not in counts_proved:
            _Squarings(subject).require(count)
            counts_proved.add(count)
        call.require_same_or_apart(r, a)
        chain.write(call, r, frozenset(wrapped(i << count + 1) for i in chain.read(call, a)[0]))

    counts_proved = set[int]()
    for shared in aliasings(function):
        chain = Chain(frozenset({1}), constant)
        effects = chain.effects({fn.MUL: multiply, fn.SQR: square, fn.ADD: frozenset.symmetric_difference})
        call = subject.call(function, Pool(), {}, shared, {**effects, fn.SQUARES: partial(repeatedly, chain)})
        if chain.meaning(call, call.outputs["r"]) != expected:
            raise NotProved(f"its chain does not compute {name}")
        _require_success(call)
    return f"through its parts: the chain computes {name}"


def squares(subject: Subject, function: Function) -> str:
    _Squarings(subject).require(1)
    return "for each count that a caller passes"


class _Squarings:
    """Each pass of the loop squares. What it leaves is renamed to a, so that later passes repeat its terms."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._pool, self._samples = subject, Pool(), Samples([{}] * _SAMPLES, Random(0))
        self._proved: set[Words] = set()
        self._same: dict[tuple[Value, Value], bool] = {}
        self._outdated: set[Value] = set()  # the inputs whose meaning changes with each pass
        self._stale: dict[Value, bool] = {}
        self._passes = 0

    def require(self, count: int) -> None:
        if not self._subject.code.forgets_at_loops:
            raise NotProved("on this core a flag might carry a bit from one squaring to the next")

        def drive(shared: Shared, call: Call) -> None:
            self._passes, call.world.at_loop = 0, partial(self._rename, call)
            call.pass_operands({"count": (count, count)}, shared)
            self._require_square(call, call.outputs["r"])
            if self._passes != count + 1:
                raise NotProved(f"it squares {self._passes} times, not {count + 1}")

        for shared in aliasings(fn.SQUARES):
            self._subject.run(fn.SQUARES, self._pool, partial(drive, shared), None)

    def _require_square(self, call: Call, words: Words) -> None:
        self._passes += 1
        if words not in self._proved:
            algebra, call.outputs["r"] = Polynomials(), words
            _require_congruent(call, algebra, "r", _result(call, algebra, "r"), _square(_operands(call, algebra)[0]))
            self._proved.add(words)

    def _rename(self, call: Call, registers: MutableMapping[Any, Value]) -> None:
        """Whatever else was computed from the last a is forgotten."""
        a, size, f = call.inputs["a"], (self._subject.words, self._subject.word_bits), self._subject.storage.modulus
        self._outdated.add(a)
        squared = list(zip(*(split(polynomials.square(x, f), *size) for x in self._samples[a]), strict=True))
        held: dict[tuple[Value, ...], list[Value]] = defaultdict(list)
        for value in registers.values():
            held[tuple(self._samples[value])].append(value)
        self._require_square(call, tuple((held[column] or [0])[0] for column in squared))
        pairs = zip((held[column] for column in squared), split(a, *size), strict=True)
        renamed = {value: new for alike, new in pairs for value in alike if self._is_same(value, alike[0])}
        stores = {"a register": registers} | {region.name: region.cells for region in call.memory.regions.values()}
        for name, store in stores.items():
            for place, value in store.items():
                if self._is_stale(value):
                    forgotten = self._pool.input(f"left in {name} {place}", 0, (1 << size[1]) - 1)
                    self._outdated.add(forgotten)
                    store[place] = renamed.get(value, forgotten)

    def _is_same(self, x: Value, y: Value) -> bool:
        if x is not y and (x, y) not in self._same:
            first, second = Polynomials().evaluate([x, y], self._subject.word_bits)
            self._same[x, y] = first == second
        return self._same.get((x, y), True)

    def _is_stale(self, value: Value) -> bool:
        if value not in self._stale:
            self._stale[value] = not self._outdated.isdisjoint(cone([value]))
        return self._stale[value]


def _operands(call: Call, algebra: Polynomials) -> list[Bits]:
    return [algebra.evaluate([value], bounds(value)[1].bit_length())[0] for value in call.inputs.values()]


def _result(call: Call, algebra: Polynomials, name: str) -> Bits:
    bits = [bit for word in algebra.evaluate(call.outputs[name], call.unit_bits(name)) for bit in word]
    storage, kind = call.subject.storage, call.function.parameters[name]
    length = (storage.order if call.function is fn.TO_BYTES else storage.limit(kind)).bit_length() - 1
    algebra.require_zero(bits[length:], f"{name} has a bit set above its bound")
    return bits[:length]


def _require_congruent(call: Call, algebra: Polynomials, name: str, actual: Bits, expected: Bits) -> None:
    modulus = call.subject.storage.modulus
    degree, difference = modulus.bit_length() - 1, _sum(actual, expected)
    exponents = [exponent for exponent in range(degree) if modulus >> exponent & 1]
    while len(difference) > degree:
        if top := difference.pop():
            for exponent in exponents:
                difference[exponent - degree] ^= top
    algebra.require_zero(difference, f"{name} is not right modulo f")


def _require_success(call: Call) -> None:
    if call.outputs.get(RETURNED, (Status.OK,)) != (Status.OK,):
        raise NotProved("the status is not shown to be FG_OK")
