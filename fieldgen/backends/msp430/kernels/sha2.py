"""The compression functions of SHA-256 and SHA-512 (FIPS 180-4).

One array on the stack holds the working variables, from h up to a, and then the whole message schedule. A round reads a
window of nine values: those eight, and its word W of the schedule. It writes the new e over d and the new a over W, and
the window advances by one value. So no variable is ever copied to its next name.
"""

from collections.abc import Sequence
from functools import partial

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, Location, Operation, Register, Symbol, Word, at, next_at
from fieldgen.backends.msp430.kernels.rotations import mix, mix_in_place
from fieldgen.plan.sha2 import BLOCK_VALUES, Sha2

H, G, F, E, D, C, B, A, W = range(9)  # the places in the window
_MOST_HELD_LIMBS = 2  # a limb is 16 bits, and only values this short leave the registers for the streamed loops


def array_bytes(sha: Sha2) -> int:
    return (W + sha.rounds) * sha.value_bytes


def compress(b: Builder, sha: Sha2) -> None:
    limbs, stride = sha.value_bytes // 2, sha.value_bytes
    (source,) = b.parameters()
    state = b.spill_pointer("state", source)
    values = b.scratch("values", (W + sha.rounds) * limbs)[::limbs]

    b.phase("copy the state and the block to the array, from big-endian")
    window = b.address_of(values[W])
    with b.repeat(W):
        b.move(window, -stride)
        for word in reversed(_value(window, 0, limbs)):
            b.copy([_swapped(b, next_at(source))], [word])
    with b.repeat(BLOCK_VALUES):
        for word in reversed(_value(window, W, limbs)):
            b.copy([_swapped(b, next_at(source))], [word])
        b.move(window, stride)

    b.tables.append(sha.round_constants(WORD_BITS))
    schedule, rounds = (_streamed_schedule, _streamed_rounds) if limbs == _MOST_HELD_LIMBS else (_schedule, _rounds)
    b.phase("extend the message schedule")
    schedule(b, sha, values)
    b.phase("the rounds: t = h + choice + sum(e) + K + W")
    window = b.address_of(values[H])
    rounds(b, sha, window, b.load(Symbol(sha.round_constants(WORD_BITS).name)), values[sha.rounds])

    b.phase("add to the state")
    target = b.moved(state, W * stride)
    with b.repeat(W):
        b.move(target, -stride)
        for limb in range(limbs):
            word = at(target, stride - 2 - 2 * limb)
            b.emit(isa.ADDC if limb else isa.ADD, next_at(window), old := _swapped(b, word))
            b.copy([_swapped(b, old)], [word])


def _value(window: Register, index: int, limbs: int) -> list[Location]:
    """The limbs of the value at that place from the pointer."""
    return [at(window, 2 * (index * limbs + limb)) for limb in range(limbs)]


def _schedule(b: Builder, sha: Sha2, values: Sequence[Word]) -> None:
    limbs, window = sha.value_bytes // 2, b.address_of(values[W])
    with b.until(window, b.spill_pointer("end", b.address_of(values[W + sha.rounds - BLOCK_VALUES]))):
        total = mix(b, _value(window, 1, limbs), sha.sigmas[0], shifts=True)
        b.ripple(mix(b, _value(window, 14, limbs), sha.sigmas[1], shifts=True), total)
        for term in (_value(window, 9, limbs), [next_at(window)] * limbs):
            b.ripple(term, total)
        b.copy(total, _value(window, BLOCK_VALUES - 1, limbs))


def _rounds(b: Builder, sha: Sha2, window: Register, constants: Register, last: Word) -> None:
    limbs = sha.value_bytes // 2
    value = partial(_value, window, limbs=limbs)
    with b.until(window, b.spill_pointer("end", b.address_of(last))):
        total = mix(b, value(E), sha.sums[1])
        b.ripple([_choice(b, *words) for words in zip(value(E), value(F), value(G), strict=True)], total)
        for term in (value(W), [next_at(constants)] * limbs, [next_at(window)] * limbs):
            b.ripple(term, total)
        b.phase("advance by one value: e = d + t, and a = t + sum(a) + majority")
        b.ripple(total, value(D - 1))
        b.ripple(mix(b, value(A - 1), sha.sums[0]), total)
        b.ripple([_majority(b, *words) for words in zip(*map(value, (A - 1, B - 1, C - 1)), strict=True)], total)
        b.copy(total, value(W - 1))


def _streamed_schedule(b: Builder, sha: Sha2, values: Sequence[Word]) -> None:
    """Each of the four terms is read through a pointer of its own, by auto-increment."""
    end = b.address_of(values[W + sha.rounds - BLOCK_VALUES])
    oldest, first, middle, second = (b.address_of(values[W + index]) for index in (0, 1, 9, 14))
    with b.until(oldest, end):
        total = mix_in_place(b, _next_value(b, first), sha.sigmas[0], shifts=True)
        b.ripple(mix_in_place(b, _next_value(b, second), sha.sigmas[1], shifts=True), total)
        for pointer in (oldest, middle):
            b.ripple([next_at(pointer)] * len(total), total)
        b.copy(total, _value(second, 1, len(total)))


def _streamed_rounds(b: Builder, sha: Sha2, window: Register, constants: Register, last: Word) -> None:
    """a and e stay in registers, and one pointer steps through the others."""
    limbs, stride = _MOST_HELD_LIMBS, sha.value_bytes
    a, e = ([*map(b.load, _value(window, index, limbs))] for index in (A, E))
    with b.until(window, b.address_of(last)):
        total = _next_value(b, window)
        for operation in (isa.BIC, isa.AND):  # g where e is clear, and f where it is set
            b.ripple(_combined(b, operation, e, _next_value(b, window)), total)
        b.ripple(mix_in_place(b, e, sha.sums[1]), total)
        b.move(window, stride)
        for term in ([next_at(constants)] * limbs, _value(window, W - D, limbs)):
            b.ripple(term, total)
        b.phase("e = d + t")
        b.copy([next_at(window)] * limbs, e)
        b.ripple(total, e)
        b.copy(e, _value(window, -1, limbs))
        b.phase("a = t + majority + sum(a)")
        differing = _combined(b, isa.XOR, a, _next_value(b, window))  # the majority is a ^ (a ^ c) & (a ^ b)
        for own, word in zip(a, differing, strict=True):
            b.emit(isa.AND, b.xor(next_at(window), own), word)
        b.ripple(_combined(b, isa.XOR, a, differing), total)
        mixed = mix_in_place(b, a, sha.sums[0])
        assert mixed == a, "the loop needs it in the same registers"
        b.ripple(total, a)
        b.copy(a, _value(window, W - A, limbs))
        b.move(window, (G - A) * stride)


def _next_value(b: Builder, pointer: Register) -> list[Register]:
    return [b.load(next_at(pointer)) for _ in range(_MOST_HELD_LIMBS)]


def _combined(b: Builder, operation: Operation, sources: Sequence[Register], words: list[Register]) -> list[Register]:
    b.each(operation, sources, words)
    return words


def _swapped(b: Builder, word: Location) -> Register:
    return b.swap_bytes(b.load(word))


def _choice(b: Builder, e: Location, f: Location, g: Location) -> Register:
    result = b.masked(e, f)
    b.emit(isa.BIS, b.unless(e, g), result)
    return result


def _majority(b: Builder, x: Location, y: Location, z: Location) -> Register:
    middle = b.load(y)
    b.emit(isa.AND, b.xor(z, middle), result := b.xor(x, middle))
    b.emit(isa.XOR, middle, result)
    return result
