"""Hypothesis strategies for primes of each shape that the generator treats differently."""

from gmpy2 import is_prime, next_prime, prev_prime
from hypothesis import strategies as st

SMALLEST_BITS, LARGEST_BITS = 31, 640


def _first_prime(candidates):
    return next((int(n) for n in candidates if is_prime(n)), None)


@st.composite
def dense(draw, bits):
    top = 1 << draw(bits) - 1
    return int(next_prime(top + draw(st.randoms(use_true_random=True)).randrange(top - 10_000)))


@st.composite
def below_a_power(draw, bits):
    k = draw(bits)
    return int(prev_prime((1 << k) - (1 << draw(st.integers(0, k // 2 + 4)))))


@st.composite
def above_a_power(draw, bits):
    k = draw(bits) - 1
    return int(next_prime((1 << k) + (1 << draw(st.integers(0, k // 2 + 4)))))


@st.composite
def solinas(draw, bits):
    words = max(draw(bits) // 16, 4)
    random = draw(st.randoms(use_true_random=True))

    def candidates():
        for _ in range(5000):
            top, *others = sorted(random.sample(range(1, words), random.randint(1, 3)), reverse=True)
            yield (1 << 16 * words) - (1 << 16 * top) + sum(random.choice((1, -1)) << 16 * i for i in (*others, 0))

    return _first_prime(candidates())


@st.composite
def sparse(draw, bits):
    """Many words are 0, 1, short or all ones."""
    k = draw(bits)
    random = draw(st.randoms(use_true_random=True))

    def candidates():
        while True:
            words = (random.choice((0, 0, 1, 0xFFFF, 0xFFFF, 19, random.getrandbits(16))) for _ in range(0, k, 16))
            yield sum(word << 16 * i for i, word in enumerate(words)) % (1 << k) | 1 << k - 1 | 1

    return _first_prime(candidates())


@st.composite
def with_a_power_of_two(draw, bits):
    """t * 2^s + 1, which is hard for square roots, or t * 2^s - 1, whose Montgomery quotient is free."""
    k = draw(bits)
    s, sign = draw(st.integers(2, k - 14)), draw(st.sampled_from((1, 1, -1)))
    start = (1 << k - s - 1) + draw(st.randoms(use_true_random=True)).randrange(1 << k - s - 2) | 1
    return _first_prime((t << s) + sign for t in range(start, 1 << k - s, 2))


SHAPES = (dense, below_a_power, above_a_power, solinas, sparse, with_a_power_of_two)


def primes(shape, most_bits=LARGEST_BITS):
    """Lengths beside a word boundary decide the spare bits, so they come up as often as all others together."""
    boundaries = st.builds(int.__add__, st.sampled_from(range(32, most_bits + 1, 16)), st.integers(-2, 1))
    bits = (st.integers(SMALLEST_BITS, most_bits) | boundaries).map(lambda k: min(max(k, SMALLEST_BITS), most_bits))
    return shape(bits).filter(lambda p: p is not None and SMALLEST_BITS <= p.bit_length() <= LARGEST_BITS)
