"""The constants and the table that a pairing adds to its curve."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from math import gcd

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.lattice import lattice_of
from fieldgen.proof.constants.recoding import check_signs, counts
from fieldgen.proof.constants.tables import TEETH, comb_points, scan_verb
from fieldgen.proof.constants.values import Elements, Specification, Value
from fieldgen.proof.verdicts import NotProved
from fieldgen.reference.pairings.fields import Quadratic, power
from fieldgen.reference.pairings.groups import BLOCK_BYTES, PrimeGroup
from fieldgen.reference.pairings.pairing import Ate, Eta

FACTOR = r"FACTOR_\d+"  # the names of the constants that the formulas of Fp2 multiply by


def specifications(file: CurveFile, pairing: Ate | Eta) -> dict[str, Specification]:
    curve, constant, g2 = file.curve, file.field.constant, pairing.g2
    is_ate = isinstance(pairing, Ate)

    def of_generators() -> Elements:
        numbers = pairing(pairing.g1.generator, g2.generator)
        return [[numbers[at : at + 2] for at in range(0, len(numbers), 2)] if is_ate else numbers]

    def generator() -> Elements:
        return _pairs(g2.generator or ()) if is_ate else curve.generator

    found = {
        "ORDER_DIGITS": _digits("the order", curve.order),
        "COFACTOR_DIGITS": _digits("the cofactor", curve.cofactor),
        "G2_GENERATOR": constant(f"{file.entry.prefix}g2", "the generator of G2", generator),
        "PAIRING_OF_GENERATORS": constant("gt", "the pairing of the two generators", of_generators),
    }
    if isinstance(pairing, Ate):
        found |= _of_tower(file, pairing) | _of_twist(file, pairing) | _of_parameter(pairing)
        found |= _of_hashing(file, pairing.g1, "fe", "") | _of_hashing(file, pairing.g2, "fe2", "twist_")
    return found


def factor_specification(file: CurveFile, pairing: Ate) -> Specification:
    """Only the formula that takes a factor can say which of these it must be."""
    xi, three_b = pairing.xi, 3 * pairing.g2.b
    beta, p = xi.beta, xi.p
    parts = []
    for k in (xi, three_b):
        c0, c1 = (min(c, c - p, key=abs) for c in (k.c0, k.c1))
        # A product by a short number may take its halves' common divisor out.
        parts += [c0, c1, beta * c1, beta * c1 // (gcd(c0, c1) or 1)]
    allowed = {int(each % p) for each in (beta, -beta, -1 - beta, (p + 1) // 2, xi.c0 - 1, *parts)}
    meaning = "one of the coefficients in a product in Fp2, or in one by xi, by 3 b' or by 1/2"
    return Specification("fe", meaning, lambda value: value.require(file.field.element(value) in allowed, meaning))


def _digits(meaning: str, number: int, shortest: int = 1) -> Specification:
    """The C starts from the first digit, which it takes for 1 or -1."""

    def check(value: Value) -> None:
        digits = value.numbers(range(-1, 2))
        total = reduce(lambda high, digit: 2 * high + digit, digits, 0)
        value.require(total == number and len(digits) >= shortest and digits[0] != 0, f"{meaning} in signed digits")

    return Specification("int8_t[]", f"{meaning}, in signed digits", check)


def _pairs(elements: Iterable[Quadratic]) -> list[Elements]:
    return [(int(element.c0), int(element.c1)) for element in elements]


def _of_parameter(pairing: Ate) -> dict[str, Specification]:
    x, found = pairing.x, {"PARAMETER_DIGITS": _digits("the curve's parameter x", pairing.x)}
    if pairing.is_bn:
        return found | {"LOOP_DIGITS": _digits("6 x + 2", 6 * x + 2, shortest=2)}
    return found | {"LOOP_DIGITS": _digits("x", x, shortest=2), "COFACTOR_DIGITS": _digits("1 - x", 1 - x)}


def _of_tower(file: CurveFile, pairing: Ate) -> dict[str, Specification]:
    """An element of Fp12 holds the coefficients of 1, w^2, w^4, w, w^3 and w^5, where w^6 = xi."""
    constant, xi, p = file.field.constant, pairing.xi, file.curve.modulus

    def powers_of_w(exponent: int, multiples: Sequence[int]) -> list[Quadratic]:
        return [power(power(xi, exponent // 6), multiple) for multiple in multiples]

    def check_prime(value: Value) -> None:
        value.require(file.field.integer(value) == p, "the prime")

    def chunk_weight() -> int:
        return pow(256, file.number("DRAWN_CHUNK_BYTES", range(1, BLOCK_BYTES + 1)), p)

    return {
        "PRIME": Specification("fe", "the prime, as an integer", check_prime),
        "DRAWN_CHUNK_WEIGHT": constant("fe", "256^DRAWN_CHUNK_BYTES", chunk_weight),
        "INVERSE_NONRESIDUE": constant("fe", "1/u^2, for the u of Fp2", lambda: pow(int(xi.beta), -1, p)),
        "FE2_ONE": constant("fe2", "1", lambda: (1, 0)),
        "FROBENIUS": constant("fe2[]", "powers of w^(p - 1)", lambda: _pairs(powers_of_w(p - 1, (2, 4, 1, 3, 5)))),
        "SIXTH_ROOTS": constant(
            "fe[]", "powers of w^(p^2 - 1)", lambda: [int(each.c0) for each in powers_of_w(p * p - 1, (2, 4, 1, 5))]
        ),
    }


def _of_twist(file: CurveFile, pairing: Ate) -> dict[str, Specification]:
    constant, g2, p = file.field.constant, pairing.g2, file.curve.modulus

    def psi() -> Elements:
        base = pairing.xi.of(1) / pairing.xi if pairing.is_m_twist else pairing.xi
        return _pairs(power(base, (p - 1) // root) for root in (3, 2))

    def check_beta(value: Value) -> None:
        assert g2.generator
        (x, y), beta = g2.generator, file.field.element(value)
        image = g2.multiply(lattice_of(file).eigenvalue, g2.generator)
        value.require(image == (beta * x, y), "the factor of x that gives the eigenvalue of LATTICE on G2")

    comb = "every entry, and its shape covers every scalar"
    return {
        "TWIST_B": constant("fe2", "the twist's b", lambda: _pairs([g2.b])[0]),
        "PSI": constant("fe2[]", "the factors of the Frobenius map on the twist", psi),
        "TWIST_BETA": Specification("fe", "its map has the same eigenvalue on G2 as BETA's on G1", check_beta),
        "TWIST_COMB": Specification("twist_affine[]", comb, partial(_check_twist_comb, file, g2)),
    }


def _check_twist_comb(file: CurveFile, g2: PrimeGroup, value: Value) -> None:
    teeth, columns = file.number("TWIST_TEETH", TEETH), file.number("TWIST_COLUMNS", counts(file))
    entries = value.members(1 << teeth - 1)
    if (verb := scan_verb(file, "scan_twist_comb", len(entries), 4)) not in ("scan", "fetch"):
        raise NotProved(f"it is not known how the kernel `{verb}` reads this table")
    check_signs(file, teeth * columns, "TWIST_TEETH * TWIST_COLUMNS")
    powers = [g2.generator]
    while len(powers) < teeth:
        powers.append(g2.multiply(1 << columns, powers[-1]))
    for entry, point in zip(entries, comb_points(g2, powers), strict=True):
        found = [tuple(map(file.field.element, each.members(2))) for each in entry.members(2)]
        entry.require(found == _pairs(point or ()), "the right multiple of G2's generator")


def _of_hashing(file: CurveFile, group: PrimeGroup, type: str, prefix: str) -> dict[str, Specification]:
    """RFC 9380's simplified SWU map, and the isogeny after it."""
    if not group.isogenous:
        return {}
    a, b, z, scale = group.isogenous

    def spelled(elements: Iterable[Quadratic]) -> list[Elements]:
        return _pairs(elements) if group.degree == 2 else [int(element.c0) for element in elements]

    def single(meaning: str, element: Callable[[], Quadratic]) -> Specification:
        return file.field.constant(type, f"{meaning} of the SWU map", lambda: spelled([element()])[0])

    def polynomial(meaning: str, coefficients: Sequence[Quadratic]) -> Specification:
        return file.field.constant(f"{type}[]", f"the isogeny's {meaning}", lambda: spelled(reversed(coefficients)))

    found = {
        "SWU_A": single("A", lambda: a),
        "SWU_B": single("B", lambda: b),
        "SWU_Z": single("Z", lambda: z),
        "SWU_SCALE": single("the scale", lambda: scale),
        "SWU_USUAL_X": single("-B/A", lambda: -1 * b / a),
        "SWU_RARE_X": single("B/(Z A)", lambda: b / (z * a)),
        "NUMERATOR": polynomial("numerator", group.numerator),
        "KERNEL": polynomial("kernel polynomial", group.kernel),
    }
    return {prefix + name: specification for name, specification in found.items()}
