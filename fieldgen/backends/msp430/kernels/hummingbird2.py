"""Hummingbird-2 from tables, as runtime-c/ciphers/fg_hummingbird2_kernels.inc declares it.

A round is L(S(x ^ key)). The S-boxes keep the two bytes apart and L is linear, so a round is the XOR of one table entry
for each byte. The inverse undoes L before S, which no such table can do. So a block's decryption regroups the steps:
an entry undoes S and then the next round's L, and the key that lies between those is added with L undone as well.

The state is the cipher's R1 to R4, called `r` here, and then R5 to R8, which are XORed to the key and called `masks`.
"""

from collections.abc import Callable, Sequence
from functools import partial

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.builder import Builder, Kernel, Source
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_MASK, Location, Register, Word, at, next_at
from fieldgen.backends.msp430.kernels.words import table
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import only
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Goal
from fieldgen.plan import hummingbird2 as kernels
from fieldgen.plan.program import Constant

_SBOXES = ("f4589721a30e6cdb", "2fc156ade8340b97", "4a168f7c30ed59b2", "7ce9215fb6d048a3")  # the lowest nibble's first
_DIFFUSION, _INVERSE_DIFFUSION = (0, 6, 10), (0, 2, 4, 12, 14)  # as rotations to the left
_LOW, _HIGH = 0, 1

_ROUNDS = _NONCE_WORDS = 4
_BLOCK_WORDS, _DROPPED_WORDS = 8, 3
_KEY_BYTES = 16  # and the keys for decrypting a block follow
_MASKS, _NONCE, _TAG_WORDS = 8, 16, 24  # offsets in the state

_Words = Sequence[Location]
_Crypt = Callable[[Register, Register, _Words, _Words], Register]  # from a word, the key, r and the masks


def _substituted(half: int, byte: int) -> int:
    return sum(int(_SBOXES[2 * half + nibble][byte >> 4 * nibble & 15], 16) << 4 * nibble for nibble in range(2))


def _unsubstituted(half: int, byte: int) -> int:
    return sum(_SBOXES[2 * half + nibble].index(f"{byte >> 4 * nibble & 15:x}") << 4 * nibble for nibble in range(2))


def _linear(rotations: Sequence[int], word: int) -> int:
    total = 0
    for bits in rotations:
        total ^= word << bits
    return (total ^ total >> 16) & WORD_MASK


def _pair(name: str, entry: Callable[[int, int], int], entry_bytes: int = 2) -> list[Constant]:
    """A table for the low byte of a word, and one for the high byte."""
    return [
        table(f"kernel_hummingbird2_{name}_{suffix}", [entry(half, byte) for byte in range(256)], entry_bytes)
        for half, suffix in ((_LOW, "low"), (_HIGH, "high"))
    ]


_FORWARD = _pair("forward", lambda half, byte: _linear(_DIFFUSION, _substituted(half, byte) << 8 * half))
_BACKWARD = _pair("backward", lambda half, byte: _linear(_INVERSE_DIFFUSION, _unsubstituted(half, byte) << 8 * half))
_UNSUBSTITUTED = _pair("unsubstituted", _unsubstituted, entry_bytes=1)
_UNDIFFUSED = table("kernel_hummingbird2_undiffused", [_linear(_INVERSE_DIFFUSION, byte) for byte in range(256)])


def routines(chip: Chip, goal: Goal) -> list[Routine]:
    unrolls = goal == "speed"
    writers: dict[Function, Kernel] = {
        kernels.START: partial(_start, unrolls=unrolls),
        kernels.ENCRYPT_WORD: partial(_encrypt_word, unrolls=unrolls),
        kernels.DECRYPT_WORD: _decrypt_word,
        kernels.TAG: partial(_tag, unrolls=unrolls),
    }
    if unrolls:
        writers |= {kernels.ENCRYPT_BLOCK: _encrypt_block, kernels.DECRYPT_BLOCK: _decrypt_block}
    return [only(chip, function, write) for function, write in writers.items()]


def stack(abi: Abi) -> int:
    """The tag takes the most: its words, three pointers and the return address."""
    return 2 * (_DROPPED_WORDS + _BLOCK_WORDS) + (len(abi.preserved) + 4) * abi.pointer_bytes


def _start(b: Builder, *, unrolls: bool) -> None:
    state, key = b.parameters()
    r, masks = [b.load(word) for word in _words(state, _NONCE)], _words(state, _MASKS)
    b.copy(r, masks)
    number = b.load(0)
    with b.until(number, _ROUNDS):
        x = b.computed(isa.ADD, number, r[0])
        for index in (1, 2, 3, 0):
            b.emit(isa.ADD, _mix(b, x, key, unrolls=unrolls), r[index])
            if index % 2 == 0:
                b.move(key, -_KEY_BYTES)
            if index:
                x = b.load(r[index])
        b.phase("rotate by 3, -1, 8 and 1")
        for word in (r[0], r[0], r[0], r[3]):
            b.emit(isa.ADD, word, word)
            b.emit(isa.ADDC, 0, word)
        b.emit(isa.BIT, 1, r[1])
        b.emit(isa.RRC, None, r[1])
        b.emit(isa.SWPB, None, r[2])
        b.each(isa.XOR, r, masks)
        b.emit(isa.ADD, 1, number)
    b.copy(r, _words(state))


def _encrypt_word(b: Builder, *, unrolls: bool) -> None:
    state, key, word = b.parameters()
    b.set_result(_encrypt(b, word, key, _words(state), _words(state, _MASKS), looped_over=None if unrolls else state))


def _encrypt_block(b: Builder) -> None:
    _over_a_block(b, partial(_encrypt, b), key_start=0, key_rewind=_KEY_BYTES, in_registers=8)


def _tag(b: Builder, *, unrolls: bool) -> None:
    """A shorter tag is the start of what the same steps give, so their number need not depend on its length."""
    state, key, target = b.parameters()
    out, words = b.spill_pointer("out", target), b.scratch("words", _DROPPED_WORDS + _BLOCK_WORDS)
    b.copy([*_words(state, _NONCE), *[0] * (len(words) - _NONCE_WORDS)], words)
    b.emit(isa.ADD, at(state, _TAG_WORDS), words[0])
    cursor = b.spill_pointer("cursor", b.address_of(words[0]))
    end = b.spill_pointer("end", b.moved(cursor, 2 * len(words)))
    kept: Sequence[Location] = [*_words(state), *_words(state, _MASKS)]
    if unrolls:
        kept = [b.load(next_at(state)) for _ in kept]
    r, masks = kept[:4], kept[4:]
    with b.loop(isa.JNE):
        x = b.load(at(b.load(cursor)))
        b.emit(isa.ADD, r[0], x)
        b.emit(isa.ADD, r[2], x)
        x = _encrypt(b, x, key, r, masks, looped_over=None if unrolls else state)
        b.move(key, -_KEY_BYTES)
        b.compare(_put(b, cursor, x), end)
    b.phase("discard the first three words")
    source, target = b.address_of(words[_DROPPED_WORDS]), b.load(out)
    b.copy([next_at(source) for _ in range(_BLOCK_WORDS)], [at(target, 2 * index) for index in range(_BLOCK_WORDS)])


def _encrypt(
    b: Builder, x: Register, key: Register, r: _Words, masks: _Words, looped_over: Register | None = None
) -> Register:
    """Leaves `key` at its end. The rounds are loops if the state's address is given."""

    def mix(x: Register, *, is_masked: bool = False) -> Register:
        if looped_over:
            return _mix_in_a_loop(b, x, key, b.moved(looped_over, _MASKS) if is_masked else None)
        return _mix(b, x, key, masks if is_masked else ())

    b.phase("t1")
    b.emit(isa.ADD, r[0], x)
    t1 = mix(x)
    b.phase("t2")
    b.emit(isa.ADD, t1, r[1])
    t2 = mix(b.load(r[1]), is_masked=True)
    b.phase("t3")
    b.move(key, -_KEY_BYTES)
    b.emit(isa.ADD, t2, r[2])
    t3 = mix(b.load(r[2]), is_masked=True)
    b.phase("the next state")
    b.emit(isa.ADD, t3, r[3])
    x = b.load(r[3])
    b.emit(isa.ADD, t1, r[3])
    b.emit(isa.ADD, old := b.load(r[0]), r[3])
    b.emit(isa.ADD, t3, r[0])
    b.each(isa.XOR, r, masks)
    b.phase("the ciphertext")
    b.emit(isa.ADD, old, x := mix(x))
    return x


def _decrypt_word(b: Builder) -> None:
    state, key, word = b.parameters()

    def unmix(x: Register, step: int) -> Register:
        if step % 2 == 0:
            b.move(key, _KEY_BYTES)
        masks = b.moved(state, _MASKS + 2 * _ROUNDS) if step in (1, 2) else None
        with b.repeat(_ROUNDS):
            y = _unsubstitute(b, _undiffuse(b, x))
            for pointer in filter(None, (key, masks)):
                b.move(pointer, -2)
                b.emit(isa.XOR, at(pointer), y)
            b.copy([y], [x])
        return x

    b.set_result(_decrypt(b, word, _words(state), _words(state, _MASKS), unmix))


def _decrypt_block(b: Builder) -> None:
    def decrypt(word: Register, key: Register, r: _Words, masks: _Words) -> Register:
        undiffused: list[Location] = []

        def unmix(x: Register, step: int) -> Register:
            if step == 1:
                undiffused.extend(_undiffuse(b, b.load(mask)) for mask in reversed(masks[1:]))
            x = _undiffuse(b, x)
            for index in range(_ROUNDS):
                is_last = index == _ROUNDS - 1
                x = _unsubstitute(b, x) if is_last else _look_up(b, x, _BACKWARD)
                b.emit(isa.XOR, next_at(key), x)
                if step in (1, 2):
                    b.emit(isa.XOR, masks[0] if is_last else undiffused[index], x)
            if step % 2:
                b.move(key, -_KEY_BYTES)
            return x

        return _decrypt(b, word, r, masks, unmix)

    _over_a_block(b, decrypt, key_start=_KEY_BYTES, key_rewind=0, in_registers=5)


def _decrypt(b: Builder, x: Register, r: _Words, masks: _Words, unmix: Callable[[Register, int], Register]) -> Register:
    """`unmix` inverts one WD16, and is also told how many have been inverted before it."""

    def undo_step(x: Register, step: int) -> Register:
        b.phase(f"t{3 - step}")
        b.emit(isa.SUB, r[3 - step], x := unmix(x, step))
        b.emit(isa.ADD, x, r[3 - step])
        return x

    b.emit(isa.SUB, r[0], x)
    t3 = undo_step(x, 0)
    t1 = undo_step(undo_step(b.load(t3), 1), 2)
    b.emit(isa.ADD, t1, r[3])
    b.phase("the plaintext, and the next state")
    b.emit(isa.SUB, r[0], x := unmix(t1, 3))
    b.emit(isa.ADD, r[0], r[3])
    b.emit(isa.ADD, t3, r[0])
    b.each(isa.XOR, r, masks)
    return x


def _over_a_block(b: Builder, crypt: _Crypt, *, key_start: int, key_rewind: int, in_registers: int) -> None:
    """That many words of the state stay in registers, which leaves none for the pointers to the text."""
    state, key, target, source = b.parameters()
    b.move(key, key_start)
    saved_state, out, cursor = map(b.spill_pointer, ("state", "out", "in"), (state, target, source))
    b.move(target, 2 * _BLOCK_WORDS)
    end = b.spill_pointer("end", target)
    kept: list[Location] = [b.load(next_at(state)) for _ in range(in_registers)]
    kept += b.spill("masks", [next_at(state)] * (8 - in_registers))
    with b.loop(isa.JNE):
        word = b.load(next_at(reader := b.load(cursor)))
        b.copy([reader], [cursor])
        writer = _put(b, out, crypt(word, key, kept[:4], kept[4:]))
        b.move(key, -key_rewind)
        b.compare(writer, end)
    b.phase("store the state")
    state = b.load(saved_state)
    b.copy(kept, [*_words(state), *_words(state, _MASKS)])


def _put(b: Builder, cursor: Word, word: Register) -> Register:
    """Returns the cursor's new value."""
    b.put(word, pointer := b.load(cursor))
    b.copy([pointer], [cursor])
    return pointer


def _words(pointer: Register, offset: int = 0) -> list[Location]:
    return [at(pointer, offset + 2 * index) for index in range(4)]


def _mix(b: Builder, x: Register, key: Register, masks: Sequence[Source] = (), *, unrolls: bool = True) -> Register:
    """The cipher's WD16, which is four rounds, under the next four words of the key."""
    if not unrolls:
        return _mix_in_a_loop(b, x, key, None)
    for index in range(_ROUNDS):
        for term in (next_at(key), *masks[index : index + 1]):
            b.emit(isa.XOR, term, x)
        x = _look_up(b, x, _FORWARD)
    return x


def _mix_in_a_loop(b: Builder, x: Register, key: Register, masks: Register | None) -> Register:
    with b.repeat(_ROUNDS):
        for pointer in filter(None, (key, masks)):
            b.emit(isa.XOR, next_at(pointer), x)
        _look_up(b, x, _FORWARD)
    return x


def _split(b: Builder, x: Register, entry_bytes: int) -> Register:
    """Returns the low byte's offset in a table, and leaves the high byte's in x."""
    low = b.load(x, byte=True)
    b.emit(isa.MOV, b.swap_bytes(x), x, byte=True)
    for offset in (low, x) if entry_bytes == 2 else ():
        b.emit(isa.ADD, offset, offset)
    return low


def _look_up(b: Builder, x: Register, tables: Sequence[Constant]) -> Register:
    low = _split(b, x, 2)
    b.emit(isa.MOV, b.lookup(tables[_HIGH], x), x)
    b.emit(isa.XOR, b.lookup(tables[_LOW], low), x)
    return x


def _undiffuse(b: Builder, x: Register) -> Register:
    """L commutes with a swap of the bytes, so one table serves both."""
    low = _split(b, x, 2)
    b.emit(isa.MOV, b.lookup(_UNDIFFUSED, x), x)
    b.swap_bytes(x)
    b.emit(isa.XOR, b.lookup(_UNDIFFUSED, low), x)
    return x


def _unsubstitute(b: Builder, x: Register) -> Register:
    low = _split(b, x, 1)
    b.emit(isa.MOV, b.lookup(_UNSUBSTITUTED[_HIGH], x), x, byte=True)
    b.swap_bytes(x)
    b.emit(isa.BIS, b.load(b.lookup(_UNSUBSTITUTED[_LOW], low), byte=True), x)
    return x
