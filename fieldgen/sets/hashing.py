"""Validates the `hash_to_curve` block: RFC 9380's simplified SWU map, on a curve that an isogeny leads back from."""

from functools import reduce
from itertools import zip_longest

from fieldgen.sets.algebra import Element, polynomial_product
from fieldgen.sets.model import Fp2, IsogenousCurve, Pairing, WeierstrassCurve
from fieldgen.sets.numbers import PrimeNumbers
from fieldgen.sets.schema import G1MapBlock, G2MapBlock, HashBlock

Polynomial = list[Element]  # lowest first

_MOST_KERNEL_POINTS = 16
SECURITY_BITS, BLOCK_BYTES = 128, 32  # the runtime draws whole blocks of SHA-256


def read_maps(
    block: HashBlock, curve: WeierstrassCurve, pairing: Pairing, numbers: PrimeNumbers
) -> tuple[IsogenousCurve, IsogenousCurve]:
    read, g1, g2 = numbers.element, block.g1, block.g2
    if -(-(numbers.prime.bit_length() + SECURITY_BITS) // 8) % BLOCK_BYTES:
        raise block.error(
            "RFC 9380 is followed only where its L is a multiple of 32, as for 377 to 384 bits; remove it"
        )
    if len(g2.kernel_c0) != len(g2.kernel_c1):
        raise g2.error("kernel_c0 and kernel_c1 differ in length; give both halves of each coefficient")
    first = [(read(value), 0) for value in (g1.a, g1.b, g1.z, g1.scale, *g1.kernel)]
    pairs = [*((v.c0, v.c1) for v in (g2.a, g2.b, g2.z, g2.scale)), *zip(g2.kernel_c0, g2.kernel_c1, strict=True)]
    p = numbers.prime
    return (
        _isogenous(g1, first, (curve.b, 0), Element(1, 0, p)),
        _isogenous(
            g2, [(read(c0), read(c1)) for c0, c1 in pairs], pairing.twist_b, Element(1, 0, p, pairing.fp2_nonresidue)
        ),
    )


def _isogenous(block: G1MapBlock | G2MapBlock, values: list[Fp2], target_b: Fp2, one: Element) -> IsogenousCurve:
    a, b, z, scale, *lower = (one.sibling(*value) for value in values)
    if not (a and b and z and scale) or len(lower) > _MOST_KERNEL_POINTS:
        raise block.error(f"a, b, z and scale must not be 0, and the kernel has {_MOST_KERNEL_POINTS} numbers at most")
    x = b / (z * a)
    if z.is_square or not ((x * x + a) * x + b).is_square:
        raise block.error("z does not meet the conditions of RFC 9380, 6.6.2; compare it with its source")

    # Kohel's (1996) form of Velu's isogeny: x becomes N / D^2, and y is multiplied by the derivative of that.
    cubic, kernel = [b, a, 0 * one, one], [*lower, one]
    slope = derivative(kernel)
    numerator = _sum(
        (1, _product([2 * lower[-1], (2 * len(lower) + 1) * one], kernel, kernel)),
        (-2, _product(derivative(cubic), slope, kernel)),
        (4, _product(cubic, _sum((1, _product(slope, slope)), (-1, _product(kernel, derivative(slope)))))),
    )
    y_factor = _sum((1, _product(derivative(numerator), kernel)), (-2, _product(numerator, slope)))
    constant = _product([one.sibling(*target_b) * scale**6], *[kernel] * 6)
    if any(_sum((1, _product(cubic, y_factor, y_factor)), (-1, _product(*[numerator] * 3)), (-1, constant))):
        raise block.error("this isogeny does not lead to the curve; check a, b, scale and the order of the kernel")
    return IsogenousCurve(
        a.pair, b.pair, z.pair, scale.pair, tuple(c.pair for c in kernel), tuple(c.pair for c in numerator)
    )


def _sum(*terms: tuple[int, Polynomial]) -> Polynomial:
    zero = 0 * terms[0][1][0]
    columns = zip_longest(*([factor * c for c in polynomial] for factor, polynomial in terms), fillvalue=zero)
    return [sum(column, zero) for column in columns]


def _product(*factors: Polynomial) -> Polynomial:
    return reduce(polynomial_product, factors)


def derivative(polynomial: Polynomial) -> Polynomial:
    return [power * c for power, c in enumerate(polynomial)][1:] or [0 * polynomial[0]]
