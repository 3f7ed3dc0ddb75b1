"""The two parts of a double round of divsteps: making one matrix of two batches, and applying a row of that."""

from itertools import product
from random import Random

from fieldgen.interface.functions import Function
from fieldgen.machine.terms import Pool, Value, joined, split
from fieldgen.plan import double_rounds as plan
from fieldgen.plan.double_rounds import BATCH_AT, LIMB_BITS, LIMB_WORDS, MODULAR_ROW, ROUND_STEPS, STRIDE, WORD_BITS
from fieldgen.plan.inversion import MATRIX_ENTRIES
from fieldgen.proof.contracts.divsteps import SAMPLES, require_gaps_untouched, require_law
from fieldgen.proof.integers import Integers
from fieldgen.proof.samples import Samples
from fieldgen.proof.subject import Call, Subject, Words, require_same_path
from fieldgen.proof.verdicts import NotProved

_BATCH_WORDS = plan.MATRIX_WORDS - BATCH_AT


def limb_count(subject: Subject, row: Function) -> int:
    """Of the numbers that this kind of row is applied to."""
    exact, modular = plan.limbs(subject.storage.modulus)
    return modular if row is MODULAR_ROW else exact


def row_law(row: Function, p: int) -> tuple[int, int]:
    """(c, m) such that a row gives (c (u x + v y) + k m) / 2^32, for some limb k that makes this whole."""
    return (1, p) if row is MODULAR_ROW else (1 << LIMB_BITS - ROUND_STEPS, -1)


def places(limbs: range, start: int = 0) -> list[int]:
    """Where the words of these limbs of a number lie."""
    return [start + STRIDE * limb + word for limb in limbs for word in range(LIMB_WORDS)]


def read_number(call: Call, address: Value, limbs: int, start: int = 0) -> Words:
    return tuple(word for place in places(range(limbs), start) for word in call.read(address, 1, start=place))


def steps(subject: Subject, function: Function) -> str:
    """Proves that the second batch goes on from the first, and that the result is the product of their matrices."""
    if subject.word_bits != WORD_BITS:
        raise NotProved(f"double rounds need words of {WORD_BITS} bits")
    starts, batches = list[Words](), list[Words]()

    def batch(call: Call, matrix: Value, state: Value) -> None:
        starts.append((*call.read(state, 2, LIMB_WORDS), *call.read(matrix, 1, start=MATRIX_ENTRIES)))
        batches.append(call.fresh_words(_BATCH_WORDS))
        call.write(matrix, batches[-1])

    call = Call(subject, function, Pool(), {plan.BATCH: batch})
    *state, zeta = call.fresh_words(2 * LIMB_WORDS + 1)
    matrix = call.operand("matrix", {plan.MATRIX_WORDS - 1: zeta}, range(plan.MATRIX_WORDS))
    call.enter([matrix.address, call.constant("state", state).address])
    words = call.read(matrix.address, plan.MATRIX_WORDS)
    if len(batches) != 2 or starts[0] != (*state[::LIMB_WORDS], zeta):
        raise NotProved("it is not shown to take two batches of divsteps, from f, g and delta")
    if (starts[1][-1], words[-1]) != (batches[0][-1], batches[1][-1]):
        raise NotProved("delta does not go from batch to batch")
    first, second = ([_entry(word) for word in each[:MATRIX_ENTRIES]] for each in batches)
    f, g = joined(state[:LIMB_WORDS], WORD_BITS), joined(state[LIMB_WORDS:], WORD_BITS)
    for row, word in zip((0, 2), starts[1], strict=False):
        excess = word * (1 << WORD_BITS) - 2 * (first[row] * f + first[row + 1] * g)
        require_law(call, excess, -1, 1 << LIMB_BITS, "its second batch is not shown to start where the first ends")
    for row, column in product((0, 2), (0, 1)):
        entry = joined(words[LIMB_WORDS * (row + column) :][:LIMB_WORDS], WORD_BITS)
        excess = entry - second[row] * first[column] - second[row + 1] * first[column + 2]
        _require_whole_limbs(excess, "it is not shown to multiply its batches' matrices")
    return f"{ROUND_STEPS} divsteps"


def _entry(word: Value) -> Value:
    """The signed number, in terms of the bit that the code takes its sign from."""
    return word - (word >> WORD_BITS - 1) * (1 << WORD_BITS)


def row(subject: Subject, function: Function) -> None:
    """Proves `row_law` for all signed x and y, and for all entries u and v in (-2^30, 2^30].

    The code corrects for the signs of u and v under masks, so each pair of signs is a case of its own. The proof is
    only modulo the capacity of the limbs, so the caller must know that the result fits them.
    """
    pool, signs = Pool(), ((0, 1 << ROUND_STEPS), (1 - (1 << ROUND_STEPS), -1))
    calls = [_apply_row(Call(subject, function, pool), u, v) for u, v in product(signs, repeat=2)]
    require_same_path(calls)
    times, multiple = row_law(function, subject.storage.modulus)
    modulus = 1 << (limb_count(subject, function) + 1) * LIMB_BITS
    for call in calls:
        u, v, x, y = call.inputs.values()
        excess = call.number("out") * (1 << LIMB_BITS) - (u * x + v * y) * times
        claim = "out is not shown to be the row's product with the pair"
        if function is MODULAR_ROW:  # A limb that is a multiple of its capacity is zero, so it may join the sum.
            _require_whole_limbs(dropped := call.number("dropped"), claim)
            excess += dropped
        require_law(call, excess, multiple, modulus, claim, words=LIMB_WORDS)


def _require_whole_limbs(value: Value, claim: str) -> None:
    Integers([value], Samples([{}] * SAMPLES, Random(0))).require_multiple(value, 1 << LIMB_BITS, claim)


def _apply_row(call: Call, u: tuple[int, int], v: tuple[int, int]) -> Call:
    limbs = limb_count(call.subject, call.function)
    number = -1 << limbs * LIMB_BITS - 1, (1 << limbs * LIMB_BITS - 1) - 1
    ranges = {"u": u, "v": v, "x": number, "y": number}
    call.inputs = {name: call.world.pool.input(name, *values) for name, values in ranges.items()}
    cells: dict[int, Value] = {}
    for name, start in (("x", 0), ("y", LIMB_WORDS)):
        cells |= zip(places(range(limbs), start), split(call.inputs[name], limbs * LIMB_WORDS, WORD_BITS), strict=True)
    written = places(range(-1, limbs))  # The limb that a row drops lies below the others.
    out, pair = call.operand("out", {}, range(written[0], written[-1] + 1)), call.operand("pair", cells)
    entries = call.constant("row", [word for name in "uv" for word in split(call.inputs[name], LIMB_WORDS, WORD_BITS)])
    constants = call.constant("plan", plan.plan_words(call.subject.storage.modulus))
    call.enter([region.address for region in (out, pair, entries, constants)])
    require_gaps_untouched(call, out, written)
    require_gaps_untouched(call, pair, list(cells))
    call.outputs = {"out": read_number(call, out.address, limbs), "dropped": read_number(call, out.address, 1, -STRIDE)}
    return call
