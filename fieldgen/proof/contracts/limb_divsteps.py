"""The two parts of a round of divsteps on limbs: finding its matrix in two batches, and applying that to a pair."""

from collections.abc import Sequence
from itertools import product
from random import Random

from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Pool, Value, bounds, field, joined, split
from fieldgen.plan.inversion import MATRIX_ENTRIES, matrix_words
from fieldgen.plan.limb_inversion import BATCH_STEPS, BATCHES, LIMB_BITS, MODULAR_PAIR, PAIR, limbs
from fieldgen.proof.contracts.divsteps import SAMPLES, Renaming, divstep, require_law, steps_needed
from fieldgen.proof.integers import Integers
from fieldgen.proof.samples import Samples
from fieldgen.proof.subject import Call, Subject, Words, require_same_path
from fieldgen.proof.verdicts import NotProved

WORD_BITS = LIMB_BITS + 2
_HALF_BITS = BATCH_STEPS + 1
_MINUS_IDENTITY = field(-1, 0, WORD_BITS), field(-1 << _HALF_BITS, 0, WORD_BITS)
_MOST_INSTRUCTIONS = 100 * LIMB_BITS  # since samples are taken after each

Range = tuple[int, int]


def limb_count(subject: Subject) -> int:
    if subject.word_bits != WORD_BITS:
        raise NotProved(f"limbs of {LIMB_BITS} bits need words of {WORD_BITS}")
    p = subject.storage.modulus
    return limbs(p, -(-steps_needed(p) // LIMB_BITS))


def doubled(number: Value) -> Value:
    """The word that stores a limb or an entry."""
    return field(2 * number, 0, WORD_BITS)


def in_limbs(number: Value, count: int) -> Words:
    """A signed number that fits them, as its words."""
    return tuple(map(doubled, (*split(number, count - 1, LIMB_BITS), field(number, LIMB_BITS * (count - 1)))))


def require_limbs(words: Sequence[Value]) -> None:
    if any(word != 2 * field(word, 1) or bounds(word)[1] >> LIMB_BITS + 1 for word in words):
        raise NotProved(f"a word is not shown to be a doubled limb of {LIMB_BITS} bits")


class _Batches:
    """Follows the steps through a run. A row (u, v) of a batch's matrix is one word, u + 2^16 v.

    A step only adds and doubles rows, so it does to that word what it does to each entry. A batch starts from minus the
    identity, and then its entries lie in [-2^15, 2^15), as `proof.contracts.inversion` trusts.
    """

    def __init__(self, call: Call, f: Value, g: Value, zeta: Value) -> None:
        self._call, self._renaming = call, Renaming(call)
        self.count, self.zeta = 0, zeta
        self.entries: list[Value] = []  # of each batch that is done, row by row, as words
        self._packed: list[int] = []  # the indices of those that the code has not taken from their rows yet
        self._await(f, g, *_MINUS_IDENTITY)

    def look(self) -> None:
        """Before each instruction, since a pass of the loop may take several steps."""
        renaming, registers = self._renaming, self._call.world.registers
        if self.count < LIMB_BITS and renaming.finds(registers, self._stepped):
            self._take_step()
        for index in [index for index in self._packed if renaming.finds(registers, [self.entries[index]])]:
            renaming.replace(registers, [self.entries[index]], fresh := self._call.fresh_words(1))
            self._packed.remove(index)
            (self.entries[index],) = fresh

    def _take_step(self) -> None:
        f, g, self.zeta, *rows = self._call.fresh_words(len(self._stepped))
        self.count += 1
        ends_batch = self.count % BATCH_STEPS == 0
        if ends_batch:
            rows = [self._any_row() for _ in rows]
        self._renaming.replace(self._call.world.registers, self._stepped, [f, g, self.zeta, *rows])
        self._await(f, g, *(_MINUS_IDENTITY if ends_batch else rows))

    def _any_row(self) -> Value:
        entries = [self._call.memory.unknown(_HALF_BITS) - (1 << BATCH_STEPS) for _ in "uv"]
        self._packed += range(len(self.entries), len(self.entries) + len(entries))
        self.entries += (field(entry, 0, WORD_BITS) for entry in entries)
        return field(joined(entries, _HALF_BITS), 0, WORD_BITS)

    def _await(self, f: Value, g: Value, first: Value, second: Value) -> None:
        f, g, zeta, first, _, second, _ = divstep([f, g, self.zeta, first, 0, second, 0], WORD_BITS)
        self._stepped = [f, g, zeta, first, second]


def steps(subject: Subject, function: Function) -> str:
    """Proves each step, and that the result is -2 times the product of the batches' matrices."""
    limb_count(subject)
    call, length = Call(subject, function, Pool()), matrix_words(WORD_BITS)
    f, g, zeta = call.fresh_words(3)
    batches = _Batches(call, field(f, 1), field(g, 1), zeta)
    matrix = call.operand("matrix", {MATRIX_ENTRIES: zeta}, range(length))
    call.world.at_instruction, call.world.most_instructions = lambda _: batches.look(), _MOST_INSTRUCTIONS
    call.enter([matrix.address, call.constant("state", [f, g]).address])
    *entries, zeta = call.read(matrix.address, length)
    if batches.count != LIMB_BITS or zeta is not batches.zeta:
        raise NotProved(f"it is not shown to take {BATCHES} batches of {BATCH_STEPS} divsteps")
    first, second = batches.entries[:MATRIX_ENTRIES], batches.entries[MATRIX_ENTRIES:]
    for entry, (row, column) in zip(entries, product((0, 2), (0, 1)), strict=True):
        excess = entry + 2 * (second[row] * first[column] + second[row + 1] * first[column + 2])
        integers = Integers([excess], Samples([{}] * SAMPLES, Random(0)))
        integers.require_multiple(excess, 1 << WORD_BITS, "it is not shown to multiply its batches' matrices")
    return f"{LIMB_BITS} divsteps"


def pair(subject: Subject, function: Function) -> None:
    """Proves that each row (u, v) gives (4 (u x + v y) + k m) / 2^32, for some word k that makes this whole.

    m is p and k is signed, or else m is -1. The sizes of u and v sum to 2^30 at most, so one of them is at most 2^29,
    which keeps the code's sums within their two words. Each choice of that one is a case of its own.
    """
    long, short = (-1 << LIMB_BITS, (1 << LIMB_BITS) - 1), (-1 << LIMB_BITS - 1, 1 << LIMB_BITS - 1)
    pool, proved = Pool(), set()
    cases = product([(long, short), (short, long)], repeat=2)
    calls = [_apply_matrix(Call(subject, function, pool), [*first, *second]) for first, second in cases]
    require_same_path(calls)
    for call in calls:
        for name, (u, v) in (("x", ("u", "v")), ("y", ("q", "r"))):
            if (key := (call.outputs[name], call.inputs[u], call.inputs[v])) not in proved:
                _require_row(call, *key)
                proved.add(key)


def _apply_matrix(call: Call, ranges: Sequence[Range]) -> Call:
    count, pool = limb_count(call.subject), call.world.pool
    signed = -1 << count * LIMB_BITS - 1, (1 << count * LIMB_BITS - 1) - 1
    call.inputs = {
        name: pool.input(name, *each) for name, each in zip("uvqrxy", [*ranges, signed, signed], strict=True)
    }
    cells = {
        PAIR * index + start: word
        for start, name in enumerate("xy")
        for index, word in enumerate(in_limbs(call.inputs[name], count))
    }
    numbers = call.operand("pair", cells, range(PAIR * count))
    call.enter([numbers.address, call.constant("matrix", [doubled(call.inputs[name]) for name in "uvqr"]).address])
    call.outputs = {name: call.read(numbers.address, count, PAIR, start) for start, name in enumerate("xy")}
    return call


def _require_row(call: Call, words: Words, u: Value, v: Value) -> None:
    """Proves the row only modulo the capacity of its words, so the caller must know that the result fits its limbs."""
    claim, samples = "a number is not shown to be a row's product with the pair", Samples([{}] * SAMPLES, Random(0))
    for word in words[:-1]:
        if bounds(word)[1] >> LIMB_BITS + 1:
            raise NotProved(claim)
        Integers([word], samples).require_multiple(word, 2, claim)
    excess = joined(words, LIMB_BITS) * (1 << WORD_BITS - 1) - 4 * (u * call.inputs["x"] + v * call.inputs["y"])
    modulus = 1 << LIMB_BITS * (len(words) - 1) + 2 * WORD_BITS - 1
    is_modular = call.function is MODULAR_PAIR
    multiple = call.subject.storage.modulus if is_modular else -1
    require_law(call, excess, multiple, modulus, claim, is_signed=is_modular)
