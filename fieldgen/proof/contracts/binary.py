"""Arithmetic in GF(2^m): each bit of a result is the right polynomial in the bits of the operands."""

from collections import defaultdict
from collections.abc import Callable, Iterable, MutableMapping
from functools import cache, partial
from itertools import permutations, zip_longest
from random import Random
from typing import Any

from fieldgen.checks.trial import aliasings
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import RETURNED, Function, Status
from fieldgen.machine.terms import Pool, Value, bounds, cone
from fieldgen.proof.boolean.polynomials import Polynomial, Polynomials
from fieldgen.proof.contracts.chains import Operations, chains_to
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


def _remainder(a: Bits, modulus: int) -> Bits:
    left, degree = list(a), modulus.bit_length() - 1
    exponents = [exponent for exponent in range(degree) if modulus >> exponent & 1]
    while len(left) > degree:
        if top := left.pop():
            for exponent in exponents:
                left[exponent - degree] ^= top
    return left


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
    wide = {fn.MUL: fn.MUL_WIDE, fn.SQR: fn.SQR_WIDE}.get(function)
    if wide and all(subject.calls(function, half, directly=True) for half in (wide, fn.REDUCE)):
        _by_halves(subject, function, wide)
        return
    for call in subject.every_call(function):
        _require_formula(call, FORMULAS[function])


def _by_halves(subject: Subject, function: Function, wide: Function) -> None:
    """The wide product and the reduction have their own proofs."""

    def multiply(call: Call, t: Value, *factors: Value) -> None:
        operands = [word for factor in factors for word in call.read(factor)]
        call.write(t, product := call.fresh_words(2 * subject.words))
        call.notes.append((wide, (*operands, *product)))

    def reduce(call: Call, r: Value, t: Value) -> None:
        product = call.read(t, 2 * subject.words)
        call.write(t, call.fresh_words(2 * subject.words))
        call.write(r, result := call.fresh_words(subject.words))
        call.notes.append((fn.REDUCE, (*product, *result)))

    for call in subject.every_call(function, effects={wide: multiply, fn.REDUCE: reduce}):
        product = call.notes[0][1][-2 * subject.words :] if call.notes else ()
        last = fn.REDUCE, (*product, *call.outputs["r"])
        orders = (sum(map(subject.split, factors), ()) for factors in permutations(call.inputs.values()))
        if not any(call.notes == [(wide, (*operands, *product)), last] for operands in orders):
            raise NotProved("it is not shown to return the reduction of its operands' wide product")


def product(subject: Subject, function: Function) -> None:
    """It may prepare a table and multiply by that. The layout may depend on the address, so the table may not move."""
    if not subject.calls(function, fn.MUL_PREPARED):
        return arithmetic(subject, function)

    length = subject.code.multiples_words(subject.storage)

    def prepare(call: Call, table: Value, b: Value) -> None:
        factor, content = call.read(b), call.fresh_words(length)
        call.write(table, content)
        call.notes.append((fn.PREPARE, (*factor, table, *content)))

    def multiply(call: Call, r: Value, a: Value, table: Value) -> None:
        operands = *call.read(a), table, *call.read(table, length)
        call.write(r, result := call.fresh_words(subject.words))
        call.notes.append((fn.MUL_PREPARED, (*operands, *result)))

    for call in subject.every_call(function, effects={fn.PREPARE: prepare, fn.MUL_PREPARED: multiply}):
        a, b = map(subject.split, call.inputs.values())
        table = call.notes[0][1][subject.words :] if call.notes else ()  # its address and its content
        if call.notes != [(fn.PREPARE, (*b, *table)), (fn.MUL_PREPARED, (*a, *table, *call.outputs["r"]))]:
            raise NotProved("it is not shown to prepare b's table, and to return a's product by that")
    return None


def product_by_table(subject: Subject, function: Function) -> None:
    """Proves PREPARE and then MUL_PREPARED. The latter may not write the table, so one table serves many products."""
    word = subject.code.word_bytes
    for in_place in (False, True):
        call = Call(subject, function, Pool())
        call.inputs = {name: call.world.pool.input(name, 0, subject.storage.bound - 1) for name in "ab"}
        a, b = (call.constant(name, subject.split(value)) for name, value in call.inputs.items())
        extent = range(subject.code.multiples_words(subject.storage) * word)
        table = call.memory.add("the table", extent, word, writable=True, secret_index=call.world.tables)
        call.enter([table.address, b.address], fn.PREPARE)
        table.writable, a.writable, b.extent = False, in_place, range(0)
        r = a if in_place else call.operand("r", {}, range(subject.words))
        call.enter([r.address, a.address, table.address])
        call.outputs["r"] = call.read(r.address)
        _require_formula(call, _product)


def table(subject: Subject, function: Function) -> None:
    """A table's layout is private, so PREPARE is right exactly if the products by its table are."""
    if (verdict := subject.verdict(fn.MUL_PREPARED)).fails:
        reason = f"it is proved with {subject.symbol(fn.MUL_PREPARED)}, which is {verdict.outcome.value}"
        raise Unsupported(reason, fn.MUL_PREPARED)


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

    def multiply(call: Call, r: Value, a: Value, b: Value) -> None:
        factors = *call.read(a), *call.read(b)
        call.write(r, result := call.fresh_words(subject.words))
        call.notes.append((fn.MUL, (*factors, *result)))

    for call in subject.every_call(function, effects={fn.MUL: multiply}):
        algebra = Polynomials()
        for _, words in call.notes:
            _define_product(call, algebra, words)
        _require_formula(call, list, _square, algebra)  # Each element has one root, so it is enough that r^2 = a.
        _require_success(call)
    return None


def _define_product(call: Call, algebra: Polynomials, words: Words) -> None:
    """The words are those of two factors, and then the unknown ones that stand for their product by its contract."""
    subject, count = call.subject, 2 * call.subject.words
    bits, degree = subject.word_bits, subject.storage.modulus.bit_length() - 1
    both = [bit for word in algebra.evaluate(words[:count], bits) for bit in word]
    a, b = both[: len(both) // 2], both[len(both) // 2 :]
    algebra.require_zero([*a[degree:], *b[degree:]], "a factor has a bit set above its bound")
    found = [*_remainder(_product(a[:degree], b[:degree]), subject.storage.modulus), *[_ZERO] * len(a)]
    for index, word in enumerate(words[count:]):
        algebra.define(word, found[index * bits :][:bits])


def power(subject: Subject, function: Function) -> str:
    """Each element is followed as a sum of powers of a, that is, as the set of their exponents."""
    order = subject.storage.order
    degree = order.bit_length() - 1
    name, expected = {
        fn.INV: ("a^(2^m - 2)", {order - 2}),
        fn.BINARY_SQRT: ("a^(2^(m - 1))", {order // 2}),
        fn.HALF_TRACE: ("the sum of a^(4^i)", {1 << k for k in range(0, degree, 2)}),
    }[function]
    require_squarings = cache(lambda count: _Squarings(subject).require(count))

    def reduced(exponents: Iterable[int]) -> Exponents:
        """a^(2^m) is a, even for zero, whereas a^(2^m - 1) is not always 1."""
        return frozenset((exponent - 1) % (order - 1) + 1 for exponent in exponents)

    def multiply(x: Exponents, y: Exponents) -> Exponents:
        if min(len(x), len(y)) > 1:
            raise NotProved("it multiplies two sums of powers")
        return reduced(i + j for i in x for j in y)

    def square_repeatedly(x: Exponents, count: Value) -> Exponents:
        if not isinstance(count, int) or count > degree:
            raise NotProved("it does not square a fixed number of times")
        require_squarings(count)
        return reduced(i << count + 1 for i in x)

    operations: Operations = {
        fn.ADD: frozenset.symmetric_difference,
        fn.MUL: multiply,
        fn.SQR: lambda x: reduced(2 * i for i in x),
        fn.SQUARES: square_repeatedly,
    }
    for call in chains_to(subject, function, operations, frozenset({1}), frozenset(expected), name):
        _require_success(call)
    return f"through its parts: the chain computes {name}"


def squares(subject: Subject, function: Function) -> str:
    _Squarings(subject).require(1)
    return "for each count that a caller passes"


class _Squarings:
    """Proves that each pass of the loop squares.

    The terms of many squarings in a row would be too large. So after each pass its result is renamed to a, and the
    next pass makes the same terms as the last, which need no new proof.
    """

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

        for shared in aliasings(fn.SQUARES):
            call = Call(self._subject, fn.SQUARES, self._pool)
            self._passes, call.world.at_loop = 0, partial(self._rename, call, count)
            call.run(shared, {"count": (count, count)})
            self._require_square(call, call.outputs["r"])
            if self._passes != count + 1:
                raise NotProved(f"it squares {self._passes} times, not {count + 1}")

    def _require_square(self, call: Call, words: Words) -> None:
        self._passes += 1
        if words not in self._proved:
            call.outputs["r"] = words
            _require_formula(call, lambda a, count: _square(a))
            self._proved.add(words)

    def _rename(self, call: Call, count: int, registers: MutableMapping[Any, Value]) -> None:
        """Samples find the registers that hold the square. Whatever else was computed from the last a is forgotten."""
        if self._passes >= count:
            raise NotProved(f"it squares more than {count + 1} times")
        subject, a, f = self._subject, call.inputs["a"], self._subject.storage.modulus
        self._outdated.add(a)
        squared = list(zip(*(subject.split(polynomials.square(x, f)) for x in self._samples[a]), strict=True))
        held: dict[tuple[Value, ...], list[Value]] = defaultdict(list)
        for value in registers.values():
            held[tuple(self._samples[value])].append(value)
        self._require_square(call, tuple((held[column] or [0])[0] for column in squared))
        pairs = zip((held[column] for column in squared), subject.split(a), strict=True)
        renamed = {value: new for alike, new in pairs for value in alike if self._is_same(value, alike[0])}
        stores = {"a register": registers} | {region.name: region.cells for region in call.memory.regions.values()}
        for name, store in stores.items():
            for place, value in store.items():
                if self._is_stale(value):
                    forgotten = self._pool.input(f"left in {name} {place}", 0, (1 << subject.word_bits) - 1)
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


def _require_formula(
    call: Call,
    formula: Callable[..., Bits],
    of_result: Callable[[Bits], Bits] = list,
    algebra: Polynomials | None = None,
) -> None:
    """Proves that the output is within its bound, and that `of_result` of it is the formula of the inputs, modulo f."""
    storage, algebra, name = call.subject.storage, algebra or Polynomials(), next(iter(call.function.parameters))
    expected = formula(*_operands(call, algebra))
    bits = [bit for word in algebra.evaluate(call.outputs[name], call.unit_bits(name)) for bit in word]
    limit = storage.order if call.function is fn.TO_BYTES else storage.limit(call.function.parameters[name])
    length = limit.bit_length() - 1
    algebra.require_zero(bits[length:], f"{name} has a bit set above its bound")
    difference = _sum(of_result(bits[:length]), expected)
    algebra.require_zero(_remainder(difference, storage.modulus), f"{name} is not right modulo f")


def _require_success(call: Call) -> None:
    if call.outputs.get(RETURNED, (Status.OK,)) != (Status.OK,):
        raise NotProved("the status is not shown to be FG_OK")
