"""AES-128 from tables of 16-bit words (Gouvêa's thesis, section 3.4.7), with the state in registers.

A word holds two rows of a column. Each byte of the state adds one table entry to each of the two words of its new
column. A byte two rows further down adds the same two entries the other way round, so four tables serve all rows.
Decryption is the equivalent inverse cipher of FIPS 197.
"""

from collections.abc import Sequence
from functools import cache, partial

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.abi import Abi
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Memory, Register, Symbol, at, next_at
from fieldgen.backends.msp430.kernels import aes_compact
from fieldgen.backends.msp430.kernels.aes_compact import BLOCK_WORDS, copy_key, substituted
from fieldgen.backends.msp430.kernels.words import table
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import only
from fieldgen.interface.manifest import Goal
from fieldgen.plan import aes
from fieldgen.plan.aes import BACKWARD, BLOCK_BYTES, COLUMNS, FORWARD, ROUNDS, ROWS, Direction
from fieldgen.plan.program import Constant

_TABLE_WORDS = 256


def routines(chip: Chip, goal: Goal) -> list[Routine]:
    invert, crypt = (_invert, _crypt) if goal == "speed" else (aes_compact.invert, aes_compact.crypt)
    blocks = (only(chip, way.function, partial(crypt, way=way)) for way in (FORWARD, BACKWARD))
    return [only(chip, aes.EXPAND, aes_compact.expand), only(chip, aes.INVERT, invert), *blocks]


def stack(abi: Abi, goal: Goal) -> int:
    """A block takes the most: its frame, the registers that it saves and the return address."""
    if goal == "speed":
        return 2 + (len(abi.preserved) + 2) * abi.pointer_bytes
    return 2 * BLOCK_BYTES + (len(abi.preserved) + 1) * abi.pointer_bytes


class _State:
    """Allocates registers by hand, since a round needs all twelve, and must reuse a word's once its bytes are read."""

    def __init__(self, b: Builder, words: Sequence[Register], taken: Sequence[Register]) -> None:
        self._b, self._words = b, words
        self.free = [register for register in b.registers if register not in (*words, *taken)]
        self._lowest_row: dict[Register, int] = {}  # for a word that has given a byte, the row now in its low byte

    def is_last_of_word(self, column: int, row: int) -> bool:
        return self._words[2 * column + row // 2] in self._lowest_row

    def take(self, column: int, row: int) -> Register:
        """A byte, in a register that the caller frees. A word's second byte gets the word's own."""
        word = self._words[2 * column + row // 2]
        byte = word if self.is_last_of_word(column, row) else self.free.pop()
        if self._lowest_row.get(word, 0) != row % 2:
            self._b.swap_bytes(word)
        self._lowest_row[word] = row % 2
        self._b.emit(isa.MOV, word, byte, byte=True)
        return byte


def _crypt(b: Builder, way: Direction) -> None:
    target, source, key = b.chip.abi.arguments[:3]
    out, (rounds_left,) = b.spill_pointer("out", target), b.spill("rounds", [ROUNDS - 1])
    words = [register for register in b.registers if register not in (source, key)][:BLOCK_WORDS]
    for word in words:
        b.emit(isa.MOV, next_at(source), word)
        b.emit(isa.XOR, next_at(key), word)

    with b.counting_down(rounds_left):
        state, columns = _State(b, words, [key]), dict[int, list[Register]]()
        for column in range(COLUMNS)[:: -way.shift]:  # so that most words give their low byte first
            b.phase(f"column {column}")
            columns[column] = _column(b, state, way, column)
        b.phase("move the columns back to their registers, and add the round key")
        _move_all(b, dict(zip(words, (word for c in range(COLUMNS) for word in columns[c]), strict=True)), source)
        b.each(isa.XOR, [next_at(key)] * len(words), words)

    b.phase("the last round")
    state = _State(b, words, [key])
    b.copy([out], [target := state.free.pop()])
    for index in range(BLOCK_WORDS):
        column, first_row = divmod(2 * index, ROWS)
        low, high = (state.take(way.source(column, row), row) for row in (first_row, first_row + 1))
        aes_compact.join(b, substituted(b, way, low), substituted(b, way, high))
        b.emit(isa.XOR, next_at(key), low)
        b.copy([low], [at(target, 2 * index)])
        state.free += [low, high]


def _column(b: Builder, state: _State, way: Direction, column: int) -> list[Register]:
    """Bytes that free a register come first, or there would be too few."""
    first, *others = sorted(range(ROWS), key=lambda row: not state.is_last_of_word(way.source(column, row), row))
    byte = state.take(way.source(column, first), first)
    b.copy(_entries(b, way, first, byte), sums := [state.free.pop(), byte])
    for row in others:
        b.each(isa.XOR, _entries(b, way, row, byte := state.take(way.source(column, row), row)), sums)
        state.free.append(byte)
    return sums


def _move_all(b: Builder, sources: dict[Register, Register], spare: Register) -> None:
    """A parallel move. `sources` is keyed by destination, and `spare`, which is no destination, breaks the cycles."""
    pending = {destination: source for destination, source in sources.items() if destination is not source}
    while pending:
        if ready := next((destination for destination in pending if destination not in pending.values()), None):
            b.emit(isa.MOV, pending.pop(ready), ready)
        else:  # only cycles are left
            destination = next(iter(pending))
            b.emit(isa.MOV, pending[destination], spare)
            pending[destination] = spare


def _invert(b: Builder) -> None:
    """The tables undo SubBytes before they undo MixColumns, so a key's bytes go through the S-box first."""
    target, source = b.parameters()
    b.move(source, ROUNDS * BLOCK_BYTES)
    copy_key(b, source, target)
    with b.repeat(ROUNDS - 1):
        with b.repeat(COLUMNS):
            sums = [b.load(0), b.load(0)]
            for row in range(ROWS):
                byte = substituted(b, FORWARD, b.load(next_at(source), byte=True))
                b.each(isa.XOR, _entries(b, BACKWARD, row, byte), sums)
            b.copy(sums, [at(target), at(target, 2)])
            b.move(target, ROWS)
        b.move(source, -2 * BLOCK_BYTES)
    copy_key(b, source, target)


def _entries(b: Builder, way: Direction, row: int, byte: Register) -> list[Memory]:
    """What a byte adds to the upper and the lower word of a column. Clobbers its register."""
    b.emit(isa.ADD, byte, byte)
    tables = [_table(way, row % 2), _table(way, row % 2 + 2)]
    if b.chip.abi.is_large:  # an instruction has no room for a table's address, so one addition serves both
        both = Constant(tables[0].name, tables[0].value | tables[1].value << 16 * _TABLE_WORDS, 2 * _TABLE_WORDS)
        b.tables.append(both)
        b.emit(isa.ADD, Symbol(both.name), byte)
        entries = [at(byte), at(byte, 2 * _TABLE_WORDS)]
    else:
        entries = [b.lookup(each, byte) for each in tables]
    return entries if row < 2 else entries[::-1]


@cache
def _table(way: Direction, row: int) -> Constant:
    """What a byte of that row adds to rows 0 and 1."""
    entries = [aes.product(byte, way.mix[(to - row) % ROWS]) for byte in way.sbox for to in (0, 1)]
    return table(f"{way.name}_row{row}", entries, entry_bytes=1)
