"""Proves a SHA-2 compression equal to the standard's, one word at a time.

Samples suggest which of the program's sums hold the limbs of each word that the standard names. That is then proved
from the earlier words, and the word becomes a new variable. So no step looks further back than one round.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.machine.terms import Field, Input, Row, Sum, Value, cone, field, joined, split
from fieldgen.proof.arguments import Arguments
from fieldgen.proof.kernels.congruence import require_congruent
from fieldgen.proof.kernels.runs import Parameters, contents, require_given
from fieldgen.proof.kernels.sha2 import BLOCK_WORDS, STATE_WORDS, Sha2
from fieldgen.proof.kernels.vectors import Vectors
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import NotProved, Refuted

_TELLING_BITS = 48  # that the samples of one limb have together, so that no other sum has them by chance
_RANDOM_TRIES = 6


@dataclass(frozen=True)
class Compression:
    sha: Sha2

    @property
    def parameters(self) -> Parameters:
        return [("state", Kind.STATE, Extent((STATE_WORDS + BLOCK_WORDS) * self.sha.bits // 16, "halfwords"))]

    def prove(self, symbol: str, function: Function, safe_run: Arguments) -> str:
        proof = _Proof(self.sha, safe_run)
        try:
            proof.require_equal()
        except NotProved:
            proof.try_to_refute()
            raise
        return f"as the compression of {self.sha.name} in FIPS 180-4, and the block is left as it was"


class _Proof:
    def __init__(self, sha: Sha2, run: Arguments) -> None:
        self._sha, self._pool, self._limb_bits = sha, run.world.pool, 8 * run.code.word_bytes
        self._cells, cell_bytes = run.initial["state"], run.regions["state"].unit
        self._before, self._after = (
            [byte for cell in cells for byte in split(cell, cell_bytes, 8)]
            for cells in (self._cells, contents(run, "state"))
        )
        self._terms = cone(self._after)
        self._vectors = Vectors()

    def require_equal(self) -> None:
        require_given([term for term in self._terms if isinstance(term, Input)], self._cells, "the result")
        sums, bits, limb_bits = self._suggested_sums(), self._sha.bits, self._limb_bits

        def new_variable(name: str, total: Value) -> Value:
            if not (limbs := sums[name]):
                raise NotProved(f"it is not seen to compute {name}")
            word = joined((field(limb, 0, limb_bits) for limb in limbs), limb_bits)
            try:
                require_congruent(self._vectors, word, total, bits)
            except NotProved as failure:
                raise NotProved(f"{name} is not shown to be the standard's: {failure}") from None
            variable = self._pool.input(name, 0, (1 << bits) - 1)
            for limb, part in zip(limbs, split(variable, len(limbs), limb_bits), strict=True):
                self._vectors.define(limb, limb_bits, part)
            return variable

        state, block = self._words(self._before)
        wanted = self._bytes([*self._sha.compress(state, block, new_variable), *block])
        for offset, (found, right) in enumerate(zip(self._after, wanted, strict=True)):
            if self._vectors.of(found) != self._vectors.of(right):
                raise NotProved(f"the byte at offset {offset} is not shown to be right")

    def try_to_refute(self) -> None:
        require_given([term for term in self._terms if isinstance(term, Input)], self._cells, "the result")
        cells = [cell for cell in self._cells if isinstance(cell, Input)]
        rows: list[Row] = [dict.fromkeys(cells, 0), {cell: cell.high for cell in cells}, *self._rows(_RANDOM_TRIES)]
        samples = Samples(rows, Random(0))
        for before, after in zip(
            self._by_case(samples, self._before), self._by_case(samples, self._after), strict=True
        ):
            state, block = self._words(before)
            new_state = self._sha.compress(state, block, lambda _, total: field(total, 0, self._sha.bits))
            for offset, (found, right) in enumerate(zip(after, self._bytes([*new_state, *block]), strict=True)):
                if found != right:
                    operand = (
                        f"the state and the block {before.hex()}" if any(before) else "a state and a block of zeros"
                    )
                    raise Refuted(f"the byte at offset {offset} is {found:#x} and not {right:#x}, for {operand}")

    def _suggested_sums(self) -> dict[str, list[Sum]]:
        """For each word of the standard, the sums that seem to end in its limbs. There are none if one is missing."""
        limb_bits, mask = self._limb_bits, (1 << self._limb_bits) - 1
        samples = Samples(self._rows(-(-_TELLING_BITS // limb_bits)), Random(0))
        samples.evaluate(self._after)
        bases = (term.base for term in reversed(self._terms) if isinstance(term, Field))
        by_values = {tuple([x & mask for x in samples[base]]): base for base in bases if isinstance(base, Sum)}
        words: dict[str, list[Value]] = {}

        def note(name: str, total: Value) -> Value:
            words.setdefault(name, []).append(word := field(total, 0, self._sha.bits))
            return word

        for before in self._by_case(samples, self._before):
            self._sha.compress(*self._words(before), note)
        sums = {}
        for name, cases in words.items():
            limbs = list(zip(*(split(word, self._sha.bits // limb_bits, limb_bits) for word in cases), strict=True))
            sums[name] = [by_values[limb] for limb in limbs] if all(limb in by_values for limb in limbs) else []
        return sums

    def _rows(self, count: int) -> list[Row]:
        random, cells = Random(0), [cell for cell in self._cells if isinstance(cell, Input)]
        return [{cell: random.randint(cell.low, cell.high) for cell in cells} for _ in range(count)]

    @staticmethod
    def _by_case(samples: Samples, memory: Sequence[Value]) -> list[bytes]:
        return [bytes(case) for case in zip(*(samples[byte] for byte in memory), strict=True)]

    def _words(self, memory: Sequence[Value]) -> tuple[list[Value], list[Value]]:
        """The state and the block, which are big-endian."""
        size = self._sha.bits // 8
        words = [joined(reversed(memory[start : start + size]), 8) for start in range(0, len(memory), size)]
        return words[:STATE_WORDS], words[STATE_WORDS:]

    def _bytes(self, words: Sequence[Value]) -> list[Value]:
        return [byte for word in words for byte in reversed(split(word, self._sha.bits // 8, 8))]
