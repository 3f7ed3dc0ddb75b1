"""Inversion modulo p, by the divsteps of Bernstein and Yang (2019) from delta = 1/2.

The rounds are followed through their proved parts, and the code before and after them is proved as it stands. With A
the stored operand, the state keeps d A = f s and e A = g s modulo p, for a known scale s. Three facts are trusted:

- The matrix of n divsteps takes (f, g) to 2^n times the next (f, g), and depends only on their n low bits.
- In each of its rows, the entries lie in (-2^n, 2^n] and their sizes sum to 2^n at most. So f and g never grow.
- For 0 <= g <= f <= 2^b, g is 0 after (9437 b + 1)/4096 divsteps, and f is then the gcd up to its sign.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from fieldgen.checks.trial import aliasings
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Pool, Value, bounds, joined, split
from fieldgen.plan import double_rounds, limb_inversion, looped
from fieldgen.plan.inversion import MATRIX_ENTRIES, matrix_words, steps_per_round
from fieldgen.plan.limb_inversion import EXACT_PAIR, LIMB_BITS, MODULAR_PAIR, PAIR
from fieldgen.proof.contracts import double_rounds as double_parts
from fieldgen.proof.contracts import prime
from fieldgen.proof.contracts.chains import Operations, chains_to
from fieldgen.proof.contracts.divsteps import Shape, extended, modulus_descriptor, row_law, steps_needed
from fieldgen.proof.contracts.limb_divsteps import doubled, in_limbs, limb_count, require_limbs
from fieldgen.proof.contracts.prime import Claim
from fieldgen.proof.subject import Call, Effects, Subject, Words, require_same_path
from fieldgen.proof.verdicts import NotProved

_STEPS = (fn.GCD_STEPS, looped.GCD_STEPS)
_ROWS = (fn.GCD_EXACT_ROW, fn.GCD_MODULAR_ROW, looped.GCD_ROW)
_OUT_OF_TURN = "its calls do not make up whole rounds of divsteps"


@dataclass(frozen=True)
class _Number:
    value: Value
    words: Words


@dataclass
class _Round:
    """A round of divsteps whose matrix is known, and whose rows are being applied."""

    low_words: Words  # of f and g
    rows: tuple[Words, Words]
    results: dict[str, _Number] = field(default_factory=dict)
    times: int = 0  # the factor c of `row_law` for d and e, once it is known


class _Rounds:
    """Follows f, g, d and e through one run, and stands in for the routines that find and apply each matrix.

    By the trusted facts f ends as 1 or -1, or as p or -p if the operand is zero. A run assumes one such `gcd`.
    """

    _SIGN = -1  # with which the code keeps each matrix

    def __init__(self, subject: Subject, gcd: int) -> None:
        self._subject, self._p, self._gcd = subject, subject.storage.modulus, gcd
        self._bits = subject.word_bits  # that a row divides by
        self._per_round, self._matrix_words = steps_per_round(self._bits), matrix_words(self._bits)
        self.steps = 0  # including those of the open round
        self.claims: list[Claim] = []
        self._numbers: dict[str, _Number] = {}  # f, g, d and e, before the open round
        self._scale = 0  # s
        # The code keeps delta as zeta = -(delta + 1/2), which starts at -1.
        self._zeta: Sequence[Value] = [(1 << self._bits) - 1] * (matrix_words(self._bits) - MATRIX_ENTRIES)
        self._open: _Round | None = None
        self._signed: tuple[Value, int] | None = None  # d f after a last row, and the multiple of 1/A that it is

    @property
    def effects(self) -> Effects:
        return {f: partial(self._find_matrix, f) for f in _STEPS} | {f: partial(self._apply_row, f) for f in _ROWS}

    def result_claim(self, call: Call) -> Claim:
        """At the end d A = f s, so r must be d R^2 / (f s) for the radix R. For the operand zero it must be 0."""
        f, _, d, _ = self._final_numbers()
        assert isinstance(f.value, int)
        number, multiple = self._signed or (d.value, self._scale * f.value)
        factor = prime.radix(self._subject) ** 2 * pow(multiple, -1, self._p) if abs(self._gcd) == 1 else 0
        return Claim("r", call.number("r"), self._subject.storage.bound, number * factor)

    def _find_matrix(self, function: Function, call: Call, matrix: Value, state: Value) -> None:
        if self._open:
            raise NotProved(_OUT_OF_TURN)
        self.steps += self._per_round
        word_bits, zeta_at = self._subject.word_bits, self._matrix_words - len(self._zeta)
        may_overflow = self.steps >> len(self._zeta) * word_bits - 2
        if [*call.read(matrix, len(self._zeta), start=zeta_at)] != self._zeta or may_overflow:
            raise NotProved("delta does not start at 1/2 and go from round to round within its words")
        words, limb = call.fresh_words(self._matrix_words), self._bits // word_bits
        low_words = self._low_words(*(call.read(state, limb, start=start) for start in (0, self._partner(function))))
        self._open, self._signed = _Round(low_words, (words[: 2 * limb], words[2 * limb : 4 * limb])), None
        self._zeta = [*words[zeta_at:]]
        call.write(matrix, words)

    def _apply_row(self, function: Function, call: Call, out: Value, pair: Value, row: Value, *modulus: Value) -> None:
        shape, descriptor = Shape.of(self._subject, function), modulus_descriptor(self._subject)
        if any(call.read(address, len(descriptor)) != descriptor for address in modulus):
            raise NotProved("it passes a modulus that is not the field's")
        x, y = (call.read(pair, shape.length, shape.stride, start) for start in (0, shape.partner))
        follow = partial(self._in_round, self._open) if self._open else self._after_rounds
        value = follow(call, function, x, y, call.read(row, 2))
        words = [*call.fresh_words(shape.sign_words), *self._words(function, value)]
        call.write(out, words, shape.stride, shape.written.start)

    def _in_round(self, current: _Round, call: Call, function: Function, x: Words, y: Words, row: Words) -> Value:
        """The next f, g, d or e. Which it is follows from the words that the row is applied to."""
        is_first = self.steps == self._per_round
        is_exact = self._low_words(x, y) == current.low_words if is_first else x == self._numbers["f"].words
        names = "fg" if is_exact else "de"
        if names[0] not in self._numbers:
            self._start(call, names, x, y)
        pair = [self._numbers[name] for name in names]
        if row not in current.rows or [x, y] != [number.words for number in pair]:
            raise NotProved(_OUT_OF_TURN)
        name, (times, multiple) = names[current.rows.index(row)], self._law(function)
        if is_exact:
            if self._low_words(x, y) != current.low_words or times << self._per_round != 1 << self._bits:
                raise NotProved("f and g are not divided exactly")
            value = self._next_f_or_g(call, name)
        else:
            if multiple != self._p or current.times not in (0, times):
                raise NotProved("d and e are not divided alike modulo p")
            current.times, size = times, max(abs(end) for number in pair for end in bounds(number.value))
            is_zero = name == "d" and abs(self._gcd) == self._p  # g is 0 throughout, so nothing is ever added to d
            _, most = self._quotient((times * size) << self._per_round)
            value = 0 if is_zero else call.memory.fresh(-most, most)  # wider than need be, and alike for either sign
        current.results[name] = _Number(value, self._words(function, value))
        if len(current.results) == len("fgde"):
            self._scale = self._scale * current.times * pow(2, self._per_round - self._bits, self._p) % self._p
            self._numbers, self._open = current.results, None
        return value

    def _start(self, call: Call, names: str, x: Words, y: Words) -> None:
        first, second = map(self._number, (x, y))
        if names == "fg" and first == self._p:
            self.claims.append(Claim("the first g", second, self._p, call.inputs["a"]))
        elif names == "de" and first == 0 and isinstance(second, int) and 0 < second < self._p:
            self._scale = second
        else:
            raise NotProved("(f, g, d, e) does not start as (p, a, 0, a constant)")
        self._numbers |= {names[0]: _Number(first, x), names[1]: _Number(second, y)}

    def _next_f_or_g(self, call: Call, name: str) -> Value:
        """Until the published number of steps is reached, only their size is known."""
        surplus = self.steps - steps_needed(self._p)
        if surplus < 0:
            return call.memory.fresh(-self._p, self._p)
        if name == "g":
            return 0
        return self._gcd if surplus < self._per_round else self._SIGN * self._numbers["f"].value

    def _after_rounds(self, call: Call, function: Function, x: Words, y: Words, row: Words) -> Value:
        """Some inversions end with one more row, which gives d its sign and shrinks it."""
        f, g, d, e = self._final_numbers()
        times, multiple = self._law(function)
        if (x, y, row, multiple) != (d.words, e.words, self._last_row(f, g), self._p):
            raise NotProved(_OUT_OF_TURN)
        if abs(self._gcd) == self._p:
            return 0
        value = call.memory.fresh(*self._quotient(times * max(map(abs, bounds(d.value)))))
        self._signed = value, self._scale * times * pow(2, -self._bits, self._p)
        return value

    def _low_words(self, x: Words, y: Words) -> Words:
        """Those that a matrix is found from."""
        count = self._bits // self._subject.word_bits
        return *x[:count], *y[:count]

    def _last_row(self, f: _Number, g: _Number) -> Words:
        return f.words[0], g.words[0]

    def _partner(self, function: Function) -> int:
        return Shape.of(self._subject, function).partner

    def _law(self, function: Function) -> tuple[int, int]:
        return row_law(function, self._p)

    def _words(self, function: Function, number: Value) -> Words:
        shape = Shape.of(self._subject, function)
        return extended(_fitting(number, shape.words * self._bits), shape, self._bits)

    def _number(self, words: Words) -> Value:
        """For one that is not negative."""
        return joined(words, self._subject.word_bits)

    def _quotient(self, size: int) -> tuple[int, int]:
        """The range of (a sum of this size + a word times p) / 2^word."""
        return (-size) >> self._bits, (size + ((1 << self._bits) - 1) * self._p) >> self._bits

    def _final_numbers(self) -> list[_Number]:
        if self._open:
            raise NotProved(_OUT_OF_TURN)
        if self.steps < steps_needed(self._p):
            raise NotProved(f"it takes {self.steps} divsteps, and the published bound is {steps_needed(self._p)}")
        return [self._numbers[name] for name in "fgde"]


class _LimbRounds(_Rounds):
    """The same on limbs, where one call applies both rows in place."""

    def __init__(self, subject: Subject, gcd: int) -> None:
        super().__init__(subject, gcd)
        self._per_round, self._limbs = LIMB_BITS, limb_count(subject)

    @property
    def effects(self) -> Effects:
        pairs = {f: partial(self._apply_matrix, f) for f in (EXACT_PAIR, MODULAR_PAIR)}
        return pairs | {limb_inversion.STEPS: partial(self._find_matrix, limb_inversion.STEPS)}

    def _apply_matrix(self, function: Function, call: Call, pair: Value, matrix: Value) -> None:
        x, y = (call.read(pair, self._limbs, PAIR, start) for start in range(PAIR))
        first, second = (call.read(matrix, 2, start=start) for start in (0, 2))
        if current := self._open:
            numbers = [self._in_round(current, call, function, x, y, row) for row in (first, second)]
        elif second == (0, 0):
            numbers = [self._after_rounds(call, function, x, y, first), 0]
        else:
            raise NotProved(_OUT_OF_TURN)
        for start, number in enumerate(numbers):
            call.write(pair, self._words(function, number), PAIR, start)

    def _last_row(self, f: _Number, g: _Number) -> Words:
        return doubled(1 if bounds(f.value)[0] > 0 else -1), 0

    def _partner(self, function: Function) -> int:
        return 1

    def _law(self, function: Function) -> tuple[int, int]:
        return 4, self._p if function is MODULAR_PAIR else -1

    def _words(self, function: Function, number: Value) -> Words:
        return in_limbs(_fitting(number, self._limbs * LIMB_BITS), self._limbs)

    def _number(self, words: Words) -> Value:
        require_limbs(words)
        return joined((word >> 1 for word in words), LIMB_BITS)

    def _quotient(self, size: int) -> tuple[int, int]:
        """Here the word is signed."""
        most = size + (self._p << self._bits - 1) >> self._bits
        return -most, most


class _DoubleRounds(_Rounds):
    """The same on limbs of two words, with one matrix for two batches."""

    _SIGN = 1

    def __init__(self, subject: Subject, gcd: int) -> None:
        super().__init__(subject, gcd)
        self._bits, self._per_round = double_rounds.LIMB_BITS, double_rounds.ROUND_STEPS
        self._matrix_words = double_rounds.MATRIX_WORDS

    @property
    def effects(self) -> Effects:
        rows = {f: partial(self._apply_row, f) for f in (double_rounds.EXACT_ROW, double_rounds.MODULAR_ROW)}
        return rows | {double_rounds.STEPS: partial(self._find_matrix, double_rounds.STEPS)}

    def _apply_row(self, function: Function, call: Call, out: Value, pair: Value, row: Value, *modulus: Value) -> None:
        limbs, plan = double_parts.limb_count(self._subject, function), double_rounds.plan_words(self._p)
        if call.read(modulus[0], len(plan)) != plan:
            raise NotProved("it passes a plan that is not the field's")
        x, y = (double_parts.read_number(call, pair, limbs, start) for start in (0, double_rounds.LIMB_WORDS))
        follow = partial(self._in_round, self._open) if self._open else self._after_rounds
        value = follow(call, function, x, y, call.read(row, 2 * double_rounds.LIMB_WORDS))
        words = *call.fresh_words(double_rounds.LIMB_WORDS), *self._words(function, value)
        for place, word in zip(double_parts.places(range(-1, limbs)), words, strict=True):
            call.write(out, [word], start=place)

    def _last_row(self, f: _Number, g: _Number) -> Words:
        """1 or -1, whichever f is modulo 4."""
        assert isinstance(f.value, int)
        return *split(2 - f.value % 4, double_rounds.LIMB_WORDS, double_rounds.WORD_BITS), 0, 0

    def _partner(self, function: Function) -> int:
        return double_rounds.LIMB_WORDS

    def _law(self, function: Function) -> tuple[int, int]:
        return double_parts.row_law(function, self._p)

    def _words(self, function: Function, number: Value) -> Words:
        words = double_parts.limb_count(self._subject, function) * double_rounds.LIMB_WORDS
        return split(_fitting(number, words * double_rounds.WORD_BITS), words, double_rounds.WORD_BITS)


_METHODS = {limb_inversion.STEPS: _LimbRounds, double_rounds.STEPS: _DoubleRounds, **dict.fromkeys(_STEPS, _Rounds)}


def _fitting(number: Value, bits: int) -> Value:
    """A row's proof is modulo the weight above its result."""
    if max(map(abs, bounds(number))) >> bits - 1:
        raise NotProved("a number of the inversion may outgrow its words")
    return number


def inverse(subject: Subject, function: Function) -> str:
    method = next((method for steps, method in _METHODS.items() if subject.calls(function, steps)), None)
    if method is None:
        return _by_fermat(subject, function)
    p, pool, proved = subject.storage.modulus, Pool(), set()
    for shared in aliasings(function):
        runs = [method(subject, gcd) for gcd in (1, -1, p, -p)]
        calls = [Call(subject, function, pool, {**prime.BY_PRODUCTS, **run.effects}).run(shared) for run in runs]
        require_same_path(calls)
        for run, call in zip(runs, calls, strict=True):
            claims = run.result_claim(call), *run.claims
            if (key := (claims, *call.notes)) not in proved:
                prime.require(call, claims, call.samples())
                proved.add(key)
    return f"through its parts: {runs[0].steps} divsteps, where the published bound is {steps_needed(p)}"


def _by_fermat(subject: Subject, function: Function) -> str:
    """a^(p - 2) is the inverse, and is also right for 0. Each element is followed as its exponent."""
    wanted = subject.storage.modulus - 2

    def product(i: int, j: int) -> int:
        if i + j > wanted:
            raise NotProved("its chain goes past a^(p - 2)")
        return i + j

    operations: Operations = {fn.MUL: product, fn.SQR: lambda i: product(i, i)}
    chains_to(subject, function, operations, 1, wanted, "a^(p - 2)")
    return "through its parts: the chain computes a^(p - 2)"
