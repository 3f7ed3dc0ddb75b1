"""Proves that a scan gives the entry that its index picks, for each index in turn and for any table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import xor

from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.machine.terms import Logic, Pool, Value, bounds, combination, field
from fieldgen.proof.arguments import Arguments
from fieldgen.proof.execution import Code
from fieldgen.proof.kernels.congruence import require_congruent
from fieldgen.proof.kernels.runs import Parameters, explained, run_apart
from fieldgen.proof.kernels.substitution import by_cases
from fieldgen.proof.kernels.vectors import Vectors
from fieldgen.proof.verdicts import Leak, NotProved


@dataclass(frozen=True)
class Scan:
    verb: str  # of its name, which says how the table holds the entries
    entries: int
    words: int  # of each

    @property
    def parameters(self) -> Parameters:
        return [
            ("entry", Kind.STATE, Extent(self.words, "words")),
            ("table", Kind.ROM if self.verb == "fetch" else Kind.TABLE, Extent(self.entries * self.words, "words")),
            ("index", Kind.INT, None),
        ]

    def prove(self, symbol: str, function: Function, safe_run: Arguments) -> str:
        code, pool = safe_run.code, Pool()
        table, bits = _any_table(pool, self.entries * self.words, code), 8 * code.word_bytes
        words = _Words(table, bits)
        for index, entry in enumerate(self._results(code, pool, symbol, function, table)):
            for place, word in enumerate(entry):
                wanted = self._word(self._column(table, place), index, bits)
                words.require_equal(f"with the index {index}, entry[{place}]", word, wanted)
        overlap = "" if self.verb == "fetch" else ", if the entry lies apart from the table"
        return f"for an index below {self.entries}{overlap}"

    def _results(
        self, code: Code, pool: Pool, symbol: str, function: Function, table: Sequence[Value]
    ) -> Iterable[list[Value]]:
        """The entry for each index. One run covers them all, unless the index picks an address."""

        def run(index: Value) -> list[Value]:
            return run_apart(code, pool, symbol, function, {"index": index}, {"table": table})

        any_index = pool.input("index", 0, self.entries - 1)
        try:
            return by_cases(run(any_index), any_index, range(self.entries))
        except Leak:
            return map(run, range(self.entries))

    def _column(self, table: Sequence[Value], place: int) -> Sequence[Value]:
        """The word at one place of every entry."""
        if self.verb == "evaluate_by_words":
            return table[place * self.entries : (place + 1) * self.entries]
        return table[place :: self.words]

    def _word(self, column: Sequence[Value], index: int, bits: int) -> Value:
        if self.verb == "sum":
            total: Value = reduce(xor, column[index:])
            return total
        return _evaluated(column, index, bits) if self.verb.startswith("evaluate") else column[index]


@dataclass(frozen=True)
class Preparation:
    entries: int
    words: int  # of each

    @property
    def parameters(self) -> Parameters:
        return [("table", Kind.STATE, Extent(self.entries * self.words, "words"))]

    def prove(self, symbol: str, function: Function, safe_run: Arguments) -> str:
        code, pool = safe_run.code, Pool()
        table, bits = _any_table(pool, self.entries * self.words, code), 8 * code.word_bytes
        prepared, words = run_apart(code, pool, symbol, function, {}, {"table": table}), _Words(table, bits)
        for offset, word in enumerate(table):
            index, place = divmod(offset, self.words)
            found = _evaluated(prepared[place :: self.words], index, bits)
            words.require_equal(f"word {place} of what the new table gives for the index {index}", found, word)
        return f"so that evaluate_{self.entries}x{self.words} then gives the entries that the table had"


def _evaluated(coefficients: Sequence[Value], index: int, bits: int) -> Value:
    """A polynomial at the bits of the index. Coefficient i goes with the product of the bits that are set in i."""
    return field(combination((word, 1) for i, word in enumerate(coefficients) if not i & ~index), 0, bits)


def _any_table(pool: Pool, length: int, code: Code) -> list[Value]:
    return [pool.input(f"table[{offset}]", 0, 256**code.word_bytes - 1) for offset in range(length)]


class _Words:
    """Compares words that are made of those of one table."""

    def __init__(self, table: Sequence[Value], bits: int) -> None:
        self._table, self._bits, self._vectors = table, bits, Vectors()

    def require_equal(self, subject: str, found: Value, wanted: Value) -> None:
        if found is wanted:
            return
        try:
            if not all(0 <= end < 1 << self._bits for end in bounds(found)):
                raise NotProved("it may be no word")
            if not isinstance(wanted, Logic):
                require_congruent(self._vectors, found, wanted, self._bits)
            elif self._vectors.of(found) != self._vectors.of(wanted):
                raise NotProved("it is another function of the table's bits")
        except NotProved as failure:
            raise explained(failure, subject, found, wanted, self._table) from None
