"""Proves one step of recoding in base tau, by decision diagrams."""

from dataclasses import dataclass

from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.machine.terms import Pool, Value, field, joined, split
from fieldgen.proof.arguments import Arguments
from fieldgen.proof.boolean.diagrams import Diagrams
from fieldgen.proof.kernels.runs import Parameters, explained, run_apart
from fieldgen.proof.verdicts import NotProved


@dataclass(frozen=True)
class TauStep:
    """It takes x - y tau from r0 - r1 tau, and divides by tau.

    As tau^2 = mu tau - 2, the inverse of tau is (mu - tau) / 2. So with h = (r0 - x) / 2, that leaves
    (mu h + y - r1) - h tau.
    """

    mu: int
    words: int  # of r0, and of r1

    @property
    def parameters(self) -> Parameters:
        return [("r", Kind.STATE, Extent(2 * self.words, "words")), ("x", Kind.INT, None), ("y", Kind.INT, None)]

    def prove(self, symbol: str, function: Function, safe_run: Arguments) -> str:
        code, pool = safe_run.code, Pool()
        word_bits = 8 * code.word_bytes
        bits = self.words * word_bits
        r0, r1 = (pool.input(name, 0, (1 << bits) - 1) for name in ("r0", "r1"))
        x, y = (pool.input(name, 0, (1 << word_bits) - 1) for name in ("x", "y"))
        upper_bytes = 256**code.int_bytes - (1 << word_bits)  # of an int, if that is longer than a word
        numbers = {name: digit + (digit >> word_bits - 1) * upper_bytes for name, digit in (("x", x), ("y", y))}
        r = [word for half in (r0, r1) for word in split(half, self.words, word_bits)]
        result = run_apart(code, pool, symbol, function, numbers, {"r": r})

        half = field(r0 - _signed(x, word_bits), 1, bits - 1)
        half += field(half, bits - 2, 1) << bits - 1
        first = field(half * self.mu + _signed(y, word_bits) - r1, 0, bits)
        diagrams = Diagrams()
        for name, words, wanted in (("r1", result[self.words :], half), ("r0", result[: self.words], first)):
            found = joined(words, word_bits)
            try:
                diagrams.require_equal([(found, wanted)], "it differs for some operands")
            except NotProved as failure:
                raise explained(failure, f"the new {name}", found, wanted, (r0, r1, x, y)) from None
        return f"for x and y of {word_bits} bits with a sign, if r0 - x is even and nothing overflows {bits} bits"


def _signed(number: Value, bits: int) -> Value:
    """What these bits stand for in two's complement."""
    return number - (field(number, bits - 1, 1) << bits)
