"""Hypothesis strategies for moduli of each shape that the generator treats differently."""

from gmpy2 import is_prime, next_prime, prev_prime
from hypothesis import strategies as st

from fieldgen.reference.polynomials import conjugates, invert, square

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


@st.composite
def with_one_spare_bit(draw, bits):
    """2^(16n - 1) - c, with c on either side of the limit of the loops that take it at run time."""
    return int(prev_prime((1 << max(draw(bits) // 16, 2) * 16 - 1) - draw(st.sampled_from((0, 9000, 15000, 16300)))))


SHAPES = (dense, below_a_power, above_a_power, solinas, sparse, with_a_power_of_two)


def _lengths(most_bits):
    """Lengths beside a word boundary decide the spare bits, so they come up as often as all others together."""
    boundaries = st.builds(int.__add__, st.sampled_from(range(32, most_bits + 1, 16)), st.integers(-2, 1))
    return (st.integers(SMALLEST_BITS, most_bits) | boundaries).map(lambda k: min(max(k, SMALLEST_BITS), most_bits))


def primes(shape, most_bits=LARGEST_BITS):
    return shape(_lengths(most_bits)).filter(
        lambda p: p is not None and SMALLEST_BITS <= p.bit_length() <= LARGEST_BITS
    )


def is_irreducible(exponents):
    """Rabin's test: z^(2^m) = z, and z^(2^(m/q)) - z is invertible for each q that divides m."""
    degree, modulus = exponents[0], sum(1 << exponent for exponent in exponents)
    powers = conjugates(0b10, modulus)
    divisors = (degree // q for q in range(2, degree + 1) if degree % q == 0)
    return square(powers[-1], modulus) == 0b10 and all(invert(powers[d] ^ 0b10, modulus) for d in divisors)


@st.composite
def polynomials(draw, most_bits=LARGEST_BITS):
    """Exponents of trinomials and pentanomials, with the middle terms low, anywhere, or close to the top."""
    degree, random = draw(_lengths(most_bits)), draw(st.randoms(use_true_random=True))
    middle = draw(st.sampled_from((range(1, 24), range(1, degree), range(degree - 24, degree))))
    counts = [1] * 30 * draw(st.booleans()) + [3] * 3000
    for count in counts:
        exponents = [degree, *sorted(random.sample(middle, count), reverse=True), 0]
        # A polynomial and its reverse are irreducible together, and the one with low terms is quicker to test.
        if is_irreducible(min(exponents, [degree - exponent for exponent in reversed(exponents)])):
            return exponents
    return draw(st.nothing())
