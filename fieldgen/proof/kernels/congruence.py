"""Shows that two sums of words agree modulo a power of two, however each is grouped and cut into limbs."""

from collections import defaultdict
from functools import lru_cache
from heapq import heappop, heappush

from fieldgen.machine.terms import Field, Sum, Term, Value
from fieldgen.proof.kernels.vectors import Monomial, Vector, Vectors, moved, product
from fieldgen.proof.verdicts import NotProved

Addend = tuple[Monomial, int, int]  # at each position of a mask, times a factor

_MOST_ADDENDS = 4096  # from one word


def require_congruent(vectors: Vectors, x: Value, y: Value, bits: int) -> None:
    """Their difference becomes a polynomial in the inputs' bits, over the integers, and that must vanish."""
    constant, words = _without_carries(vectors, x - y, bits)
    addends: list[Addend] = []
    for word, weight in words.items():
        distance = (weight & -weight).bit_length() - 1
        addends += _as_addends(moved(vectors.of(word), distance, (1 << bits) - 1), weight >> distance)
    # The factors at all positions are kept in one integer, in lanes too wide for any of them to reach the next.
    lane = sum(abs(factor) for _, _, factor in addends).bit_length() + 1
    factors: dict[Monomial, int] = defaultdict(int)
    for monomial, mask, factor in addends:
        if monomial:
            factors[monomial] += factor * _spread(mask, lane)
        else:
            constant += factor * mask
    if any(factors.values()):
        raise NotProved("it adds up other words")
    if constant % (1 << bits):
        raise NotProved("it adds another constant")


def _without_carries(vectors: Vectors, value: Value, bits: int) -> tuple[int, dict[Term, int]]:
    """A constant and words of logic, with their weights, whose sum is congruent to the value.

    A limb of a sum is that sum less its carry. The next limb adds that carry again, so in a whole number they cancel.
    """
    weights: dict[Term, int] = {}
    youngest_first: list[tuple[int, Term]] = []
    carries: dict[tuple[Term, int], int] = defaultdict(int)  # each is a sum, shifted right by some bits

    def add(term: Term, weight: int) -> None:
        if term not in weights:
            heappush(youngest_first, (-term.age, term))
        weights[term] = weights.get(term, 0) + weight

    if isinstance(value, int):
        return value, {}
    add(value, 1)
    constant, words, modulus = 0, {}, 1 << bits
    while youngest_first:
        _, term = heappop(youngest_first)
        if not (weight := weights.pop(term)) % modulus:
            continue
        if isinstance(term, Sum):
            constant += weight * term.constant
            for part, factor in term.parts:
                add(part, weight * factor)
        elif isinstance(term, Field) and isinstance(term.base, Sum) and not vectors.is_defined(term):
            if term.start:
                carries[term.base, term.start] += weight
            else:
                add(term.base, weight)
            if term.width:
                carries[term.base, term.start + term.width] -= weight << term.width
        else:
            words[term] = weight
    if any(weight % modulus for weight in carries.values()):
        raise NotProved("a carry is lost, or goes to the wrong place")
    return constant, words


def _as_addends(vector: Vector, weight: int) -> list[Addend]:
    """For bits, x XOR y is x + y - 2xy."""
    addends: list[Addend] = []
    for monomial, mask in vector.items():
        addends += [(product(monomial, m), both, -2 * factor) for m, own, factor in addends if (both := own & mask)]
        addends.append((monomial, mask, weight))
        if len(addends) > _MOST_ADDENDS:
            raise NotProved("it adds a word that mixes too many others")
    return addends


@lru_cache(maxsize=4096)
def _spread(mask: int, lane: int) -> int:
    return sum(1 << lane * position for position in range(mask.bit_length()) if mask >> position & 1)
