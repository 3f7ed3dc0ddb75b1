"""AES-128 in short loops, with an S-box of 256 bytes each way. Its key expansion serves `aes.py` too."""

from collections.abc import Sequence

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import Register, at, next_at
from fieldgen.backends.msp430.kernels.words import table
from fieldgen.plan import aes
from fieldgen.plan.aes import BACKWARD, BLOCK_BYTES, COLUMNS, FORWARD, ROUNDS, ROWS, Direction

BLOCK_WORDS = BLOCK_BYTES // 2


def expand(b: Builder) -> None:
    schedule, key = b.parameters()
    b.phase("copy the key, which need not be aligned")
    target = b.load(schedule)
    with b.repeat(BLOCK_WORDS):
        b.put(join(b, b.load(next_at(key), byte=True), b.load(next_at(key), byte=True)), target)
    b.phase("derive each round key from the one before")
    constant = b.load(1)
    with b.until(constant, aes.ROUND_CONSTANT_AFTER_LAST):
        rotated = (b.load(at(schedule, BLOCK_BYTES - ROWS + row), byte=True) for row in (1, 2, 3, 0))
        column = [join(b, *(substituted(b, FORWARD, next(rotated)) for _ in range(2))) for _ in range(2)]
        b.emit(isa.XOR, constant, column[0])
        with b.repeat(COLUMNS):
            for word in column:
                b.emit(isa.XOR, next_at(schedule), word)
                b.copy([word], [at(schedule, BLOCK_BYTES - 2)])
        _double(b, constant)


def invert(b: Builder) -> None:
    """Decryption uses the same round keys, in the reverse order."""
    target, source = b.parameters()
    b.move(source, ROUNDS * BLOCK_BYTES)
    with b.repeat(ROUNDS + 1):
        copy_key(b, source, target)


def crypt(b: Builder, way: Direction) -> None:
    """The state lies in `out`. A round reads it from two copies in a row, so that ShiftRows need not wrap."""
    out, source, key = b.parameters()
    copies = b.scratch("copies", 2 * BLOCK_WORDS)
    with b.repeat(BLOCK_WORDS):
        b.put(b.xor(next_at(key), next_at(source)), out)
    with b.counting_down(rounds_left := b.load(ROUNDS)):
        b.phase("copy the state")
        window = b.address_of(copies[BLOCK_WORDS])
        with b.repeat(BLOCK_WORDS):
            b.move(out, -2)
            b.move(window, -2)
            b.copy([b.load(at(out))] * 2, [at(window), at(window, BLOCK_BYTES)])
        with b.repeat(COLUMNS):
            b.phase("SubBytes and ShiftRows")
            places = (at(window, ROWS * way.source(0, row) + row) for row in range(ROWS))
            column = [substituted(b, way, b.load(place, byte=True)) for place in places]
            if way is BACKWARD:
                for byte in column:
                    b.emit(isa.XOR, b.load(next_at(key), byte=True), byte)
            b.phase("MixColumns, except in the last round")
            b.emit(isa.CMP, 1, rounds_left)
            with b.skipped_by(isa.JEQ):
                _mix(b, way, column)
            for row in (0, 2):
                word = join(b, column[row], column[row + 1])
                if way is FORWARD:
                    b.emit(isa.XOR, next_at(key), word)
                b.copy([word], [at(out, row)])
            b.move(out, ROWS)
            b.move(window, ROWS)


def copy_key(b: Builder, source: Register, target: Register) -> None:
    """Leaves `source` at the round key before, and `target` at the one after."""
    with b.repeat(BLOCK_WORDS):
        b.put(next_at(source), target)
    b.move(source, -2 * BLOCK_BYTES)


def substituted(b: Builder, way: Direction, byte: Register) -> Register:
    """Puts the byte through the S-box, in place."""
    sbox = table(f"{way.name}_sbox", way.sbox, entry_bytes=1)
    b.emit(isa.MOV, b.lookup(sbox, byte), byte, byte=True)
    return byte


def join(b: Builder, low: Register, high: Register) -> Register:
    """Two bytes as a word, in the register of the low one."""
    b.emit(isa.BIS, b.swap_bytes(high), low)
    return low


def _mix(b: Builder, way: Direction, column: Sequence[Register]) -> None:
    """MixColumns adds to each row the column's sum, and twice the row plus the next. The last row keeps that sum."""
    if way is BACKWARD:  # InvMixColumns is this step, followed by MixColumns
        for pair in (column[::2], column[1::2]):
            gain = _double(b, _double(b, b.xor(pair[0], pair[1])))
            for byte in pair:
                b.emit(isa.XOR, gain, byte)
    total = b.load(column[0])
    for byte in column[1:]:
        b.emit(isa.XOR, byte, total)
    for row in range(ROWS - 1):
        b.emit(isa.XOR, _double(b, b.xor(column[row], column[row + 1])), column[row])
        b.emit(isa.XOR, total, column[row])
    for byte in column[:-1]:
        b.emit(isa.XOR, byte, total)
    b.copy([total], [column[-1]])


def _double(b: Builder, byte: Register) -> Register:
    """Multiplies by x in GF(2^8), in place."""
    b.emit(isa.SXT, None, sign := b.load(byte))
    b.emit(isa.AND, aes.REDUCTION, b.swap_bytes(sign))
    b.emit(isa.ADD, byte, byte, byte=True)
    b.emit(isa.XOR, sign, byte)
    return byte
