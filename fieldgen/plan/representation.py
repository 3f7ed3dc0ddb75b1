"""How the elements of a prime field are stored, and the reductions that the prime's shape allows."""

from dataclasses import dataclass
from functools import cached_property

from fieldgen.interface.functions import LAZY_FUNCTIONS, PRIME_FUNCTIONS, Function
from fieldgen.interface.storage import loose_bound
from fieldgen.plan.digits import Digits, products, recode
from fieldgen.plan.interval import Interval
from fieldgen.plan.layout import Layout

# Past this many additions per word, a Solinas reduction loses to Montgomery's.
_SOLINAS_WEIGHT = 10
FEWEST_LOOPED_WORDS = 3


@dataclass(frozen=True)
class Representation(Layout):
    """The element x is stored as any integer below `bound` that is congruent to x * 2^`radix_bits`."""

    prime: int
    word_bits: int

    @property
    def modulus(self) -> int:
        return self.prime

    @property
    def order(self) -> int:
        return self.prime

    @property
    def functions(self) -> tuple[Function, ...]:
        return PRIME_FUNCTIONS

    @property
    def wide(self) -> Interval:
        return self.element.times(self.element)

    @property
    def wide_bound(self) -> int:
        return self.wide.high + 1

    @property
    def wide_text(self) -> str:
        return f"<= ({self.bound_text} - 1)^2"

    @property
    def definition(self) -> str:
        return f"p = {self.prime:#x}"

    @property
    def meaning(self) -> str:
        scaled = f"x * 2^{self.radix_bits}" if self.radix_bits else "x"
        return f"an integer below {self.bound_text} congruent to {scaled}"

    def stored(self, value: int) -> int:
        return (value << self.radix_bits) % self.prime


@dataclass(frozen=True)
class Montgomery(Representation):
    """Montgomery (1985). Works for every odd prime."""

    @property
    def radix_bits(self) -> int:
        return self.words * self.word_bits

    @property
    def loose(self) -> bool:
        """Whether two spare bits keep products below 2p with no final subtraction."""
        return 4 * self.prime <= self.capacity

    @property
    def bound(self) -> int:
        return 2 * self.prime if self.loose else self.prime

    @property
    def bound_text(self) -> str:
        return "2p" if self.loose else "p"

    @property
    def description(self) -> str:
        sparse = products(recode(self.prime, self.word_bits, 1, signed=True)) < self.words
        return f"{'sparse' if sparse else 'dense'} Montgomery"

    def quotient_factor(self, words: int) -> int:
        """-1/p modulo that many words."""
        return pow(-self.prime, -1, 1 << words * self.word_bits)


@dataclass(frozen=True)
class LazyMontgomery(Montgomery):
    """Wide values are added and subtracted modulo p R, the most that the reduction takes.

    The lower half of p R is zero, so only their upper half is corrected.
    """

    @property
    def functions(self) -> tuple[Function, ...]:
        return LAZY_FUNCTIONS

    @property
    def wide(self) -> Interval:
        return Interval.below(self.prime << self.radix_bits)

    @property
    def loose_sum(self) -> Interval:
        return Interval.below(loose_bound(self.bound, self.wide.high + 1))

    @property
    def takes_plain_sums(self) -> bool:
        """Whether the sum of two elements needs no reduction at all to be a factor."""
        return self.element.plus(self.element).within(self.loose_sum)

    @property
    def wide_text(self) -> str:
        return f"< p * 2^{self.radix_bits}"


@dataclass(frozen=True)
class LoopedMontgomery(Montgomery):
    """For the looped kernels, which reduce fully and need a first, a middle and a last word."""

    @property
    def words(self) -> int:
        return max(super().words, FEWEST_LOOPED_WORDS)

    @property
    def loose(self) -> bool:
        return False

    @property
    def description(self) -> str:
        return "Montgomery, in loops"


@dataclass(frozen=True)
class Folding(Representation):
    """For p = 2^k - c: what lies above bit k is multiplied by c and added in at the bottom."""

    @property
    def k(self) -> int:
        """The exponent of the power of two nearest to p."""
        return (self.prime + self.prime // 3).bit_length() - 1

    @property
    def c(self) -> int:
        return (1 << self.k) - self.prime

    @property
    def bound(self) -> int:
        return min(self.capacity, 2 << self.k)

    @property
    def bound_text(self) -> str:
        return f"2^{self.bound.bit_length() - 1}"

    @property
    def fold_position(self) -> int:
        """The first word that lies wholly above bit k."""
        return -(-self.k // self.word_bits)

    @property
    def fold_factor(self) -> int:
        """What a unit in the word at `fold_position` is worth modulo p."""
        return self.c << self.fold_position * self.word_bits - self.k

    @property
    def is_light(self) -> bool:
        """Whether a word folds with so few products that Montgomery's quotient alone would cost as much."""
        return products(recode(self.fold_factor, self.word_bits, 1, signed=True)) <= 2

    def plan_top_first(self, position: int, top: Interval, rest: Interval, c: Digits) -> "TopFirst | None":
        """How to fold top * 2^(position words) + rest in one pass, if it then stays below 2^(k + 1)."""
        shift = position * self.word_bits
        top_bits = self.k - shift
        loan = 0
        for _ in range(4):  # the loan and the bias depend on each other; two rounds settle them unless c is too long
            bias = max(0, -((top.low - loan) >> top_bits))
            overflow = (top.plus(Interval.exactly((bias << top_bits) - loan)) >> top_bits).by_top_word(self.word_bits)
            signed_overflow = overflow.plus(Interval.exactly(-bias))
            result = rest.plus(Interval(loan, loan + (1 << top_bits) - 1).scaled(1 << shift))
            for digit in c:
                result = result.plus(signed_overflow.scaled(digit.value << digit.position * self.word_bits))
            if result.low >= 0:
                return TopFirst(position, loan, bias, result) if result.high < 2 << self.k else None
            loan -= result.low >> shift
        return None


@dataclass(frozen=True)
class TopFirst:
    """A fold that sums the words from `position` up before the others, so that its overflow is known at the start.

    With top - loan + bias * 2^k = overflow * 2^k + kept, the result is rest + kept + loan + (overflow - bias) * c.
    The bias keeps the overflow from being negative, and the loan does the same for the result.
    """

    position: int
    loan: int
    bias: int
    result: Interval


@dataclass(frozen=True)
class PseudoMersenne(Folding):
    @property
    def description(self) -> str:
        c = abs(self.c)
        return f"pseudo-Mersenne folding, p = 2^{self.k} {'-' if self.c > 0 else '+'} {c if c < 1 << 16 else hex(c)}"


@dataclass(frozen=True)
class Solinas(Folding):
    """Solinas (1999): c is a few powers of the word size, so every high word folds by additions alone."""

    @cached_property
    def matrix(self) -> list[list[int]]:
        """Row i gives, word by word, a small representative of a unit in word `fold_position` + i."""
        c = [0] * self.fold_position
        for position, value in recode(self.c, self.word_bits, 1, signed=True):
            c[position] = value
        rows = [c]
        while len(rows) < 2 * self.words - self.fold_position:
            *kept, overflow = rows[-1]
            rows.append([shifted + overflow * word for shifted, word in zip([0, *kept], c, strict=True)])
        return rows

    @property
    def description(self) -> str:
        return "Solinas folding"


def largest_looped_c(word_bits: int) -> int:
    """An overflow of up to 4c + 1 must fit a word."""
    return (1 << word_bits - 2) - 1


def looped_representation(prime: int, word_bits: int) -> PseudoMersenne | LoopedMontgomery:
    """The loops that take c at run time need exactly one spare bit."""
    field = PseudoMersenne(prime, word_bits)
    suits = field.k == field.words * word_bits - 1 and 0 < field.c <= largest_looped_c(word_bits)
    return field if suits and field.words >= FEWEST_LOOPED_WORDS else LoopedMontgomery(prime, word_bits)


def representations(prime: int, word_bits: int) -> list[Representation]:
    """Those that suit the prime, the most special first. Montgomery's always does."""
    found: list[Representation] = []
    folding = PseudoMersenne(prime, word_bits)
    if 2 * abs(folding.fold_factor).bit_length() < folding.k:
        found.append(folding)
    c = recode(folding.c, word_bits, 1, signed=True)
    if folding.k % word_bits == 0 and not products(c) and c[-1].position < folding.fold_position:
        solinas = Solinas(prime, word_bits)
        if sum(abs(entry) for row in solinas.matrix for entry in row) <= _SOLINAS_WEIGHT * solinas.words:
            found.append(solinas)
    return [*found, Montgomery(prime, word_bits)]
