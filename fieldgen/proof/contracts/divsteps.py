"""The two parts of a round of divsteps: finding its matrix, and applying a row of that to two numbers."""

from collections.abc import Hashable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from fieldgen.interface import functions as fn
from fieldgen.interface.certificates import RESIDUE
from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Field, Pool, Value, cone, field, joined, pattern, signed, split
from fieldgen.plan import double_rounds, looped
from fieldgen.plan.inversion import MATRIX_ENTRIES, matrix_words, steps_per_round
from fieldgen.proof.boolean.diagrams import Diagrams
from fieldgen.proof.integers import Integers
from fieldgen.proof.memory import Region
from fieldgen.proof.samples import Samples
from fieldgen.proof.subject import Call, Subject, Words, require_same_path
from fieldgen.proof.verdicts import NotProved, Refuted

SAMPLES = 64
_NO_DIVSTEP = "a pass of its loop is not shown to be a divstep"
_EQUAL: set[Hashable] = set()  # the patterns of the pairs proved so far, since all passes and all fields have the same


@dataclass(frozen=True)
class Shape:
    """How the numbers of an inversion lie in memory. Distances are in words."""

    words: int  # that hold a signed number
    sign_words: int  # above those, which only repeat the sign
    stride: int  # from one word of a number to the next
    partner: int  # from f to g, and from d to e

    @classmethod
    def of(cls, subject: Subject, function: Function) -> "Shape":
        if function in (looped.GCD_STEPS, looped.GCD_ROW):
            return cls(subject.words + 1, 1, looped.GCD_STRIDE, 1)
        if function is double_rounds.BATCH:
            return cls(1, 0, 1, double_rounds.LIMB_WORDS)
        words = -(-(subject.storage.modulus.bit_length() + 2) // subject.word_bits)
        return cls(words, 0, 1, words)

    @property
    def length(self) -> int:
        return self.words + self.sign_words

    def places(self, start: int = 0) -> range:
        return range(start, start + self.length * self.stride, self.stride)

    @property
    def written(self) -> range:
        """The words that a row writes. The looped form also stores the word that it drops, below the others."""
        return range(-self.sign_words * self.stride, self.length * self.stride, self.stride)


def row_law(function: Function, p: int) -> tuple[int, int]:
    """(c, m) such that a row gives (c (u x + v y) + k m) / 2^word, for some word k that makes this whole."""
    return {fn.GCD_EXACT_ROW: (2, -1), fn.GCD_MODULAR_ROW: (1, p), looped.GCD_ROW: (2, p)}[function]


def modulus_descriptor(subject: Subject) -> Words:
    return looped.modulus_words(subject.storage.modulus, subject.words, subject.word_bits)


def divstep(state: Sequence[Value], bits: int) -> list[Value]:
    """One divstep on the words (f, g, zeta, u, v, q, r), in two's complement. zeta = -(delta + 1/2) may take several.

    Each step loses the top bit of g. Its low bit, which decides all else, stays right for bits - 1 steps.
    """
    f, g, *zeta, u, v, q, r = state
    ones, odd = (1 << bits) - 1, field(g, 0, 1)
    swap = odd & field(zeta[-1], bits - 1)
    adding, swapping = odd * ones, swap * ones

    def rows(x: Value, y: Value) -> tuple[Value, Value]:
        """(y, y - x) in a swap; otherwise (x, y + x) if g is odd, and (x, y) if not."""
        return x ^ ((x ^ y) & swapping), field(y + ((x & adding) ^ swapping) + swap, 0, bits)

    (f, g), (u, q), (v, r) = rows(f, g), rows(u, q), rows(v, r)
    halved = field(g, 1) + field(g, bits - 1) * (1 << bits - 1)
    less_one = joined((word ^ swapping for word in zeta), bits) + (1 << len(zeta) * bits) - 1
    return [f, halved, *split(less_one, len(zeta), bits), field(2 * u, 0, bits), field(2 * v, 0, bits), q, r]


def steps_needed(p: int) -> int:
    return -(-(9437 * p.bit_length() + 1) // 4096)


class Renaming:
    """The diagrams of several steps would be too large.

    So after each step, samples find where the new state lies, diagrams prove it, and fresh inputs take its place.
    """

    def __init__(self, call: Call) -> None:
        self._regions, self.samples = call.memory.regions, Samples([{}] * SAMPLES, Random(0))

    def finds(self, registers: Mapping[Any, Value], wanted: Sequence[Value]) -> bool:
        """Whether they all seem to be in registers."""
        held = [self.samples[value] for value in registers.values()]
        return all(self.samples[value] in held for value in wanted)

    def replace(self, registers: MutableMapping[Any, Value], olds: Sequence[Value], news: Sequence[Value]) -> None:
        for store in (registers, *(region.cells for region in self._regions.values() if region.writable)):
            for place, value in list(store.items()):
                for old, new in zip(olds, news, strict=True):
                    if self.samples[value] == self.samples[old]:
                        _require_equal(value, old)
                        store[place] = new


def steps(subject: Subject, function: Function) -> str:
    """Proves that each pass of the loop is one divstep."""
    bits, partner = subject.word_bits, Shape.of(subject, function).partner
    length, call = matrix_words(bits), Call(subject, function, Pool())
    f, g, *zeta = call.fresh_words(2 + length - MATRIX_ENTRIES)
    state: list[Value] = [f, g, *zeta, (1 << bits) - 1, 0, 0, (1 << bits) - 1]
    passes, renaming = 1, Renaming(call)

    def rename(registers: MutableMapping[Any, Value]) -> None:
        nonlocal state, passes
        stepped, state, passes = divstep(state, bits), list(call.fresh_words(len(state))), passes + 1
        if passes > steps_per_round(bits):
            raise NotProved(f"it takes more than {steps_per_round(bits)} divsteps")
        renaming.replace(registers, stepped, state)

    numbers = call.operand("state", {0: f, partner: g})
    matrix = call.operand("matrix", dict(enumerate(zeta, MATRIX_ENTRIES)), range(length))
    call.world.at_loop = rename
    call.enter([matrix.address, numbers.address])
    require_gaps_untouched(call, numbers, (0, partner))
    _, _, *zeta, u, v, q, r = divstep(state, bits)
    for value, wanted in zip(call.read(matrix.address, length), [u, v, q, r, *zeta], strict=True):
        if renaming.samples[value] != renaming.samples[wanted]:  # Its diagram may span several passes.
            raise NotProved(_NO_DIVSTEP)
        _require_equal(value, wanted)
    if passes != steps_per_round(bits):
        raise NotProved(f"it takes {passes} divsteps, not {steps_per_round(bits)}")
    return f"{steps_per_round(bits)} divsteps"


def _require_equal(value: Value, wanted: Value) -> None:
    if (key := pattern((value, wanted))) not in _EQUAL:
        Diagrams().require_equal([(value, wanted)], _NO_DIVSTEP)
        _EQUAL.add(key)


def row(subject: Subject, function: Function) -> None:
    """Proves `row_law` for all signed x and y, and for all signed words u and v unless both are the lowest.

    The code corrects for the signs of u and v under masks, so each pair of signs is a case of its own.
    """
    least = -1 << subject.word_bits - 1
    positive, negative, mostly_negative = (0, ~least), (least, -1), (least + 1, -1)
    cases = [(positive, positive), (positive, negative), (negative, positive)]
    cases += [(mostly_negative, negative), ((least, least), mostly_negative)]
    pool = Pool()
    calls = [_apply_row(Call(subject, function, pool), u, v) for u, v in cases]
    require_same_path(calls)
    for call in calls:
        _require_row(call)


def _apply_row(call: Call, u: tuple[int, int], v: tuple[int, int]) -> Call:
    subject, shape = call.subject, Shape.of(call.subject, call.function)
    bits = subject.word_bits
    number = -1 << shape.words * bits - 1, (1 << shape.words * bits - 1) - 1
    ranges = {"u": u, "v": v, "x": number, "y": number}
    call.inputs = {name: call.world.pool.input(name, *values) for name, values in ranges.items()}
    cells = {
        place: word
        for name, start in (("x", 0), ("y", shape.partner))
        for place, word in zip(shape.places(start), extended(call.inputs[name], shape, bits), strict=True)
    }
    out, pair = call.operand("out", {}, shape.written), call.operand("pair", cells)
    regions = [out, pair, call.constant("row", [field(call.inputs[name], 0, bits) for name in "uv"])]
    if "field" in call.function.parameters:
        regions.append(call.constant("field", modulus_descriptor(subject)))
    call.enter([region.address for region in regions])
    require_gaps_untouched(call, out, shape.written)
    require_gaps_untouched(call, pair, list(cells))
    call.outputs["out"] = call.read(out.address, shape.length, shape.stride)
    return call


def extended(number: Value, shape: Shape, bits: int) -> Words:
    """A signed number that fits the shape, as its words."""
    words = split(number, shape.words, bits)
    return *words, *[field(words[-1], bits - 1) * ((1 << bits) - 1)] * shape.sign_words


def _require_row(call: Call) -> None:
    """Proves the row only modulo the capacity of its words, so the caller must know that the result fits them."""
    shape, bits = Shape.of(call.subject, call.function), call.subject.word_bits
    (u, v, x, y), words = call.inputs.values(), call.outputs["out"]
    times, multiple = row_law(call.function, call.subject.storage.modulus)
    modulus, claim = 1 << (shape.words + 1) * bits, "out is not shown to be the row's product with the pair"
    if any(word != field(words[shape.words - 1], bits - 1) * ((1 << bits) - 1) for word in words[shape.words :]):
        raise NotProved("the top word of out is not shown to repeat its sign")
    excess = joined(words[: shape.words], bits) * (1 << bits) - (u * x + v * y) * times
    require_law(call, excess, multiple, modulus, claim)


def require_law(
    call: Call, excess: Value, multiple: int, modulus: int, claim: str, *, words: int = 1, is_signed: bool = False
) -> None:
    """Proves that the excess is k times the multiple, for some k of so many words. Samples show which those are."""
    bits, samples = call.subject.word_bits, Samples([{}] * SAMPLES, Random(0))
    wanted = [sample * pow(multiple, -1, modulus) % modulus for sample in samples[excess]]
    # The latest factor comes first, since for some primes a word of k equals one that it is computed from.
    factors = (field(factor, 0, bits) for factor in reversed(call.world.factors))
    residues = (word for word, stated in (call.world.claims or {}).items() if stated == RESIDUE)
    candidates = (*call.outputs.get("dropped", ()), *residues, *factors, *_words_inside(excess, bits))
    found = []
    for at in range(0, words * bits, bits):
        column = [field(sample, at, bits) for sample in wanted]
        if (word := next((word for word in candidates if samples[word] == column), None)) is None:
            raise NotProved(claim)
        found.append(word)
    k = signed(joined(found, bits), words * bits) if is_signed else joined(found, bits)
    difference = excess - k * multiple
    Integers([difference], samples, call.world.claims).require_multiple(difference, modulus, claim)


def _words_inside(value: Value, bits: int) -> Iterator[Value]:
    """Candidates for k: the low word of each sum that is cut, latest first. A doubled sum is cut one bit lower."""
    for term in reversed(cone([value])):
        if isinstance(term, Field):
            yield from (field(term.base * times, 0, bits) for times in (1, 2))


def require_gaps_untouched(call: Call, region: Region, places: Sequence[int]) -> None:
    if any(offset // region.unit not in places for name, offset in call.memory.accesses if name == region.name):
        raise Refuted(f"memory is touched between the words of {region.name}")
