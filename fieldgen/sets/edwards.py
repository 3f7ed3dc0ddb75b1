"""Validates the `edwards` block: the equivalent Edwards curve and its signature scheme."""

from fieldgen.sets.algebra import is_square
from fieldgen.sets.curves import has_its_generator
from fieldgen.sets.model import Curve, EdwardsCurve, EdwardsForm, MontgomeryCurve
from fieldgen.sets.numbers import PrimeNumbers
from fieldgen.sets.schema import EdwardsBlock

SIGNATURES = ("ed25519",)


def read_edwards(block: EdwardsBlock | None, curve: Curve | None, numbers: PrimeNumbers) -> EdwardsForm | None:
    if block is None:
        return EdwardsForm(curve, scale=1, signature=None) if isinstance(curve, EdwardsCurve) else None
    if isinstance(curve, MontgomeryCurve):
        curve, scale = _equivalent(block, curve, numbers)
    elif not isinstance(curve, EdwardsCurve):
        raise block.error("edwards needs a curve in montgomery or edwards form; give one, or remove this block")
    elif block.a or block.d or block.generator:
        raise block.error("the curve is in Edwards form already; keep only signature in this block")
    else:
        scale = 1
    return EdwardsForm(curve, scale, _signature(block, curve, numbers.prime))


def _equivalent(block: EdwardsBlock, montgomery: MontgomeryCurve, numbers: PrimeNumbers) -> tuple[EdwardsCurve, int]:
    if not (block.a and block.d and block.generator):
        raise block.error("edwards needs a, d and generator to describe the equivalent curve; add what is missing")
    p = numbers.prime
    a, d, generator = numbers.element(block.a), numbers.element(block.d), numbers.point(block.generator)
    big_a, big_b, (u, v) = montgomery.a, montgomery.b, montgomery.generator

    if not a or (d * (big_a + 2) - a * (big_a - 2)) % p or not is_square(a * big_b * (big_a + 2), p):
        raise block.error(
            "the Edwards curve is not equivalent to the Montgomery curve (A, B); "
            "choose a so that a*B*(A+2) is a nonzero square, and d = a*(A-2)/(A+2)"
        )
    curve = EdwardsCurve(generator, montgomery.order, montgomery.cofactor, a, d)
    if not has_its_generator(curve, p):
        raise block.generator.error(f"the generator is not on the curve {curve.equation}; check its x and y")
    if (generator.y * (u + 1) - (u - 1)) % p:
        raise block.generator.error(
            "this is not the image of the Montgomery generator (u, v); its y must be (u-1)/(u+1)"
        )
    # Given y, the equation fixes x up to its sign, and either sign gives a valid map.
    return curve, generator.x * v * pow(u, -1, p) % p


def _signature(block: EdwardsBlock, curve: EdwardsCurve, p: int) -> str | None:
    if not block.signature:
        return None
    scheme = block.signature.choice(SIGNATURES)
    is_complete = is_square(curve.a, p) and not is_square(curve.d, p)
    if p.bit_length() != 255 or curve.cofactor != 8 or not is_complete:
        raise block.signature.error(
            f"{scheme} needs a 255-bit field, cofactor 8, a square a and a non-square d; remove this line"
        )
    return scheme
